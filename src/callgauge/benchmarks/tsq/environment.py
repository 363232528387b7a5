"""One request and one reply, graded by a judge, by the reference, or by both."""

from msgspec.structs import replace

from callgauge.benchmarks.tsq import match, prompts
from callgauge.benchmarks.tsq.tasks import Problem
from callgauge.calls import Call, Unreadable, native, python
from callgauge.core.chat import Message, Reply, Request
from callgauge.core.environment import End, Environment, SupportModel
from callgauge.core.text import shorten
from callgauge.core.verdict import Judgement, Kind, Mistake, Selection, Verdict
from callgauge.judge import POLLS, chainpoll, record
from callgauge.usersuites.rubrics import TSQ

_SAMPLING = {"temperature": 0.0, "max_tokens": 4000}


class OneReply(Environment):
    def __init__(self, problem: Problem, judge: SupportModel | None) -> None:
        self._problem, self._judge = problem, judge
        self._reply = Message("assistant")

    async def start(self) -> Request:
        messages = (Message("system", prompts.AGENT), *self._problem.messages)
        return Request(messages, self._problem.tools, _SAMPLING)

    async def step(self, reply: Reply) -> End:
        self._reply = reply.message
        return End()

    async def verdict(self) -> Verdict:
        try:
            calls = native.read_loosely(self._reply.tool_calls)
        except Unreadable as error:
            return await self.forfeit(Mistake(Kind.MALFORMED, str(error)))
        if not (calls or self._reply.content.strip()):
            return await self.forfeit(Mistake(Kind.MALFORMED, "the reply is empty"))
        reference = self._problem.reference
        mistake = None if reference is None else match.check(calls, reference, self._problem)
        matched = self._matched(calls, mistake)
        if not self._judge:
            return matched
        shown = record(self._problem.tools, self._problem.messages, self._reply)
        judgement = await chainpoll(self._judge, TSQ, shown)
        agrees = float((judgement.score > 0.5) == (mistake is None))
        kind = mistake.kind if mistake else Kind.WRONG_ANSWER
        return replace(
            matched,
            score=round(judgement.score, 2),  # As the leaderboard rounds each row.
            mistake=_objection(judgement, kind),
            metrics={} if reference is None else matched.metrics | {"judge_agrees": agrees},
            judgements=(judgement,),
        )

    async def forfeit(self, mistake: Mistake) -> Verdict:
        return self._matched([], mistake)

    def _matched(self, calls: list[Call], mistake: Mistake | None) -> Verdict:
        score, reference = float(not mistake), self._problem.reference
        if reference is None:
            return Verdict(score, mistake=mistake)
        lines = [python.write_call(call) for call in reference] or ["no call"]
        is_partial = self._problem.is_stepwise and len(reference) > 1
        return Verdict(
            score,
            mistake=mistake,
            metrics={"match": score},
            expected="\n".join(["one or more of:", *lines] if is_partial else lines),
            selection=None
            if is_partial
            else Selection.of([call.name for call in calls], [call.name for call in reference]),
        )


def _objection(judgement: Judgement, kind: Kind) -> Mistake | None:
    if not (against := [poll for poll in judgement.polls if not poll.is_yes]):
        return None
    why = shorten(" ".join(against[0].explanation.split()))
    return Mistake(kind, f"{len(against)} of the judge's {POLLS} polls object: {why}")
