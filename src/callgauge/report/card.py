"""The table for a model card, as text."""

from collections.abc import Iterator

from callgauge.analysis.card import Card, CardRow
from callgauge.report.document import Line, Section, Table
from callgauge.report.terminal import percent, safe
from callgauge.store.spreadsheet import csv_line


def sections(card: Card) -> Iterator[Section]:
    models = [f"{row.model} ({', '.join(row.modes)})" for row in card.rows]
    names = {"Model": models}
    if len(set(models)) < len(models):
        names["Run"] = [row.run for row in card.rows]
    rows = [
        (*own, *(_figure(card, row, column) for column in card.columns))
        for row, *own in zip(card.rows, *names.values(), strict=True)
    ]
    yield [Table((*names, *(f">{column}" for column in card.columns)), rows)]
    yield [Line(text, "yellow") for text in differences(card)]


def _figure(card: Card, row: CardRow, column: str) -> str:
    if (score := row.scores.get(column)) is None:
        return "n/a"
    return f"{score:.2f}" if column in card.scaled else percent(score)


def as_csv(card: Card) -> str:
    rows = (
        (row.run, row.model, " ".join(row.modes), *map(row.scores.get, card.columns))
        for row in card.rows
    )
    return "".join(map(csv_line, [("run", "model", "mode", *card.columns), *rows]))


def differences(card: Card) -> Iterator[str]:
    for column, keys in card.differences.items():
        yield safe(f"The figures for {column} were measured with a different {', '.join(keys)}.")


def omissions(card: Card) -> Iterator[str]:
    for row in card.rows:
        for why in dict.fromkeys(row.withheld.values()):
            columns = ", ".join(name for name, reason in row.withheld.items() if reason == why)
            yield safe(f"{row.run} has no official figure for {columns}. {why}")
