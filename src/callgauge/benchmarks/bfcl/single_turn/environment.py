"""A single-turn episode: one request, one reply, and its verdict."""

from callgauge.benchmarks.bfcl import decoding, requests
from callgauge.benchmarks.bfcl.single_turn import checks
from callgauge.benchmarks.bfcl.single_turn.checks import Findings, both
from callgauge.benchmarks.bfcl.single_turn.tasks import Answer, Category, Problem
from callgauge.calls import Call, TooLarge, Unreadable
from callgauge.core.chat import Message, Reply, Request
from callgauge.core.environment import End, Environment
from callgauge.core.text import brief, code
from callgauge.core.verdict import Kind, Mistake, Selection, Verdict


class SingleTurn(Environment):
    def __init__(self, category: Category, problem: Problem, asking: requests.Asking) -> None:
        self._category = category
        self._problem = problem
        self._asking = asking
        self._answers = [
            Answer(asking.call_name(answer.name), answer.accepted, answer.parameters)
            for answer in problem.answers
        ]
        self._reply = Message("assistant")
        self._calls: list[Call] = []

    async def start(self) -> Request:
        problem, language = self._problem, self._category.language
        return requests.first_request(
            problem.messages, problem.functions, language, self._asking, problem.form
        )

    async def step(self, reply: Reply) -> End:
        self._reply = reply.message
        return End()

    async def verdict(self) -> Verdict:
        return Verdict.of(*self._findings(), self._expected(), self._selection())

    async def forfeit(self, mistake: Mistake) -> Verdict:
        return Verdict.of(mistake, mistake, self._expected(), self._selection())

    def _expected(self) -> str:
        return "\n".join(map(checks.describe, self._answers)) or self._category.expects

    def _selection(self) -> Selection | None:
        if self._category.expects == "any call":
            return None
        return Selection.of([c.name for c in self._calls], [a.name for a in self._answers])

    def _findings(self) -> Findings:
        try:
            self._calls = calls = decoding.read_calls(
                self._reply, self._category.language, self._asking.mode, self._problem.form
            )
        except TooLarge as error:
            # Even where no call is wanted: what was not read cannot be credited.
            return both(Mistake(Kind.LIMIT, f"the reply was not read: {error}"))
        except Unreadable as error:
            return self._without_calls(str(error))
        return self._with_calls(calls) if calls else self._without_calls("it is only text")

    def _with_calls(self, calls: list[Call]) -> Findings:
        if self._category.expects == "any call":
            return None, None
        if self._category.expects == "no call":
            reason = f"expected no call, got a call to {code(calls[0].name)}"
            return both(Mistake(Kind.NEEDLESS_CALL, reason))
        return checks.check(calls, self._answers, self._category.language)

    def _without_calls(self, why: str) -> Findings:
        malformed = None
        if decoding.attempts_a_call(self._reply, (f["name"] for f in self._problem.functions)):
            malformed = Mistake(Kind.MALFORMED, f"the reply's call cannot be read: {why}")
        if self._category.expects == "no call":
            return None, malformed
        wanted = f"a call to {code(self._answers[0].name)}" if self._answers else "a call"
        text = self._reply.content.strip()
        got = f"the text {brief(text)}" if text else "an empty reply"
        return both(malformed or Mistake(Kind.NO_CALL, f"expected {wanted}, got {got}"))
