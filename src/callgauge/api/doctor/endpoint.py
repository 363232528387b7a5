"""A few easy requests. Any model that can call tools passes them, unless its server is at fault."""

from collections.abc import Awaitable, Callable, Mapping

from callgauge.analysis.blame import explain
from callgauge.calls import Call, Unreadable, native
from callgauge.core.chat import Message, Model, Reply, Request, Tool, ToolCall, Usage
from callgauge.core.check import Check
from callgauge.core.errors import FatalRequestError, InputError, RequestError
from callgauge.core.jsontext import Json, dig
from callgauge.core.run import ModelSpec, Price, RunLimits
from callgauge.core.text import brief, count
from callgauge.models import providers
from callgauge.models.pricing import find_tariff

_LONG_WORDS = 6000
"""More tokens than the context that Ollama gives a model by default."""
_TRIED_TO_CALL = {"call_in_text", "call_broken"}
_BLIND = (
    "By its token count, the server does not show the model the tools. Check its chat template."
)


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


_WEATHER = Tool("get_weather", "Get the weather in a city.", _object(city={"type": "string"}))
_CLOCK = Tool("get_time", "Get the time of day in a city.", _object(city={"type": "string"}))
_ITEM = _object(name={"type": "string"}, quantity={"type": "integer"})
_ORDER = Tool(
    "place_order",
    "Order some items.",
    _object(order=_object(items={"type": "array", "items": _ITEM})),
)


class _Wrong(Exception):
    pass


class _Probe:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.usage = Usage()
        self.notes: set[str] = set()
        self.last = Reply(Message("assistant"))
        self._bare_input: int | None = None
        """The tokens of the first request, a short question without tools."""
        self._is_blind = False

    async def ask(self, *messages: Message | str, tools: tuple[Tool, ...] = ()) -> Reply:
        said = tuple(Message("user", one) if isinstance(one, str) else one for one in messages)
        self.last = await self._model.complete(Request(said, tools, {"temperature": 0}))
        self.usage += self.last.usage
        self.notes.update(self.last.notes)
        counted = self.last.usage.input
        self._bare_input = self._bare_input or counted
        self._is_blind = bool(tools and counted and counted < (self._bare_input or 0) + 20)
        if self.last.failure:
            failure = self.last.failure
            raise _Wrong(f"It gave no answer: {failure.replace('_', ' ')}. {explain([failure])}")
        return self.last

    async def calls(self, question: str, *tools: Tool) -> list[Call]:
        try:
            return native.read((await self.ask(question, tools=tools)).message.tool_calls)
        except Unreadable as error:
            hint = explain(self.last.notes)
            raise _Wrong(f"The call cannot be read: {error}. {hint}".strip()) from None

    def expect(self, is_right: object, what: str) -> None:
        message = self.last.message
        if not is_right:
            got = "; ".join(f"{call.name}({call.arguments})" for call in message.tool_calls)
            hint = explain(self.last.notes)
            if self._is_blind and not got and not _TRIED_TO_CALL & {*self.last.notes}:
                hint = _BLIND
            raise _Wrong(f"Expected {what}, got {brief(got or message.content)}. {hint}".strip())


def _cities(calls: list[Call], tool: Tool) -> list[str]:
    cities = (str(call.arguments.get("city")) if call.name == tool.name else "" for call in calls)
    return sorted(city.partition(",")[0].lower() for city in cities)


async def _text(probe: _Probe) -> None:
    reply = await probe.ask("What is the capital of France?")
    probe.expect("paris" in reply.message.content.lower(), "Paris")


async def _system(probe: _Probe) -> None:
    rule = Message("system", "The user's locker number is 4821. Tell it when asked.")
    reply = await probe.ask(rule, "What is my locker number?")
    probe.expect("4821" in reply.message.content, "the number from the system message")


async def _single(probe: _Probe) -> None:
    calls = await probe.calls("What is the weather in Oslo?", _WEATHER)
    probe.expect(_cities(calls, _WEATHER) == ["oslo"], "one call for Oslo")


async def _choice(probe: _Probe) -> None:
    calls = await probe.calls("What time is it in Lima?", _WEATHER, _CLOCK)
    probe.expect(_cities(calls, _CLOCK) == ["lima"], "one call to get_time")


async def _parallel(probe: _Probe) -> None:
    calls = await probe.calls("Get the weather in Oslo and in Lima, both at once.", _WEATHER)
    probe.expect(_cities(calls, _WEATHER) == ["lima", "oslo"], "two calls in one reply")


async def _result(probe: _Probe) -> None:
    """With the model's own call where it makes one, so that its reasoning has to go back too."""
    question = "What is the weather in Oslo? Tell me the temperature."
    turn = (await probe.ask(question, tools=(_WEATHER,))).message
    if not turn.tool_calls:
        call = ToolCall(_WEATHER.name, '{"city": "Oslo"}', "c00010000")
        turn = Message("assistant", tool_calls=(call,))
    results = (Message("tool", '{"celsius": 17}', tool_call_id=one.id) for one in turn.tool_calls)
    reply = await probe.ask(question, turn, *results, tools=(_WEATHER,))
    probe.expect("17" in reply.message.content, "the temperature from the tool's result")


async def _abstention(probe: _Probe) -> None:
    calls = await probe.calls("Say hello in French.", _WEATHER)
    is_text = probe.last.message.content.strip() and not _TRIED_TO_CALL & {*probe.last.notes}
    probe.expect(is_text and not calls, "text and no call")


async def _nested(probe: _Probe) -> None:
    calls = await probe.calls("Order 3 apples.", _ORDER)
    quantities = [dig(call.arguments, "order", "items", 0, "quantity") for call in calls]
    probe.expect(quantities == [3], "order.items[0].quantity to be the number 3")


async def _long_input(probe: _Probe) -> None:
    filler = "The river runs past the old mill and on to the sea. " * (_LONG_WORDS // 12)
    question = "What is the code word from the start of this message?"
    reply = await probe.ask(f"The code word is MARMOT.\n\n{filler}\n\n{question}")
    if reply.usage.input is not None and reply.usage.input < 0.9 * _LONG_WORDS:
        raise _Wrong(
            f"The server counted {reply.usage.input:,} tokens for {_LONG_WORDS:,} words, so it "
            "cuts long input silently. Raise its context length (for Ollama, "
            "OLLAMA_CONTEXT_LENGTH)."
        )
    probe.expect("marmot" in reply.message.content.lower(), "the first line's code word")


_CHECKS: dict[str, tuple[Callable[[_Probe], Awaitable[None]], str]] = {
    "text": (_text, "It answers a question."),
    "system message": (_system, "It sees the system message."),
    "single call": (_single, "It makes a call."),
    "tool choice": (_choice, "It picks the right one of two tools."),
    "parallel calls": (_parallel, "It makes two calls in one reply."),
    "tool result": (_result, "It reads a call's result."),
    "abstention": (_abstention, "It makes no call where no tool fits."),
    "nested schema": (_nested, "It fills in nested objects and arrays."),
    "long input": (_long_input, f"It sees the start of {_LONG_WORDS:,} words."),
}


async def examine(spec: ModelSpec, limits: RunLimits, prices: Mapping[str, Price]) -> list[Check]:
    from callgauge.models.connection import connect  # aiohttp is slow to load.

    if spec.name in providers.BASELINES:
        raise InputError(f"{spec.name} has no endpoint to check. Name a real model.")
    checks = []
    tariff = find_tariff(spec, prices)
    async with connect(spec, limits, tariff) as connection:
        probe = _Probe(connection.model)
        for name, (check, success) in _CHECKS.items():
            try:
                await check(probe)
                checks.append(Check(name, "ok", success))
            except _Wrong as wrong:
                checks.append(Check(name, "failed", str(wrong)))
            except RequestError as error:
                # Once it has answered, a rejection is a finding about this kind of request.
                is_dead = isinstance(error, FatalRequestError) or not probe.usage.replies
                checks.append(Check(name, "error" if is_dead else "failed", str(error)))
                if is_dead:
                    return checks
    if "streamed" in probe.notes:
        checks.append(Check("streaming", "ok", "The server only streams. Use --stream."))
    return [*checks, *_accounts(probe.usage, has_price=tariff is not None)]


def _accounts(usage: Usage, has_price: bool) -> list[Check]:
    replies = count(usage.replies, "reply", "replies")
    counted = Check(
        "usage", "ok", f"{usage.input or 0:,} tokens in and {usage.output or 0:,} out in {replies}."
    )
    if usage.input is None or usage.output is None:
        counted = Check("usage", "failed", "It reports no token counts, so costs will be unknown.")
    if has_price:
        return [
            counted,
            Check(
                "price",
                "ok",
                f"These requests cost ${usage.cost or 0:.4f}."
                if usage.cost is not None
                else "It is known.",
            ),
        ]
    return [counted, Check("price", "absent", "It is not known. Set it in callgauge.toml.")]
