"""Normal and Special episodes: one request, one reply, and its verdict."""

from abc import abstractmethod

from callgauge.benchmarks.acebench import checks, decoding, gold, special, strict
from callgauge.benchmarks.acebench.tasks import Category, Problem
from callgauge.calls import Call, TooLarge, Unreadable, native, python
from callgauge.core.chat import Message, Mode, Reply, Request
from callgauge.core.environment import End, Environment
from callgauge.core.text import brief, code
from callgauge.core.verdict import Kind, Mistake, Selection, Verdict


class _OneReply(Environment):
    def __init__(self, category: Category, problem: Problem, mode: Mode, request: Request) -> None:
        self._category = category
        self._problem = problem
        self._mode = mode
        self._request = request
        self._reply = Message("assistant")

    async def start(self) -> Request:
        return self._request

    async def step(self, reply: Reply) -> End:
        self._reply = reply.message
        return End()

    async def forfeit(self, mistake: Mistake) -> Verdict:
        return self._verdict(mistake, mistake)

    @abstractmethod
    def _verdict(self, official: Mistake | None, exact: Mistake | None) -> Verdict: ...

    def _attempts_a_call(self) -> bool:
        openings = (f"{one['name']}{end}" for one in self._problem.function for end in '("')
        return bool(self._reply.tool_calls) or any(one in self._reply.content for one in openings)


class Special(_OneReply):
    async def verdict(self) -> Verdict:
        if self._mode == "fc" and (calls := self._reply.tool_calls):
            reason = f"expected no call, got a call to {code(calls[0].name)}"
            return await self.forfeit(Mistake(Kind.NEEDLESS_CALL, reason))
        truth = self._problem.ground_truth
        mistake = special.check(self._reply, self._category.name, truth, self._attempts_a_call())
        return self._verdict(mistake, mistake or special.check_for_hedging(self._reply))

    def _verdict(self, official: Mistake | None, exact: Mistake | None) -> Verdict:
        expected = special.gold(self._category.name, self._problem.ground_truth)
        return Verdict.of(official, exact, expected)


class Normal(_OneReply):
    _calls: tuple[Call, ...] = ()

    async def verdict(self) -> Verdict:
        try:
            self._calls = tuple(self._read(self._reply))
            official = checks.check(self._calls, self._problem)
            exact = strict.check(self._read_with_spaces(), self._problem)
        except Unreadable as error:
            exact = self._without_calls(error)
            official = checks.check(self._calls, self._problem) if self._calls else exact
        if official and not exact:
            # Strict is the kinder of the two only where the official check is plainly at fault.
            if self._rejects_its_own_answer():
                reason = f"the reply is right, but the official check says: {official.reason}"
                official = Mistake(official.kind, reason)
            else:
                exact = official
        return self._verdict(official, exact)

    def _verdict(self, official: Mistake | None, exact: Mistake | None) -> Verdict:
        answers = [self._problem.calls(answer) for answer in self._problem.answers()]
        called = [call.name for call in self._calls]
        selections = (Selection.of(called, [call.name for call in one]) for one in answers)
        best = max(selections, key=lambda selection: selection.right)
        return Verdict.of(official, exact, "\nor ".join(map(python.write, answers)), best)

    def _read(self, reply: Message) -> list[Call]:
        if self._mode == "fc":
            if not reply.tool_calls:
                raise Unreadable("it is only text")
            return native.read(reply.tool_calls)
        read = decoding.dialogue_turn if self._category.has_dialogues else decoding.single_turn
        return read(reply.content)

    def _read_with_spaces(self) -> tuple[Call, ...]:
        if self._mode == "prompt" and self._category.has_dialogues:
            # A line break is no part of a value, and would end a string.
            return tuple(decoding.call_list(" ".join(self._reply.content.strip().splitlines())))
        return self._calls

    def _rejects_its_own_answer(self) -> bool:
        answer = gold.written(self._problem.calls(self._problem.answers()[0]), self._mode)
        return checks.check(self._read(answer), self._problem) is not None

    def _without_calls(self, error: Unreadable) -> Mistake:
        if isinstance(error, TooLarge):
            return Mistake(Kind.LIMIT, f"the reply was not read: {error}")
        if self._calls or self._attempts_a_call():
            return Mistake(Kind.MALFORMED, f"the reply's call cannot be read: {error}")
        text = self._reply.content.strip()
        got = f"the text {brief(text)}" if text else "an empty reply"
        return Mistake(Kind.NO_CALL, f"expected a call, got {got}")
