"""From a conversation to a prompt. What a template can do is found by trying it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from os.path import commonprefix

from jinja2 import Template, TemplateSyntaxError
from msgspec.structs import replace

from callgauge.calls.syntaxes import SYNTAXES, Syntax, syntax_of
from callgauge.core.chat import Message, Tool, ToolCall
from callgauge.core.errors import FatalRequestError, InputError, RequestError
from callgauge.core.jsontext import Json
from callgauge.core.text import shorten
from callgauge.models.template.finding import Text
from callgauge.models.template.sandbox import Written, compile_template
from callgauge.models.wire.api import argument_object

OWN_WORDS = "completion"
"""Where a reply's `state` keeps its text, if the template cannot write its calls."""

_HERMES = '<tool_call>\n{{"name": {}, "arguments": {}}}\n</tool_call>'
_UNKNOWN_END = "\0eos_token\0"
_TOKEN = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")
_HERMES_EXAMPLE = re.compile(r'<tool_call>\s*\{"name":[^\n]*"arguments":')

_ARGUMENTS = {"city": "Tromso", "days": 3}
_TOOL = Tool(
    "probe_forecast",
    "Gives a probe of the weather.",
    {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Its name."},
            "days": {"type": "integer", "description": "How many."},
        },
        "required": ["city", "days"],
    },
)
_RULE = Message("system", "Answer in few words.")
_QUESTION = Message("user", "Will it snow?")
_ANSWER = Message("assistant", "It will snow.", reasoning="It is winter.")
_CALL = ToolCall(_TOOL.name, json.dumps(_ARGUMENTS), "probe0001")
_OTHER_CALL = ToolCall(_TOOL.name, '{"city": "Narvik", "days": 1}', "probe0002")
_CALLING = Message("assistant", tool_calls=(_CALL,))
_RESULT = Message("tool", "Heavy snow", tool_call_id=_CALL.id)


class ChatTemplate:
    def __init__(self, text: Text, origin: str, variables: Json) -> None:
        """`variables` are the user's, such as `enable_thinking`."""
        self.origin = origin
        self._variables: Json = {"eos_token": _UNKNOWN_END, "bos_token": ""}
        self._variables |= text.tokens | variables
        self.bos = str(self._variables["bos_token"])
        self.eos = str(self._variables["eos_token"])
        self._compiled = self._compile(text)
        self._takes_bare = self._takes_objects = self._takes_results = True
        self._takes_system = True
        self._no_tools: list[Json] | None = None
        self.most_calls = math.inf
        """How many calls it can write in one turn."""
        self._find_abilities()

    def render(self, messages: Sequence[Message], tools: Sequence[Tool], verbatim: bool) -> str:
        try:
            prompt = self._render(messages, tools, verbatim)
        except Exception as error:  # A template can raise whatever Python does.
            raise RequestError(f"The chat template refuses the request: {_told(error)}") from error
        if _UNKNOWN_END in prompt:
            raise FatalRequestError(
                f"The template {self.origin} uses `eos_token`, which is not known. Name the "
                "checkpoint's folder or repository, or put its tokenizer_config.json beside it."
            )
        return prompt

    @property
    def knows_tools(self) -> bool:
        return _TOOL.description in self._try([_QUESTION])

    def syntax(self) -> Syntax | None:
        """That in which it writes a call. If it writes none, its instructions may show one."""
        if not self.most_calls:
            return SYNTAXES["hermes"] if _HERMES_EXAMPLE.search(self._try([_QUESTION])) else None
        return syntax_of(self._turn(_CALLING), _TOOL.name, _ARGUMENTS)

    def tokens_in_replies(self) -> list[str]:
        """What looks like a special token in a reply, except those that end it."""
        answer = self._turn(_ANSWER)
        endings = {self.eos, *_TOKEN.findall(answer.partition(_ANSWER.content)[2])}
        return sorted(set(_TOKEN.findall(answer + self._turn(_CALLING))) - endings)

    def _compile(self, text: Text) -> dict[tuple[bool, bool], Template]:
        """By whether a request has tools, and whether they are verbatim."""
        sources = {False: text.default, True: text.tool_use or text.default}
        try:
            compiled = {
                (source, in_ascii): compile_template(source, in_ascii)
                for source in set(sources.values())
                for in_ascii in (False, True)
            }
        except (TemplateSyntaxError, SyntaxError, RecursionError) as error:
            line = f", at line {error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
            raise InputError(
                f"The template {self.origin} is not valid Jinja{line}: {_told(error)}"
            ) from error
        return {(t, v): compiled[sources[t], v] for t in sources for v in (False, True)}

    def _find_abilities(self) -> None:
        try:
            self._render([_QUESTION], (), False)
        except Exception:
            self._no_tools = []  # A template that is only meant for tools may loop over them.
        try:
            is_chat = _QUESTION.content in self._render([_QUESTION], (), False)
        except Exception as error:
            raise InputError(
                f"The template {self.origin} fails on a plain question: {_told(error)}"
            ) from error
        if not is_chat:
            raise InputError(f"{self.origin} is no chat template: it leaves the user's words out.")
        self._takes_system = _RULE.content in self._try([_RULE, _QUESTION])
        self._takes_bare = _TOOL.description in self._try([_QUESTION], verbatim=True)
        # Templates are written for arguments as an object, but a few join them to text.
        self._takes_objects = "Tromso" in self._try([_QUESTION, _CALLING, _RESULT])
        self._takes_results = _RESULT.content in self._try([_QUESTION, _CALLING, _RESULT])
        both = Message("assistant", tool_calls=(_CALL, _OTHER_CALL))
        results = (_RESULT, replace(_RESULT, tool_call_id=_OTHER_CALL.id))
        if "Narvik" not in self._try([_QUESTION, both, *results]):
            self.most_calls = int("Tromso" in self._try([_QUESTION, _CALLING, _RESULT]))

    def _try(
        self, messages: Sequence[Message], verbatim: bool = False, goes_on: bool = True
    ) -> str:
        try:
            return self._render(messages, [_TOOL], verbatim, goes_on)
        except Exception:
            return ""

    def _turn(self, reply: Message) -> str:
        """What the model would have written, had this been its reply."""
        prompt, whole = self._try([_QUESTION]), self._try([_QUESTION, reply], goes_on=False)
        shared = len(commonprefix([prompt, whole]))  # noqa: RUF071 (they are no paths)
        # The two may part in the middle of a tag, where the prompt opens the reasoning.
        tags = (tag.start() for tag in _TOKEN.finditer(whole) if tag.start() < shared < tag.end())
        return whole[next(tags, shared) :]

    def _render(
        self,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        verbatim: bool,
        goes_on: bool = True,
    ) -> str:
        documents = [tool.document() for tool in tools]
        if not (verbatim and self._takes_bare):
            documents = [{"type": "function", "function": document} for document in documents]
        names = {call.id: call.name for message in messages for call in message.tool_calls}
        messages = [self._writable(message) for message in messages]
        if not self._takes_system:
            messages = _system_as_user(messages)
        if self.most_calls == 1:
            messages = list(_one_call_a_turn(messages))
        if not self._takes_results:
            messages = list(_results_as_user(messages))
        given = {
            "messages": [self._message(message, names, verbatim) for message in messages],
            "tools": documents or self._no_tools,
            "documents": None,
            "add_generation_prompt": goes_on,
        }
        return self._compiled[bool(tools), verbatim].render(self._variables | given)

    def _writable(self, message: Message) -> Message:
        """Calls that the template cannot write go back as the model wrote them."""
        if text := (message.state or {}).get(OWN_WORDS):
            return Message("assistant", text, reasoning=message.reasoning)
        if message.tool_calls and not self.most_calls:  # They are a suite's, not the model's.
            calls = (_HERMES.format(json.dumps(c.name), c.arguments) for c in message.tool_calls)
            return Message("assistant", "\n".join(filter(None, (message.content, *calls))))
        return message

    def _message(self, message: Message, names: dict[str, str], verbatim: bool) -> Json:
        written: Json = {"role": message.role, "content": message.content}
        if message.role == "tool":
            written["name"] = names.get(message.tool_call_id, "")
            written["tool_call_id"] = message.tool_call_id
            if verbatim:
                written["content"] = Written(message.content)
        if message.reasoning:
            written["reasoning_content"] = written["thinking"] = message.reasoning
        if message.tool_calls:
            written["tool_calls"] = [self._call(call) for call in message.tool_calls]
            if verbatim:
                written["content"] = ""
        return written

    def _call(self, call: ToolCall) -> Json:
        parsed = argument_object(call.arguments) if self._takes_objects else None
        function = {"name": call.name, "arguments": call.arguments if parsed is None else parsed}
        return {"id": call.id, "type": "function", "function": function}


def _system_as_user(messages: list[Message]) -> list[Message]:
    if [message.role for message in messages[:2]] != ["system", "user"]:
        return messages
    return [Message("user", f"{messages[0].content}\n\n{messages[1].content}"), *messages[2:]]


def _one_call_a_turn(messages: Sequence[Message]) -> Iterator[Message]:
    """Each further call of a reply goes just before its result, as a turn of its own."""
    later: dict[str, ToolCall] = {}
    for message in messages:
        if call := later.pop(message.tool_call_id, None):
            yield Message("assistant", tool_calls=(call,))
        later |= {call.id: call for call in message.tool_calls[1:]}
        yield replace(message, tool_calls=message.tool_calls[:1])


def _results_as_user(messages: Sequence[Message]) -> Iterator[Message]:
    """A reply's results become one message, since such templates often want roles to alternate."""
    for is_result, group in groupby(messages, lambda message: message.role == "tool"):
        some = list(group)
        yield from [Message("user", "\n".join(m.content for m in some))] if is_result else some


def _told(error: Exception) -> str:
    return shorten(f"{str(error).rstrip('.') or type(error).__name__}.")
