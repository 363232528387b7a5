"""The parts of the reward."""

from collections.abc import Sequence
from contextlib import suppress

from callgauge.benchmarks.tau import toolkit
from callgauge.benchmarks.tau.toolkit import Refused, Toolkit
from callgauge.benchmarks.upstream.taubench import Criteria
from callgauge.core.chat import Message
from callgauge.core.environment import SupportModel
from callgauge.core.text import brief, count
from callgauge.core.verdict import Judgement, Kind, Mistake
from callgauge.judge import chainpoll

_QUESTION = (
    "{}\n"
    "The line above is an expected outcome. The record is a conversation between a customer "
    "(user) and a service agent (assistant), with the results of the agent's tools. "
    "Does the conversation meet that outcome?"
)


def play_reference(criteria: Criteria, tools: Toolkit) -> None:
    for action in criteria.actions:
        with suppress(Refused):  # Some reference calls fail, upstream too.
            toolkit.run(tools, action.name, action.arguments)


def state(differences: Sequence[str]) -> Mistake | None:
    if not differences:
        return None
    more = f" (and {count(len(differences) - 1, 'more difference')})" if differences[1:] else ""
    return Mistake(Kind.WRONG_STATE, differences[0] + more)


def communicated(wanted: Sequence[str], messages: Sequence[Message]) -> Mistake | None:
    said = [one.content.lower().replace(",", "") for one in messages if one.role == "assistant"]
    for text in wanted:
        if not any(text.lower() in message for message in said):
            return Mistake(Kind.WRONG_ANSWER, f"expected the agent to say {brief(text)}")
    return None


def counted_assertions(criteria: Criteria) -> list[str]:
    return (criteria.nl_assertions or []) if "NL_ASSERTION" in criteria.reward_basis else []


async def ask_judge(
    judge: SupportModel, assertions: Sequence[str], messages: Sequence[Message]
) -> tuple[Judgement, ...]:
    """One poll an assertion, since the reward is all or nothing."""
    record = "\n".join(f"{one.role}: {one.content}" for one in messages if one.role != "system")
    questions = (_QUESTION.format(" ".join(text.split())) for text in assertions)
    return tuple([await chainpoll(judge, question, record, polls=1) for question in questions])


def asserted(judgements: Sequence[Judgement]) -> Mistake | None:
    for judgement in judgements:
        if judgement.score < 1:
            return Mistake(Kind.WRONG_ANSWER, f"the judge finds unmet: {judgement.question}")
    return None


def describe(criteria: Criteria, reference: Toolkit, differences: Sequence[str] = ()) -> str:
    lines = reference.db.changes() or ["no change to the database"]
    if "COMMUNICATE" in criteria.reward_basis:
        lines += [f"the agent says {text!r}" for text in criteria.communicate_info or ()]
    lines += counted_assertions(criteria)
    if differences:
        lines += ["", "The final database differs from that:", *differences]
    return "\n".join(lines)
