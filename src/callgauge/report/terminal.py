"""The pieces that every terminal report is made of."""

import math
import re

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Control characters could move the cursor or retitle the window; these others reorder the line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPED_WIDTH = 100


def console(stderr: bool = False) -> Console:
    screen = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not screen.is_terminal:
        screen.width = max(screen.width, _PIPED_WIDTH)
    return screen


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def plain(text: str, style: str = "") -> Text:
    return Text(safe(text), style)


def table(*columns: str) -> Table:
    """A heading that starts with `>` is that of a column of numbers."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        if column.startswith(">"):
            made.add_column(column[1:], justify="right", no_wrap=True)
        else:
            made.add_column(column, overflow="fold")
    return made


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    # Rounding must not make a run with one failure look perfect, nor one with a pass look empty.
    shown = share if share in (0, 1) else min(max(share, 0.001), 0.999)
    return f"{shown:.1%}"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return (
        f"${cost:,.2f}"
        if cost >= 0.1 or cost == 0
        else f"${cost:.{1 - math.floor(math.log10(cost))}f}"
    )
