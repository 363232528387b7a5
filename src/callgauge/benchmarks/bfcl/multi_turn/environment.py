"""A multi-turn episode. The answer's calls run beside the agent's, on simulators of their own."""

from msgspec.structs import replace

from callgauge.benchmarks.bfcl import decoding
from callgauge.benchmarks.bfcl.conversation import (
    TOO_MANY_STEPS,
    Conversation,
    Played,
    Turn,
    functions_of,
)
from callgauge.benchmarks.bfcl.multi_turn import checks
from callgauge.benchmarks.bfcl.multi_turn.simulators import Simulators
from callgauge.benchmarks.bfcl.multi_turn.tasks import Category, Problem
from callgauge.benchmarks.bfcl.requests import Asking
from callgauge.core.text import brief, code
from callgauge.core.verdict import Kind, Mistake, Selection, Verdict


class MultiTurn(Conversation):
    def __init__(self, category: Category, problem: Problem, asking: Asking) -> None:
        functions = {
            function.plain["name"]: function
            for owner in problem.involved_classes
            for function in functions_of(owner)
        }
        self._names = list(functions)
        turns = [
            Turn(messages, [functions.pop(name) for name in problem.missed_function.get(n, ())])
            for n, messages in enumerate(problem.question)
        ]
        self._mine = Simulators(problem, category.padded)
        self._theirs = Simulators(problem, category.padded)
        self._answers = problem.ground_truth
        self._withholds = category.withholds
        self._mistakes: list[Mistake | None] = []
        """Of each turn that has ended."""
        super().__init__(turns, list(functions.values()), self._mine, asking)

    async def turn_ended(self, turn: Played) -> None:
        is_last = len(self.played) == len(self._answers)
        # Officially, the last turn is scored as it stands when the steps run out.
        if turn.limit and not (is_last and turn.limit is TOO_MANY_STEPS):
            self._mistakes.append(turn.limit)
        else:
            self._mistakes.append(await self._check(turn, self._answers[len(self.played) - 1]))

    async def verdict(self) -> Verdict:
        official = _first(self._mistakes)
        verdict = Verdict.of(official, official or self._rash_call(), *self._reference())
        checked = [number for number, answer in enumerate(self._answers) if answer]
        right = sum(n < len(self._mistakes) and not self._mistakes[n] for n in checked)
        return replace(verdict, metrics={"turns_right": right / len(checked)})

    async def forfeit(self, mistake: Mistake) -> Verdict:
        self._mistakes.append(mistake)
        return await self.verdict()

    async def _check(self, turn: Played, answer: list[str]) -> Mistake | None:
        if not answer:
            return None
        wanted = [await self._theirs.run(call) for call in answer]
        if not turn.calls:
            return self._no_call(turn, answer)
        return checks.state(self._mine.instances, self._theirs.instances) or checks.results(
            turn.calls, self.observations, answer, wanted
        )

    def _no_call(self, turn: Played, answer: list[str]) -> Mistake:
        assert turn.closing
        if turn.unreadable and decoding.attempts_a_call(turn.closing, self._names):
            return Mistake(Kind.MALFORMED, f"the reply's call cannot be read: {turn.unreadable}")
        text = turn.closing.content.strip()
        got = f"the text {brief(text)}" if text else "an empty reply"
        wanted = code(checks.tool_name(answer[0]))
        return Mistake(Kind.NO_CALL, f"expected a call to {wanted}, got {got}")

    def _rash_call(self) -> Mistake | None:
        """A call in a turn that lacks a tool or a value, which the official check lets pass."""
        reason = "expected no call while something is missing, got a call to {}"
        found = [
            Mistake(Kind.NEEDLESS_CALL, reason.format(code(checks.tool_name(turn.calls[0]))))
            if self._withholds and turn.calls and not answer
            else None
            for turn, answer in zip(self.played, self._answers, strict=False)
        ]
        return _first(found)

    def _reference(self) -> tuple[str, Selection]:
        turns = (", ".join(answer) or "no call" for answer in self._answers)
        expected = "\n".join(f"turn {number}: {text}" for number, text in enumerate(turns, 1))
        called = [checks.tool_name(call) for turn in self.played for call in turn.calls]
        wanted = [checks.tool_name(call) for answer in self._answers for call in answer]
        return expected, Selection.of(called, wanted)


def _first(by_turn: list[Mistake | None]) -> Mistake | None:
    for number, mistake in enumerate(by_turn, 1):
        if mistake:
            return Mistake(mistake.kind, f"turn {number}: {mistake.reason}")
    return None
