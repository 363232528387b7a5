"""How the official tool reads the raw text that it stored for a model.

Its registry names a handler for each model. The verdicts depend on each handler's odd rules, so
those are kept here. A model that the registry lacks is read by the syntax that its replies show.
"""

import ast
import contextlib
import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from callgauge.benchmarks.bfcl import decoding, requests, wheel
from callgauge.calls import Call, Unreadable, python
from callgauge.calls.syntaxes import SYNTAXES, Syntax, tool_call
from callgauge.core.chat import Message, Mode, Tool, ToolCall

Reader = Callable[[str, Sequence[Tool], bool], Iterable[ToolCall]]
"""From a text, the tools, and whether it is part of a conversation, to the calls."""

_SAMPLE = 500
"""How many replies are looked at to tell their syntax."""
_FAILURES = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Handler(Struct, frozen=True):
    mode: Mode = "fc"
    calls: Reader | None = None
    unwrap: Callable[[str], str] | None = None
    """In prompt mode: the part of a text that the usual decoder gets."""
    dotted: bool | None = False
    """Whether the model saw the dots in the names of functions. None if that is not known."""
    lacking: bool = False
    """Whether it decodes in a way that callgauge does not have."""
    remark: str = ""
    """What was guessed, for the user."""

    def read(self, reply: Message, tools: Sequence[Tool], names: Sequence[str] | None) -> Message:
        """The reply as our tasks take it. Only a single-turn task has `names`, with their dots."""
        if self.unwrap:
            return replace(reply, content=self.unwrap(reply.content))
        ours = {name: requests.Asking("fc").call_name(name) for name in names or ()}
        theirs = {alias: name for name, alias in ours.items()}
        calls = reply.tool_calls
        if self.calls and not calls:
            seen = [*tools, *(replace(one, name=theirs.get(one.name, "")) for one in tools)]
            # Officially, whatever goes wrong in a decoder means no call.
            with contextlib.suppress(*_FAILURES):
                calls = tuple(self.calls(reply.content, seen, names is None))
        # For a model that saw dots, the two spellings trade places: only the dotted one is right.
        renamed = {True: theirs | ours, None: ours, False: {}}[self.dotted]
        calls = tuple(replace(one, name=renamed.get(one.name, one.name)) for one in calls)
        return replace(reply, tool_calls=calls)


def _call(name: Any, arguments: Any) -> ToolCall:
    return tool_call(Call(str(name), dict(arguments.items())))


def _valid(texts: Iterable[str]) -> Iterator[Any]:
    for text in texts:
        with contextlib.suppress(ValueError):
            yield json.loads(text)


def _between(text: str, opening: str, closing: str) -> Iterator[str]:
    end = 0
    while (start := text.find(opening, end)) >= 0:
        if (end := text.find(closing, start + len(opening))) < 0:
            return
        yield text[start + len(opening) : end]
        end += len(closing)


def _tagged(text: str, tools: Sequence[Tool], in_turns: bool) -> Iterator[ToolCall]:
    """The line breaks are required. Invalid JSON is dropped, but another shape voids all."""
    for item in _valid(_between(text, "<tool_call>\n", "\n</tool_call>")):
        given = item["arguments"]
        yield _call(item["name"], json.loads(given) if in_turns and type(given) is str else given)


def _whole(decode: Callable[[str], Any], key: str = "arguments") -> Reader:
    """A reader of replies that stand or fall as a whole."""

    def read(text: str, tools: Sequence[Tool], in_turns: bool) -> Iterator[ToolCall]:
        items = decode(text)
        for item in items if isinstance(items, list | tuple) else [items]:
            yield _call(item["name"], item[key])

    return read


def _xlam(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return [json.loads(part) for part in text.split(";")]


def _llama(text: str) -> Any:
    """Any semicolon parts the calls. Without one the text is Python, so `true` is an error."""
    text = text.replace("<|python_tag|>", "")
    if ";" in text:
        return [json.loads(part) for part in text.split(";")]
    return ast.literal_eval(python.parse(text.lstrip(" \t")))


def _hammer(text: str) -> Any:
    return list(json.loads(text.replace("```", "")))


def _falcon(text: str) -> Any:
    inside = text.split("<tool_call>")[1].partition("</tool_call>")[0].strip()
    fenced = inside.startswith("```") and inside.endswith("```")
    return json.loads(inside.strip("`").strip().removeprefix("json") if fenced else inside)


def _granite_20b(text: str) -> Any:
    items = [json.loads(part) for part in text.split("<function_call>") if part.strip()]
    items = [{"arguments": {}} | item | {"name": item.get("name", "").strip()} for item in items]
    return [] if any(item["name"] == "no_function" for item in items) else items


def _in(syntax: Syntax) -> Reader:
    return lambda text, tools, _: syntax.read(text, tools, skip_broken=True)[1]


def _phi(text: str) -> str:
    return text.strip().removeprefix("```json").removeprefix("```python")


def _gemini(text: str) -> str:
    return text.replace("```tool_code\n", "").replace("\n```", "")


def _nemotron(text: str) -> str:
    return next(_between(text, "<TOOLCALL>", "</TOOLCALL>"), text)


_HANDLERS = {
    **dict.fromkeys(("QwenFC", "Granite4FC", "NanbeigeFC", "PelicanVLFC"), Handler("fc", _tagged)),
    **dict.fromkeys(("SalesforceLlama", "SalesforceQwen"), Handler("fc", _whole(_xlam))),
    **dict.fromkeys(("GLM", "MiniCPMFC", "ThinkAgent"), Handler("fc", lacking=True)),
    "BitAgent": Handler("fc", _whole(json.loads)),
    "Falcon3FC": Handler("fc", _whole(_falcon)),
    "FunctionGemma": Handler("fc", _in(SYNTAXES["functiongemma"])),
    "GraniteFunctionCalling": Handler("fc", _whole(_granite_20b)),
    "Hammer": Handler("fc", _whole(_hammer)),
    "Llama_3_1": Handler("fc", _whole(_llama, "parameters")),
    **dict.fromkeys(("Gorilla", "Llama"), Handler("prompt")),  # Although the registry says FC.
    "MistralFC": Handler("fc"),  # Although it does not.
    "Nemotron": Handler("prompt", unwrap=_nemotron),
    "Phi": Handler("prompt", unwrap=_phi),
}
"""By the class's name, without `Handler`. The others store calls, or use the usual decoder."""


@functools.cache
def registry() -> dict[str, Handler]:
    """The handlers by the names of the models' folders."""
    found = {}
    for node in ast.walk(ast.parse(wheel.read("constants/model_config.py"))):
        if isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and isinstance(value, ast.Call):
                    fields = {word.arg: ast.unparse(word.value) for word in value.keywords}
                    found[str(key.value).replace("/", "_")] = _registered(fields)
    return found


def _registered(fields: dict[str | None, str]) -> Handler:
    name = fields["model_handler"].replace("Handler", "")
    mode: Mode = "prompt" if fields.get("is_fc_model") == "False" else "fc"
    if (name, mode) == ("Gemini", "prompt"):
        return Handler(mode, unwrap=_gemini)
    dotted = fields.get("underscore_to_dot") != "True"
    return replace(_HANDLERS.get(name, Handler(mode)), dotted=dotted)


def choose(model: str, replies: Sequence[Message], mode: Mode | None) -> Handler:
    """The handler of a model's folder. `mode` is the user's word, which comes first."""
    names = [call.name for reply in replies for call in reply.tool_calls]
    known = registry().get(model)
    if names:
        # A third of the functions have dots, and a model that did not see them seldom writes one.
        dotted = known.dotted if known else sum("." in name for name in names) > len(names) / 10
        return Handler(mode or "fc", dotted=dotted)
    if known and mode in (None, known.mode):
        return known
    if mode == "prompt":
        return Handler(mode)
    syntax = _commonest_syntax([one.content for one in replies[:: len(replies) // _SAMPLE + 1]])
    if not syntax:
        return Handler(mode or ("fc" if re.search(r"-FC\b", model) else "prompt"))
    if syntax.name == "pythonic" and not mode:
        return Handler("prompt")
    remark = f"its calls were read from the text, in the syntax {syntax.name}."
    return Handler("fc", _in(syntax), dotted=None, remark=remark)


def _commonest_syntax(texts: Sequence[str]) -> Syntax | None:
    def holds_calls(syntax: Syntax, text: str) -> bool:
        with contextlib.suppress(Unreadable):
            if syntax.read(text, skip_broken=True)[1]:
                return True
            # The decoder of prompt mode takes more, such as a call without the brackets.
            if syntax.name == "pythonic":
                return bool(decoding.read_calls(Message("assistant", text), "Python", "prompt"))
        return False

    votes = {one: sum(holds_calls(one, text) for text in texts) for one in SYNTAXES.values()}
    best = max(votes, key=lambda one: (votes[one], one.name == "pythonic"))
    return best if votes[best] else None
