"""The table for a model card. The fields of `Card` are the JSON output of `leaderboard --column`.

A table that is pasted elsewhere loses its footnotes. So a figure that is not official is left out,
where the leaderboard would mark it.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from callgauge.analysis.leaderboard import Entrant
from callgauge.core.run import SuitePlan
from callgauge.core.text import some


class CardRow(Struct, frozen=True):
    run: str
    model: str
    modes: tuple[str, ...]
    scores: dict[str, float]
    """The official figures, by column."""
    withheld: dict[str, str]
    """For each other column: why it has none."""


class Card(Struct, frozen=True):
    columns: list[str]
    scaled: list[str]
    """The columns whose official figure is no share from 0 to 1."""
    differences: dict[str, list[str]]
    """For a column whose figures were not measured alike: the keys of the fingerprint that vary."""
    rows: list[CardRow]


def build(entrants: Sequence[Entrant], columns: Sequence[str]) -> Card:
    rows = [_row(entrant, columns) for entrant in entrants]
    scaled = {group.name for one in entrants for group in one.header.groups if group.scale}
    differences = {}
    for column in columns:
        shown = [one for one, row in zip(entrants, rows, strict=True) if column in row.scores]
        if keys := _varying([_plans(one, column) for one in shown]):
            differences[column] = keys
    return Card(list(columns), [one for one in columns if one in scaled], differences, rows)


def _row(entrant: Entrant, columns: Sequence[str]) -> CardRow:
    scores, withheld = {}, {}
    for column in columns:
        if objections := list(_objections(entrant, column)):
            withheld[column] = " ".join(objections)
        else:
            score = entrant.summary.scores[column]
            scores[column] = score.scaled[0] if score.scaled else score.score or 0.0
    plans = [plan for column in scores for plan in _plans(entrant, column)]
    modes = sorted({mode for plan in plans for mode in plan.modes}) or entrant.summary.modes
    agent = entrant.header.settings.models["agent"]
    return CardRow(entrant.summary.run, agent.alias or agent.name, tuple(modes), scores, withheld)


def _objections(entrant: Entrant, column: str) -> Iterator[str]:
    """Each reason why a run has no official figure in a column."""
    if not (score := entrant.summary.scores.get(column)):
        yield "The run has no such score."
        return
    plans = _plans(entrant, column)
    yield from entrant.summary.warnings
    if not score.official:
        yield "The benchmark has no formula for this group."
    if score.sample:
        yield "It is a sample."
    if score.scored < score.planned:
        yield f"Only {score.scored:,} of {score.planned:,} episodes have a score."
    elif score.score is None:
        yield f"These parts have no score: {some(score.missing or [column])}."
    if any(plan.modes[1:] for plan in plans):
        yield "A suite was played in both modes."
    yield from dict.fromkeys(caveat for plan in plans for caveat in plan.caveats)


def _plans(entrant: Entrant, column: str) -> list[SuitePlan]:
    groups = {group.name: group.weights for group in entrant.header.groups}
    return [plan for plan in entrant.header.suites if plan.name in groups.get(column, [column])]


def _varying(runs: Sequence[Sequence[SuitePlan]]) -> list[str]:
    facts = [
        {(plan.name, *item) for plan in plans for item in plan.fingerprint.items()}
        for plans in runs
    ]
    return sorted({key for own in facts for _, key, _ in own ^ facts[0]})
