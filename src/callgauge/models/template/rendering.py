"""From a conversation to a prompt. What a template can do is found by trying it."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from os.path import commonprefix

from jinja2 import Template, TemplateSyntaxError
from msgspec.structs import replace

from callgauge.calls.syntaxes import Syntax, syntax_of
from callgauge.core.chat import Message, Tool, ToolCall
from callgauge.core.errors import FatalRequestError, InputError, RequestError
from callgauge.core.jsontext import Json
from callgauge.core.text import shorten
from callgauge.models.template.finding import Text
from callgauge.models.template.sandbox import compile_template
from callgauge.models.wire.api import argument_object

_UNKNOWN_END = "\0eos_token\0"
_TOKEN = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")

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
        self._takes_bare = self._takes_objects = self._takes_results = self._takes_several = True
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
        """That in which it writes a call."""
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
            is_chat = _QUESTION.content in self._render([_QUESTION], (), False)
        except Exception as error:
            raise InputError(
                f"The template {self.origin} fails on a plain question: {_told(error)}"
            ) from error
        if not is_chat:
            raise InputError(f"{self.origin} is no chat template: it leaves the user's words out.")
        self._takes_bare = _TOOL.description in self._try([_QUESTION], verbatim=True)
        # Templates are written for arguments as an object, but a few join them to text.
        self._takes_objects = "Tromso" in self._try([_QUESTION, _CALLING, _RESULT])
        self._takes_results = _RESULT.content in self._try([_QUESTION, _CALLING, _RESULT])
        both = Message("assistant", tool_calls=(_CALL, _OTHER_CALL))
        results = (_RESULT, replace(_RESULT, tool_call_id=_OTHER_CALL.id))
        self._takes_several = "Narvik" in self._try([_QUESTION, both, *results])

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
        if not self._takes_several:
            messages = list(_one_call_a_turn(messages))
        if not self._takes_results:
            messages = list(_results_as_user(messages))
        names = {call.id: call.name for message in messages for call in message.tool_calls}
        given = {
            "messages": [self._message(message, names, verbatim) for message in messages],
            "tools": documents or None,
            "documents": None,
            "add_generation_prompt": goes_on,
        }
        return self._compiled[bool(tools), verbatim].render(self._variables | given)

    def _message(self, message: Message, names: dict[str, str], verbatim: bool) -> Json:
        written: Json = {"role": message.role, "content": message.content}
        if message.role == "tool":
            written["name"] = names.get(message.tool_call_id, "")
            written["tool_call_id"] = message.tool_call_id
        if message.reasoning:
            written["reasoning_content"] = written["thinking"] = message.reasoning
        if unread := [call.arguments for call in message.tool_calls if not call.name]:
            written["content"] = "".join(unread)
        elif message.tool_calls:
            written["tool_calls"] = [self._call(call) for call in message.tool_calls]
            if verbatim:
                written["content"] = ""
        return written

    def _call(self, call: ToolCall) -> Json:
        parsed = argument_object(call.arguments) if self._takes_objects else None
        function = {"name": call.name, "arguments": call.arguments if parsed is None else parsed}
        return {"id": call.id, "type": "function", "function": function}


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
