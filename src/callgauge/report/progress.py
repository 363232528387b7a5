"""A run's progress on standard error: one live line on a terminal, plain lines elsewhere."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from callgauge.core.text import count
from callgauge.engine.progress import Progress
from callgauge.report.terminal import console, duration, percent, plain, safe

_SECONDS_BETWEEN_LINES = 10.0


def describe(progress: Progress) -> str:
    parts = [f"{progress.scored:,}/{progress.planned:,} scored", f"score {percent(progress.score)}"]
    parts.append(count(progress.errors, "error"))
    if progress.seconds_left:
        parts.append(f"{duration(progress.seconds_left)} left")
    return ", ".join(parts)


@contextmanager
def display() -> Iterator[Callable[[Progress], None]]:
    with _live() if sys.stderr.isatty() else _lines() as show:
        yield show


@contextmanager
def _lines() -> Iterator[Callable[[Progress], None]]:
    due: dict[str, float] = {}

    def show(progress: Progress) -> None:
        is_last = progress.scored + progress.errors == progress.planned
        if time.monotonic() >= due.get(progress.run, 0) or (
            is_last and due[progress.run] < math.inf
        ):
            due[progress.run] = math.inf if is_last else time.monotonic() + _SECONDS_BETWEEN_LINES
            with suppress(OSError):  # A log that cannot be written is no reason to stop the run.
                print(f"{safe(progress.run)}: {describe(progress)}", file=sys.stderr, flush=True)

    yield show


@contextmanager
def _live() -> Iterator[Callable[[Progress], None]]:
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    latest: dict[str, Progress] = {}
    live = Live(
        console=console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    )

    def show(progress: Progress) -> None:
        latest[progress.run] = progress
        rows = Table.grid(padding=(0, 1))
        for one in latest.values():
            bar = ProgressBar(one.planned, one.scored + one.errors, width=16)
            rows.add_row(plain(one.run, "bold"), bar, describe(one))
        rows.columns[2].no_wrap = True
        rows.columns[0].overflow = "ellipsis"
        live.start()  # Not sooner: a download may have a bar of its own.
        live.update(rows, refresh=True)

    try:
        yield show
    finally:
        live.stop()
