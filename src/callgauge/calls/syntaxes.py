"""The syntaxes in which open-weights models write calls, by the names of vLLM's tool parsers."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from callgauge.calls import native
from callgauge.calls.call import Call, TooLarge, Unreadable, check_length, too_deep
from callgauge.calls.scanner import (
    NAME,
    Scanner,
    Shape,
    braces,
    compiled,
    elements,
    named,
    objects,
    pythonic,
)
from callgauge.core.chat import Tool, ToolCall

Finding = Literal["whole", "broken"] | None


class Syntax(Struct, frozen=True):
    """Every field but `name` and `shape` is a regular expression."""

    name: str
    marker: str
    """What begins a call, wherever it stands."""
    shape: Shape
    closing: str = ""
    frame: str = ""
    """Tokens around the calls that are no part of the text."""
    bare: str = ""
    """How a reply begins if it is calls with no marker."""

    def read(
        self, text: str, tools: Sequence[Tool] = (), *, skip_broken: bool = False
    ) -> tuple[str, tuple[ToolCall, ...]]:
        """The text outside the calls, and the calls. `tools` gives the types that a syntax lacks.

        A call that is begun but broken raises `Unreadable`. With `skip_broken` it stays in the
        text, and the other calls count, as in BFCL's handlers. `TooLarge` is raised either way.
        Reasoning between `<think>` tags stays in the text too, and holds no calls.
        """
        outside: list[str] = []
        calls: list[ToolCall] = []
        done, found, wary = 0, self._first(text), False
        while found:
            check_length(len(text))
            # Once a call is broken, each is read only up to the next, which keeps the time linear.
            following = self._next(text, found.end()) if wary else None
            start = found.end() if wary else 0
            part = text[start : following.start() if following else None] if wary else text
            scanner = Scanner(part, found.end() - start, tools)
            try:
                calls += self._calls(scanner)
            except Unreadable as error:
                if isinstance(error, TooLarge) or not skip_broken:
                    raise
                found, wary = self._next(text, found.end()), True
            else:
                outside.append(text[done : found.start()])
                done = start + scanner.position
                found = self._next(text, done)
        rest = "".join([*outside, text[done:]])
        rest = compiled(self.frame).sub("", rest) if self.frame else rest
        return rest if rest == text else rest.strip(), tuple(calls)

    def _first(self, text: str) -> re.Match[str] | None:
        # A reply that opens with a call has no reasoning, whatever its arguments hold.
        start = 0 if self._opens(text) else _after_reasoning(text)
        return self._bare(text, start) or self._next(text, start)

    def _opens(self, text: str) -> bool:
        opening = rf"\s*+(?>{self.frame})?\s*+(?:{self.marker})"
        return bool(compiled(opening).match(text) or self._bare(text, 0))

    def _bare(self, text: str, position: int) -> re.Match[str] | None:
        return compiled(rf"\s*+{self.bare}").match(text, position) if self.bare else None

    def _next(self, text: str, position: int) -> re.Match[str] | None:
        return compiled(self.marker).search(text, position)

    def _calls(self, scanner: Scanner) -> list[ToolCall]:
        try:
            calls = [tool_call(call) for call in self.shape(scanner)]
        except RecursionError:
            raise too_deep() from None
        scanner.expect(self.closing)
        native.read(calls)  # For its limits.
        return calls


def tool_call(call: Call) -> ToolCall:
    try:
        arguments = json.dumps(call.arguments, ensure_ascii=False)
    except ValueError:
        raise TooLarge("it holds an integer that is too long to write") from None
    # Half a character cannot be stored, except as the escape that the model wrote.
    return ToolCall(*(s.encode(errors="backslashreplace").decode() for s in (call.name, arguments)))


def _after_reasoning(text: str) -> int:
    """Many templates open the reasoning themselves, so the closing tag alone tells of it."""
    if (end := text.find("</think>")) >= 0:
        return end + len("</think>")
    return len(text) if compiled(r"\s*+<think>").match(text) else 0


def _token(name: str) -> str:
    return rf"<\|{name}\|>"


def _deepseek(name: str) -> str:
    return f"<\uff5ctool {name}\uff5c>".replace(" ", "\u2581")


_OBJECT = (
    r'(?=\[?\s*+\{\s*+(?:"(?:type|id)":\s*+"[^"]*+",\s*+)*+'
    r'(?:"name"\s*+:\s*+"[^"]*+"\s*+,\s*+)?"(?:arguments|parameters)")'
)
_LIST = r"(?=\[\s*+[\w.]++\(\s*+(?:\w++\s*+=|\)))"
_DSML = "\uff5cDSML\uff5c ?"
_DEEPSEEK_FRAME = _deepseek("calls (?:begin|end)")
_NO_MARKER = "(?!)"
_LINE = r"(?<![^\n])"
_HEADER = r"(?:<\|start\|>assistant)?"

SYNTAXES: dict[str, Syntax] = {
    syntax.name: syntax
    for syntax in (
        Syntax("hermes", "<tool_call>", objects, "</tool_call>"),
        Syntax(
            "qwen3_coder",
            "<function=",
            elements(f"{NAME}>", r"<parameter=(?P<key>[^<>\n]++)>", "</parameter>", "\n"),
            "</function>",
            frame="</?(?:seed:)?tool_call>",
        ),
        Syntax(
            "glm45",
            "<tool_call>",
            elements(NAME, r"<arg_key>(?P<key>[^<>]++)</arg_key>\s*+<arg_value>", "</arg_value>"),
            "</tool_call>",
        ),
        Syntax(
            "minimax_m2",
            '<invoke name="',
            elements(f'{NAME}">', r'<parameter name="(?P<key>[^"<>]++)">', "</parameter>"),
            "</invoke>",
            frame="</?minimax:tool_call>",
        ),
        Syntax(
            "llama3_json",
            rf"{_token('python_tag')}|<function=",
            named(f"(?:<function=)?{NAME}>", otherwise=objects),
            "(?:</function>)?",
            bare=rf"(?!\[){_OBJECT}",
        ),
        Syntax("xlam", _NO_MARKER, objects, "(?:```)?", bare=rf"(?:```(?:json)?\s*+)?{_OBJECT}"),
        Syntax(
            "mistral",
            r"\[TOOL_CALLS\]",
            named(rf"{NAME}(?:\[CALL_ID\]\w*+)?(?:\[ARGS\])?", otherwise=objects),
            bare=_OBJECT,
        ),
        Syntax(
            "granite",
            rf"(?:{_token('tool_call')}|<tool_call>)(?=\s*+\[)",
            objects,
            r"(?!<\|/tool_call\|>)",  # That would be Phi-4's.
            bare=_OBJECT,
        ),
        Syntax(
            "phi4_mini_json",
            rf"{_token('tool_call')}|functools(?=\[\s*+\{{)",
            objects,
            f"(?:{_token('/tool_call')})?",
            bare=_OBJECT,
        ),
        Syntax("jamba", "<tool_calls>", objects, "</tool_calls>"),
        Syntax("nemotron_json", "<TOOLCALL>", objects, "</TOOLCALL>"),
        Syntax(
            "pythonic",
            _token("(?:python|tool_call)_start"),
            pythonic,
            frame=_token("(?:python|tool_call)_end"),
            bare=_LIST,
        ),
        Syntax(
            "kimi_k2",
            _token("tool_call_begin"),
            named(rf"(?:functions\.)?{NAME}:\d++\s*+{_token('tool_call_argument_begin')}"),
            _token("tool_call_end"),
            frame=_token("tool_calls_section_(?:begin|end)"),
        ),
        Syntax(
            "deepseek_v3",
            _deepseek("call begin"),
            named(rf"function{_deepseek('sep')}{NAME}\s*+```json"),
            rf"```\s*+{_deepseek('call end')}",
            frame=_DEEPSEEK_FRAME,
        ),
        Syntax(
            "deepseek_v31",
            _deepseek("call begin"),
            named(NAME + _deepseek("sep")),
            _deepseek("call end"),
            frame=_DEEPSEEK_FRAME,
        ),
        Syntax(
            "deepseek_v32",
            f"<{_DSML}invoke",
            elements(
                f'name="{NAME}">',
                f'<{_DSML}parameter name="(?P<key>[^"<>]++)" string="(?P<string>true|false)">',
                f"</{_DSML}parameter>",
            ),
            f"</{_DSML}invoke>",
            frame=f"</?{_DSML}(?:function_|tool_)?calls>",
        ),
        Syntax(
            "openai",
            rf"(?:{_HEADER}<\|channel\|>\w++|<\|start\|>assistant|{_LINE}) ?to=functions\.",
            named(rf"{NAME}(?:<\|channel\|>\w++)?\s*+(?:<\|constrain\|>)?[\w ]*+<\|message\|>"),
            f"(?:{_token('call')})?",
            # The analysis is reasoning, and not for the user.
            frame=rf"{_HEADER}<\|channel\|>(?:analysis<\|message\|>.*?(?:<\|end\|>|\Z)"
            rf"|\w++<\|message\|>)|{_token('(?:end|return)')}",
        ),
        Syntax("functiongemma", "<start_function_call>", braces("<escape>"), "<end_function_call>"),
        Syntax(
            "gemma4",
            r"<\|tool_call>",
            braces('<|"|>'),
            r"<tool_call\|>",
            frame=r"<\|channel>.*?(?:<channel\|>|\Z)|<\|tool_response>",
        ),
    )
}


def syntax_of(sample: str, name: str, arguments: Mapping[str, Any]) -> Syntax | None:
    """The syntax in which a chat template wrote a known call.

    The sample is the assistant's turn. It may be the whole conversation, if the syntax has markers.
    """
    types = {key: {"type": "string"} if isinstance(v, str) else {} for key, v in arguments.items()}
    tools = [Tool(name, "", {"properties": types})]

    def fits(syntax: Syntax, found: re.Match[str] | None) -> bool:
        try:
            calls = syntax._calls(Scanner(sample, found.end(), tools)) if found else []
        except Unreadable:
            return False
        return Call(name, dict(arguments)) in native.read(calls)

    for syntax in SYNTAXES.values():
        if any(fits(syntax, found) for found in compiled(syntax.marker).finditer(sample)):
            return syntax
    start = _after_reasoning(sample)
    return next((one for one in SYNTAXES.values() if fits(one, one._bare(sample, start))), None)


# What is left of a call of Mistral, Kimi or DeepSeek V3.1 when special tokens are stripped.
_STRIPPED_HEAD = rf"(?:functions\.)?{NAME}(?::\d++|\[ARGS\])?(?=\{{)"


def _stripped(scanner: Scanner) -> list[Call]:
    calls: list[Call] = []
    while not calls or not scanner.take(r"\Z"):
        calls += named(_STRIPPED_HEAD)(scanner)
    return calls


_ALL = (
    *SYNTAXES.values(),
    Syntax("", _NO_MARKER, _stripped, bare=f"(?={_STRIPPED_HEAD})"),
    Syntax(  # The same for gpt-oss.
        "",
        rf"(?:assistant|commentary|analysis|{_LINE}) ?to=functions\.",
        named(r"(?P<name>[\w.-]+?)(?:commentary)? *+(?:json)?(?=\{)"),
    ),
)
_END_OF_TURN = r"(?:<\|\w++\|>|</s>)?"
_SIGNS = ("[TOOL_CALLS]", "functools[", "to=functions.")
"""With `<`, what every marker holds. Looking for these first keeps prose cheap."""


def left_in_text(text: str, tools: Sequence[Tool]) -> Finding:
    """Whether a reply with no calls holds one in its text, in any syntax.

    A whole call is one that a server with the right parser would have taken out. A broken one is
    the model's fault. Without a marker, only a reply that is nothing but calls of `tools` counts.
    """
    if not tools:
        return None
    answer = text[_after_reasoning(text) :].strip()
    marked = any(sign in answer for sign in _SIGNS) or bool(compiled(r"<[^\s\d=]").search(answer))
    if not marked and not answer.endswith(("}", "]", "```")):
        return None
    findings = {_finding(syntax, answer, tools, marked) for syntax in _ALL}
    return "whole" if "whole" in findings else "broken" if "broken" in findings else None


def _finding(syntax: Syntax, text: str, tools: Sequence[Tool], marked: bool) -> Finding:
    marker = syntax._next(text, 0) if marked else None
    if not marker and not syntax._bare(text, 0):
        return None
    try:
        rest, calls = syntax.read(text, tools)
    except TooLarge:
        return None
    except Unreadable:
        # A marker in backticks is being talked about.
        return "broken" if marker and not text.endswith("`", 0, marker.start()) else None
    offered = {call.name for call in calls} <= {tool.name for tool in tools}
    if marker:
        # In GLM's syntax, any one word between the tags would be a call.
        fits = offered or syntax.name != "glm45" or "<arg_key>" in text
    else:
        fits = offered and bool(compiled(_END_OF_TURN).fullmatch(rest))
    return "whole" if calls and fits else None
