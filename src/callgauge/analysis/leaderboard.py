"""Many runs side by side. The fields of `Leaderboard` are the JSON output of `leaderboard`.

Scores are ranked only within a cohort: the runs that played the same tasks of the same suites
under the same fingerprints.
"""

from collections import ChainMap
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from callgauge.analysis.scores import Score, combined, weighted_mean
from callgauge.analysis.summary import Summary
from callgauge.core.run import Header
from callgauge.core.suite import Published
from callgauge.core.text import count

Kind = Literal["mean", "benchmark", "capability", "group", "suite"]

MEAN = "mean of suites"
_KINDS: tuple[Kind, ...] = ("mean", "benchmark", "capability", "group", "suite")
_CAPABILITIES = (
    *("single call", "selection", "parallel", "abstention", "missing tool", "missing parameter"),
    *("long context", "multi-turn", "agentic"),
)
"""The order of the usual ones. Any others follow."""


class Entrant(Struct, frozen=True):
    header: Header
    summary: Summary
    vendor: str | None = None
    open: bool | None = None


class Cell(Struct, kw_only=True):
    score: float
    low: float
    high: float
    strict: float | None
    rank: int | None = None
    """1, plus the runs of its cohort whose intervals lie wholly above. None for a partial score."""
    worst_rank: int | None = None
    """`rank`, plus the runs that it ties with: those whose intervals overlap its own."""
    cohort: int | None = None
    """A position in its column's `cohorts`."""
    sample: bool
    partial: bool
    """Whether some planned episodes do not count in it."""
    cost: float | None
    seconds: float | None
    front: tuple[str, ...] = ()
    """Of `cost` and `seconds`, those where no run of its cohort beats it on both that and score."""


class Column(Struct, frozen=True):
    name: str
    kind: Kind
    about: str
    cohorts: list[str]
    """What each one played, the largest first."""


class Row(Struct, frozen=True, kw_only=True):
    run: str
    model: str
    modes: tuple[str, ...]
    settings: dict[str, object]
    """The agent's sampling settings."""
    vendor: str | None
    open: bool | None
    created: str
    status: str
    warnings: tuple[str, ...] = ()
    caveats: list[str]
    scores: dict[str, Cell]


class Leaderboard(Struct, frozen=True):
    ranked_by: str
    columns: list[Column]
    rows: list[Row]
    """By cohort and score in the column `ranked_by`."""
    published: list[Published]
    """Measured by others, and never ranked."""

    def ordered_by(self, column: str) -> "Leaderboard":
        def place(row: Row) -> tuple[int, int, float, str]:
            if not (cell := row.scores.get(column)):
                return (2, 0, 0, row.run)
            return (cell.partial, cell.cohort or 0, -cell.score, row.run)

        return Leaderboard(column, self.columns, sorted(self.rows, key=place), self.published)


class _Figure(Struct, frozen=True):
    """One run's score in one column."""

    column: str
    kind: Kind
    about: str
    score: Score
    suites: Sequence[str]
    part: str = ""
    """If it is for only some of their tasks: a hash of those."""


def build(entrants: Sequence[Entrant], published: Sequence[Published] = ()) -> Leaderboard:
    rows = [_row(entrant) for entrant in entrants]
    owners = {_owner(plan.name) for one in entrants for plan in one.header.suites}
    found: dict[str, list[tuple[Entrant, _Figure, Cell]]] = {}
    for entrant, row in zip(entrants, rows, strict=True):
        for figure in _figures(entrant, by_benchmark=len(owners) > 1):
            if cell := _cell(figure, entrant):
                row.scores[figure.column] = cell
                found.setdefault(figure.column, []).append((entrant, figure, cell))
    columns = sorted(map(_column, found.values()), key=_column_order)
    # An official overall score is the headline when it is all that the runs are about.
    whole = [name for name in owners if len(owners) == 1 and len(found.get(name, ())) == len(rows)]
    headline = whole[0] if whole else MEAN
    return Leaderboard(headline, columns, rows, list(published)).ordered_by(headline)


def _row(entrant: Entrant) -> Row:
    summary, agent = entrant.summary, entrant.header.settings.models["agent"]
    closed = [f"Closed with --errors {summary.closed_with}."] if summary.closed_with else []
    if summary.against and summary.against.episodes_saved:
        closed.append(f"Stopped early against {summary.against.baseline}, so it is a sample.")
    return Row(
        run=summary.run,
        model=agent.alias or agent.name,
        modes=summary.modes,
        settings=agent.sampling,
        vendor=entrant.vendor,
        open=entrant.open,
        created=summary.created,
        status=summary.status,
        warnings=summary.warnings,
        caveats=[*summary.caveats, *closed],
        scores={},
    )


def _owner(suite: str) -> str:
    return suite.partition("/")[0]


def _figures(entrant: Entrant, by_benchmark: bool) -> Iterator[_Figure]:
    header, scores = entrant.header, entrant.summary.scores

    def mean(column: str, kind: Kind, which: str, suites: list[str]) -> _Figure:
        about = f"Mean of {which} that a run played; not an official figure"
        return _Figure(column, kind, about, combined([(1, scores[s]) for s in suites]), suites)

    plans = [plan for plan in header.suites if plan.tasks]
    names = [plan.name for plan in plans]
    yield mean(MEAN, "mean", "all suites", names)
    for group in header.groups:
        kind: Kind = "group" if "/" in group.name else "benchmark"
        yield _Figure(group.name, kind, group.about, scores[group.name], list(group.weights))
    for owner in dict.fromkeys(map(_owner, names)) if by_benchmark else ():
        if owner not in scores or scores[owner].score is None:
            own = [name for name in names if _owner(name) == owner]
            yield mean(f"{owner} (mean)", "benchmark", f"the suites of {owner}", own)
    for capability in {plan.capability for plan in plans} - {"", *scores}:
        testing = [plan.name for plan in plans if plan.capability == capability]
        yield mean(capability, "capability", f"the {capability} suites", testing)
    for name in names:
        yield _Figure(name, "suite", "One suite", scores[name], [name])
    for name in (plan.name for plan in plans if plan.reports_tags):
        for tag, one in scores[name].by_tag.items():
            score = replace(scores[name], score=one.score, low=one.low, high=one.high)
            about = f"The tasks of {name} that have this tag"
            yield _Figure(f"{name}/{tag}", "group", about, score, [name], one.task_set)


def _cell(figure: _Figure, entrant: Entrant) -> Cell | None:
    score, header, summary = figure.score, entrant.header, entrant.summary
    if score.score is None or score.low is None or score.high is None:
        return None
    # Cost and time are those of the episodes as they were played, whatever their weight.
    spent = [(n, summary.per_episode[s]) for s in figure.suites if (n := summary.scores[s].scored)]
    spent = [] if figure.part else spent  # They are not known by tag.
    return Cell(
        score=score.score,
        low=score.low,
        high=score.high,
        strict=score.strict,
        sample=score.sample,
        partial=score.scored + (score.errors if header.errors == "zero" else 0) < score.planned,
        cost=weighted_mean((episodes, each.cost) for episodes, each in spent),
        seconds=weighted_mean((episodes, each.seconds) for episodes, each in spent),
    )


def _column(entries: list[tuple[Entrant, _Figure, Cell]]) -> Column:
    """Also ranks its cells."""
    cohorts: dict[Hashable, list[tuple[Entrant, _Figure, Cell]]] = {}
    for entry in entries:
        if not entry[2].partial:
            cohorts.setdefault(_likeness(*entry[:2]), []).append(entry)
    ordered = sorted(cohorts.values(), key=lambda c: (-len(c), -c[0][1].score.planned))
    for position, cohort in enumerate(ordered):
        _rank([cell for _, _, cell in cohort], position)
    usual = ChainMap(*(cohort[0][0].summary.fingerprints for cohort in ordered))
    described = [_describe(*cohort[0][:2], usual) for cohort in ordered]
    figure = entries[0][1]
    return Column(figure.column, figure.kind, figure.about, described)


def _likeness(entrant: Entrant, figure: _Figure) -> Hashable:
    summary = entrant.summary
    return figure.part, frozenset(
        (name, summary.scores[name].task_set, frozenset(summary.fingerprints[name].items()))
        for name in figure.suites
    )


def _describe(entrant: Entrant, figure: _Figure, usual: Mapping[str, dict[str, str]]) -> str:
    """`usual` has each suite's fingerprint in the first cohort that played it."""
    plans = [plan for plan in entrant.header.suites if plan.name in figure.suites]
    tasks = count(sum(plan.tasks for plan in plans), "task")
    where = plans[0].name if len(plans) == 1 else count(len(plans), "suite")
    text = f"A sample of {tasks} from {where}" if figure.score.sample else f"All {tasks} of {where}"
    text = f"The tagged part of {text[0].lower()}{text[1:]}" if figure.part else text
    others = {
        key for plan in plans for key, _ in plan.fingerprint.items() ^ usual[plan.name].items()
    }
    return f"{text}, with a different {', '.join(sorted(others))}" if others else text


def _rank(cells: list[Cell], cohort: int) -> None:
    for cell in cells:
        cell.cohort = cohort
        cell.rank = 1 + sum(other.low > cell.high for other in cells)
        cell.worst_rank = sum(other.high >= cell.low for other in cells)
    for axis in ("cost", "seconds"):
        known = [cell for cell in cells if getattr(cell, axis) is not None]
        best = (0.0, -1.0)
        for cell in sorted(known, key=lambda cell: (getattr(cell, axis), -cell.score)):
            if cell.score > best[1] or (getattr(cell, axis), cell.score) == best:
                best = (getattr(cell, axis), cell.score)
                cell.front += (axis,)


def _column_order(column: Column) -> tuple[int, int, str]:
    usual = (*_CAPABILITIES, column.name).index(column.name)
    return _KINDS.index(column.kind), usual, column.name
