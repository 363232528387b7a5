"""Reports that are written once, and shown in the terminal or as Markdown. All of it is text."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from rich.console import RenderableType

from callgauge.report.terminal import plain, safe, table

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#=]|^[-+](?!\d)")
# Where GitHub would make a link, an emoji or a mention, a word joiner goes between. It is
# invisible, and spoils a name that is copied, so it goes nowhere else.
_LINKING = re.compile(
    r"""(?<=@)(?<![a-z0-9]@)(?=\w)                  # a mention
    | (?<=@)(?=[\w.-]{0,253}\.[\w-]{0,63}[a-z])     # a mail address
    | (?<=\#)(?=\d)                                 # an issue
    | (?<=:)(?<![a-z0-9:]:)(?=[\w+-]+:)             # an emoji
    | (?<=:)(?=//) | (?<=www)(?=\.)                 # a URL
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_MODEL_NAME = re.compile(r"(?<!\S)([a-z][\w-]*/[\w./:@+-]+)(?!\S)", re.ASCII)


class Line(Struct, frozen=True):
    text: str
    style: str = ""
    """A terminal style. Markdown keeps only `bold`."""


class Table(Struct, frozen=True):
    headings: Sequence[str]
    """One that starts with `>` is that of a column of numbers."""
    rows: Sequence[Sequence[str]]


Section = Sequence[Line | Table]


def in_terminal(sections: Iterable[Section]) -> Iterator[RenderableType]:
    for position, section in enumerate(filter(None, sections)):
        if position:
            yield ""
        for part in section:
            yield plain(part.text, part.style) if isinstance(part, Line) else _drawn(part)


def _drawn(part: Table) -> RenderableType:
    drawn = table(*map(safe, part.headings))
    for column in drawn.columns:
        column.overflow = "fold"  # A figure that is cut short would be read as another.
    for row in part.rows:
        drawn.add_row(*map(plain, row))
    return drawn


def as_markdown(sections: Iterable[Section]) -> str:
    return "\n\n".join(_marked_up(part) for section in sections for part in section)


def _marked_up(part: Line | Table) -> str:
    if isinstance(part, Line):
        return f"**{escape(part.text)}**" if "bold" in part.style else escape(part.text)
    rows = [
        [escape(heading.removeprefix(">")) for heading in part.headings],
        ["--:" if heading.startswith(">") else "---" for heading in part.headings],
        *(map(escape, row) for row in part.rows),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def escape(text: str) -> str:
    # A name that looks like a link, such as `openai/@cf/meta/llama`, is set as code instead.
    pieces = _MODEL_NAME.split(" ".join(safe(text).split()))
    return "".join(
        f"`{piece}`" if position % 2 and _LINKING.search(piece) else _escaped(piece)
        for position, piece in enumerate(pieces)
    )


def _escaped(text: str) -> str:
    line = _LINKING.sub("\0", html.escape(text, quote=False))
    line = _MARKUP.sub(lambda m: "&#124;" if m[0] == "|" else f"\\{m[0]}", line)
    return line.replace("\0", "&#8288;")


def points(difference: float) -> str:
    """In percentage points. Rounding never hides on which side of zero it lies."""
    if not difference:
        return "0.0"
    return f"{100 * difference:+.1f}" if abs(difference) >= 0.0005 else f"{100 * difference:+.1g}"


def seconds(amount: float | None) -> str:
    return "-" if amount is None else f"{amount:.2f} s" if amount >= 0.1 else f"{amount:.3f} s"
