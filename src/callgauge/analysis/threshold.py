"""A gate on a run's own scores."""

from collections.abc import Iterator

from callgauge.analysis.summary import Summary


def shortfalls(summary: Summary, least: float) -> Iterator[tuple[str, float | None]]:
    """Each suite or group that was asked for and scores less than `least`, or has no score."""
    for asked in summary.settings.suites:
        for name in _judged(summary, asked):
            score = summary.scores[name].score
            if score is None or score < least - 1e-9:
                yield name, score


def _judged(summary: Summary, asked: str) -> list[str]:
    """A name without a score of its own, such as a file's, stands for its suites."""
    if asked in summary.scores:
        return [asked]
    suites = list(summary.fingerprints)
    return [name for name in suites if name.startswith(f"{asked}/")] or suites
