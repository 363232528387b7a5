"""A conversation between the agent and a simulated customer, and its reward."""

import re

from msgspec import Struct

from callgauge.benchmarks.tau import checks, prompts, toolkit
from callgauge.benchmarks.tau.database import Database, Tables
from callgauge.benchmarks.tau.toolkit import Refused, Toolkit
from callgauge.benchmarks.upstream.taubench import Problem
from callgauge.calls import Call, Unreadable, native
from callgauge.core.chat import Message, Reply, Request, Tool
from callgauge.core.environment import Context, End, Environment
from callgauge.core.verdict import Kind, Mistake, Verdict

MAX_ERRORS = 10
MAX_REPLIES = 100
STOP = "###STOP###"

_ENDINGS = (STOP, "###TRANSFER###", "###OUT-OF-SCOPE###")
_ASKS = re.compile(r"\?|\bconfirm\b|\byes\b", re.IGNORECASE)
_AGREES = re.compile(r"^\W*yes\b|\b(go ahead|please proceed|i confirm)\b", re.IGNORECASE)


class World(Struct, frozen=True):
    """What all episodes of a domain share."""

    kind: type[Toolkit]
    tables: Tables
    tools: tuple[Tool, ...]
    system: str

    def fresh(self) -> Toolkit:
        return self.kind(Database(self.tables))


class Conversation(Environment):
    multi_turn = True

    def __init__(self, world: World, problem: Problem, context: Context) -> None:
        assert context.user
        self._world, self._criteria = world, problem.evaluation_criteria
        self._user, self._judge = context.user, context.judge
        self._sampling = {"temperature": 0.0, "seed": context.trial + 1}
        self._toolkit = world.fresh()
        self._messages = [Message("system", world.system), Message("assistant", prompts.GREETING)]
        self._heard = [Message("system", prompts.user(problem.user_scenario))]
        """The user's side: only what was spoken, with the roles swapped."""
        self._replies = self._errors = 0
        self._cut_short: Mistake | None = None
        self._is_hasty = False
        self.observations: list[str] = []

    async def start(self) -> Request | End:
        return await self._tell_user(prompts.GREETING)

    async def step(self, reply: Reply) -> Request | End:
        message = reply.message
        self._messages.append(message)
        self._replies += 1
        try:
            calls = native.read(message.tool_calls)
        except Unreadable as error:
            return self._malformed(f"the reply's call cannot be read: {error}")
        if not (calls or message.content.strip()):
            return self._malformed("expected a message or a call, got an empty reply")
        results = tuple(
            Message("tool", self._run(call), tool_call_id=written.id)
            for call, written in zip(calls, message.tool_calls, strict=True)
        )
        self._messages += results
        if self._errors >= MAX_ERRORS:
            return self._limit("too_many_errors", f"{self._errors} calls failed", results)
        if self._replies >= MAX_REPLIES:
            return self._limit("max_steps", f"{MAX_REPLIES} replies did not end it", results)
        return self._request() if calls else await self._tell_user(message.content)

    async def verdict(self) -> Verdict:
        if self._cut_short:
            return await self.forfeit(self._cut_short)
        criteria, reference = self._criteria, self._reference()
        differences = self._toolkit.db.differences(reference.db)
        mistake = checks.state(differences)
        excuse = "hasty_stop" if mistake and self._is_hasty else ""
        metrics = {"tool_errors": float(self._errors), "db": float(not mistake)}
        if criteria.communicate_info:
            unsaid = checks.communicated(criteria.communicate_info, self._messages)
            metrics["communicate"] = float(not unsaid)
            mistake = mistake or (unsaid if "COMMUNICATE" in criteria.reward_basis else None)
        # The judge is paid only where it can change the reward.
        assertions = [] if mistake else checks.counted_assertions(criteria)
        judged = (
            await checks.ask_judge(self._judge, assertions, self._messages) if self._judge else ()
        )
        mistake = mistake or checks.asserted(judged)
        return Verdict(
            float(not mistake),
            mistake=mistake,
            metrics=metrics,
            expected=checks.describe(criteria, reference, differences),
            judgements=judged,
            excuse=excuse,
        )

    async def forfeit(self, mistake: Mistake) -> Verdict:
        expected = checks.describe(self._criteria, self._reference())
        metrics = {"tool_errors": float(self._errors)}
        return Verdict(0.0, mistake=mistake, metrics=metrics, expected=expected)

    def _reference(self) -> Toolkit:
        checks.play_reference(self._criteria, tools := self._world.fresh())
        return tools

    def _request(self) -> Request:
        return Request(tuple(self._messages), self._world.tools, self._sampling)

    async def _tell_user(self, text: str) -> Request | End:
        self._heard.append(Message("user", text))
        request = Request(tuple(self._heard), sampling=self._sampling)
        answer = await self._user.insist(request, _unless_blank, "a message")
        self._heard.append(Message("assistant", answer))
        self._messages.append(Message("user", answer))
        if not any(ending in answer for ending in _ENDINGS):
            return self._request()
        self._is_hasty = bool(STOP in answer and _ASKS.search(text) and _AGREES.search(answer))
        # Before the agent's first request, the transcript does not hold the greeting yet.
        return End("user_stop", messages=tuple(self._messages[-1 if self._replies else 0 :]))

    def _run(self, call: Call) -> str:
        try:
            result = toolkit.run(self._toolkit, call.name, call.arguments)
        except Refused as refusal:
            self._errors += 1
            # It may quote an argument that holds half a character, which cannot be sent or stored.
            result = f"Error: {refusal}".encode(errors="replace").decode()
        self.observations.append(result)
        return result

    def _malformed(self, reason: str) -> End:
        self._cut_short = Mistake(Kind.MALFORMED, reason)
        return End("malformed_reply")

    def _limit(self, name: str, why: str, unseen: tuple[Message, ...]) -> End:
        self._cut_short = Mistake(Kind.LIMIT, f"the conversation was cut off: {why}")
        return End(name, cut_off=True, messages=unseen)


def _unless_blank(text: str) -> str | None:
    return text if text.strip() else None
