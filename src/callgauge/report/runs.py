"""Several runs, a line each."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import RenderableType

from callgauge.analysis.summary import Summary
from callgauge.report.terminal import percent, plain, table


def render(summaries: Sequence[Summary]) -> Iterator[RenderableType]:
    for summary in summaries:
        yield from (plain(f"Warning: {summary.run}: {one}", "bold red") for one in summary.warnings)
    listed = table("Run", "Model", "Suites", ">Score", ">Scored", ">Started")
    for summary in summaries:
        asked, counts = summary.settings.suites, summary.episodes
        # Unrelated suites have no score in common.
        score = summary.scores.get(asked[0]) if len(asked) == 1 else None
        is_complete = summary.status == "complete"
        listed.add_row(
            plain(summary.run),
            plain(summary.model),
            plain(_suites(summary)),
            percent(score.score if score else None),
            plain(f"{counts.scored:,}/{counts.planned:,}", "" if is_complete else "red"),
            datetime.fromisoformat(summary.created).astimezone().strftime("%Y-%m-%d %H:%M"),
        )
    yield listed


def _suites(summary: Summary) -> str:
    first, *others = summary.settings.suites
    is_sample = any(score.sample for score in summary.scores.values())
    return first + (f" +{len(others)}" if others else "") + (" (sample)" if is_sample else "")
