"""The contamination check, for a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import RenderableType
from rich.progress import Progress

from callgauge.analysis.perplexity import LEAST_TEXTS, Change, Fit
from callgauge.report.terminal import console, plain, table


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    screen = console(stderr=True)
    with Progress(console=screen, transient=True, disable=not screen.is_terminal) as bar:
        job = bar.add_task("Scoring texts", total=None)
        yield lambda done, total: bar.update(job, completed=done, total=total)


def render(text: str, non_live: Fit, live: Fit, change: Change) -> Iterator[RenderableType]:
    sets = table("Set", ">Texts", ">Tokens", ">Perplexity", ">Character NLL")
    for name, fit in (("non-live", non_live), ("live", live)):
        figures = (f"{fit.perplexity:.2f}", f"{fit.char_nll:.3f}")
        sets.add_row(name, f"{fit.texts:,}", f"{fit.tokens:,}", *figures)
    yield from (sets, "", plain(f"Scored: {text}."))
    summary = f"Character NLL, live minus non-live: {change.difference:+.3f}"
    if change.low is None or change.high is None:
        yield plain(f"{summary}. An interval takes {LEAST_TEXTS} texts of each set.")
        return
    yield plain(f"{summary} (95% interval {change.low:+.3f} to {change.high:+.3f}).")
    if change.low > 0:
        yield plain(
            "The older set is the easier one to predict. Training on it would do that, and so "
            "would its plainer wording: compare with a model that cannot have seen it."
        )
    else:
        yield plain("This shows no preference for the older set. The model may have seen both.")
