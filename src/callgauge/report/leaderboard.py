"""The leaderboard as text."""

import itertools
from collections.abc import Iterator, Sequence

from callgauge.analysis.leaderboard import Cell, Column, Leaderboard, Row
from callgauge.report.document import Line, Section, Table, seconds
from callgauge.report.terminal import dollars, percent
from callgauge.store.spreadsheet import csv_line

_SHOWN_PUBLISHED = 10
_COLUMNS_A_TABLE = 5


def sections(board: Leaderboard) -> Iterator[Section]:
    column = next((one for one in board.columns if one.name == board.ranked_by), None)
    scored = [row for row in board.rows if board.ranked_by in row.scores]
    yield [Line(f"Warning: {r.run}: {one}", "bold red") for r in board.rows for one in r.warnings]
    if column:
        yield [Line(f"Ranked by {column.name}", "bold"), Line(f"{column.about}.")]
        for cohort, rows in itertools.groupby(scored, lambda row: row.scores[column.name].cohort):
            title = "Partial, and so not ranked" if cohort is None else column.cohorts[cohort]
            yield [Line(title, "bold"), _ranking(list(rows), column.name)]
    yield list(_notes(board, scored))
    for kind in ("benchmark", "capability"):
        columns = [one for one in board.columns if one.kind == kind]
        for first in range(0, len(columns), _COLUMNS_A_TABLE):
            yield _breakdown(board.rows, columns[first : first + _COLUMNS_A_TABLE], kind)
    yield from _published(board)


def _ranking(rows: Sequence[Row], column: str) -> Table:
    cells = [row.scores[column] for row in rows]
    fields = {
        ">Rank": list(map(_places, cells)),
        "Run": [row.run for row in rows],
        "Model": [f"{row.model} ({', '.join(row.modes)})" for row in rows],
        "Vendor": [_origin(row) for row in rows],
        ">Score": [percent(cell.score) for cell in cells],
        ">95% interval": [f"{percent(cell.low)} - {percent(cell.high):>6}" for cell in cells],
        ">Cost of 1,000": [
            "-" if cell.cost is None else dollars(1000 * cell.cost) for cell in cells
        ],
        ">Time": [seconds(cell.seconds) for cell in cells],
    }
    known = {heading: values for heading, values in fields.items() if set(values) != {"-"}}
    return Table(list(known), list(zip(*known.values(), strict=True)))


def _places(cell: Cell) -> str:
    return (
        str(cell.rank or "-") if cell.rank == cell.worst_rank else f"{cell.rank}-{cell.worst_rank}"
    )


def _origin(row: Row) -> str:
    weights = None if row.open is None else "open" if row.open else "private"
    return ", ".join(filter(None, (row.vendor, weights))) or "-"


def _notes(board: Leaderboard, scored: Sequence[Row]) -> Iterator[Line]:
    cells = (row.scores[board.ranked_by] for row in scored)
    if any(cell.rank != cell.worst_rank for cell in cells):
        yield Line("A range of ranks is a tie: runs whose intervals overlap may be in any order.")
    if unscored := [row.run for row in board.rows if board.ranked_by not in row.scores]:
        yield Line(f"Without a score for {board.ranked_by}: {', '.join(unscored)}.")
    for caveat in dict.fromkeys(text for row in board.rows for text in row.caveats):
        runs = ", ".join(row.run for row in board.rows if caveat in row.caveats)
        yield Line(f"{runs}: {caveat}", "yellow")


def _breakdown(rows: Sequence[Row], columns: Sequence[Column], kind: str) -> Section:
    figures = [[_marked(row.scores.get(column.name)) for column in columns] for row in rows]
    headings = (f"By {kind}", *(f">{column.name}" for column in columns))
    listed = Table(headings, [(row.run, *own) for row, own in zip(rows, figures, strict=True)])
    meanings = {"*": "a sample", "!": "partial", "^": "other tasks or another fingerprint"}
    used = [f"{mark} {text}" for mark, text in meanings.items() if mark in str(figures)]
    return [listed, Line("; ".join(used), "dim")] if used else [listed]


def _marked(cell: Cell | None) -> str:
    if not cell:
        return "-"
    return "*" * cell.sample + "!" * cell.partial + "^" * bool(cell.cohort) + percent(cell.score)


def _published(board: Leaderboard) -> Iterator[Section]:
    """Only beside the official figure that they are for; the site has them all."""
    name = board.ranked_by
    quoted = [one for one in board.published if name in one.scores]
    quoted.sort(key=lambda one: -one.scores[name])
    rows = [(one.model, percent(one.scores[name]), one.source) for one in quoted[:_SHOWN_PUBLISHED]]
    if rows:
        title = f"Published by others, for context: the best {len(rows)} of {len(quoted)}"
        yield [Line(title, "bold"), Table(("Model", ">Score", "Source"), rows)]


def as_csv(board: Leaderboard) -> str:
    """A line for each score of each run."""
    of_run = ("run", "model", "vendor", "open", "created", "status")
    of_cell: tuple[str, ...] = (
        "score",
        "low",
        "high",
        "strict",
        "rank",
        "worst_rank",
        "cohort",
        "sample",
        "partial",
    )
    of_cell += ("cost", "seconds")
    lines = [csv_line((*of_run, "mode", "column", "kind", *of_cell))]
    for column, row in itertools.product(board.columns, board.rows):
        if cell := row.scores.get(column.name):
            where = (" ".join(row.modes), column.name, column.kind)
            figures = (getattr(cell, name) for name in of_cell)
            lines.append(csv_line((*(getattr(row, name) for name in of_run), *where, *figures)))
    return "".join(lines)
