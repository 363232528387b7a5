"""What the Java and JavaScript readers share: tree-sitter, and arguments as `name=value`."""

import time
from collections.abc import Callable, Collection, Iterator

from tree_sitter import Language, Node, Parser

from callgauge.calls.call import MAX_DEPTH, Call, TooLarge, Unreadable, check_length, too_deep
from callgauge.core.text import code

MAX_CHARACTERS = 20_000
MAX_CPU_SECONDS = 0.5
"""Valid text takes a hundredth of this. Recovering from errors in garbage can take minutes."""
_ALWAYS_QUICK = 1_000


def parse(text: str, grammar: Language, language: str) -> Node:
    """The syntax tree. A missing token, such as the final semicolon, is no error."""
    check_length(len(text), MAX_CHARACTERS)
    content = text.encode(errors="replace")
    if len(text) > _ALWAYS_QUICK and not _parses_in_time(content, grammar):
        raise TooLarge(f"it is too far from {language} to be parsed in time")
    root = Parser(grammar).parse(content).root_node
    if any(node.is_error for node in walk(root)):
        raise Unreadable(f"it is not valid {language}")
    return root


def _parses_in_time(content: bytes, grammar: Language) -> bool:
    """The parser has no time limit of its own, but it stops when its input does."""
    deadline = time.thread_time() + MAX_CPU_SECONDS
    Parser(grammar).parse(
        lambda offset, _: content[offset : offset + 64] if time.thread_time() < deadline else b""
    )
    return time.thread_time() < deadline


def walk(root: Node) -> Iterator[Node]:
    """Every node, parents before children and left before right."""
    stack = [(root, 0)]
    while stack:
        node, depth = stack.pop()
        if depth > MAX_DEPTH:
            raise too_deep()
        yield node
        stack.extend((child, depth + 1) for child in reversed(node.children))


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def arguments(
    node: Node, value_of: Callable[[Node], str], nameless: Collection[str]
) -> dict[str | None, str]:
    """The assignments in an argument list. Other arguments are dropped, unless `nameless`."""
    found: dict[str | None, str] = {}
    for child in node.children:
        if child.type == "assignment_expression":
            name, value = source(child.children[0]), value_of(child.children[2])
        elif child.type in nameless:
            name, value = None, source(child)
        else:
            continue
        if name in found:
            raise Unreadable(f"{code(name)} is given twice" if name else "arguments lack names")
        found[name] = value
    return found


def write(call: Call) -> str:
    """A call whose values are all text, in a form that both languages read back unchanged.

    Readers leave escapes unprocessed, so a value that holds both kinds of quote cannot be written.
    Without its semicolon, a short Java call is an error to tree-sitter, and only a long one passes.
    """
    pairs = (f"{name}={_quoted(text)}" for name, text in call.arguments.items())
    return f"{call.name}({', '.join(pairs)});"


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'
