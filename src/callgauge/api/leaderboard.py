"""The leaderboard of some stored runs, and their table for a model card."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from callgauge.analysis import card
from callgauge.analysis.leaderboard import Entrant, Leaderboard, build
from callgauge.benchmarks import all_benchmarks
from callgauge.core.errors import InputError
from callgauge.core.suite import Published
from callgauge.core.text import unknown
from callgauge.report import card as card_report
from callgauge.report.document import as_markdown
from callgauge.runs.naming import Named, labelled, paths_of
from callgauge.runs.results import quick_summary
from callgauge.store import RunReader
from callgauge.store.config import Config, ModelEntry, load_config

log = logging.getLogger(__name__)


def leaderboard(runs: Named | Iterable[Named] = (), *, by: str | None = None) -> Leaderboard:
    """Rank some runs, or all in the runs folder, where an unreadable file gets a logged warning.

    `by` names the column that orders the rows: a benchmark, a capability, a group or a suite.
    """
    entrants = _entrants(paths_of(runs))
    board = build(entrants, published(entrants))
    if by is None:
        return board
    if by not in (columns := [column.name for column in board.columns]):
        raise unknown("column", by, columns, "Only those where some run has a score count.")
    return board.ordered_by(by)


def model_card(
    runs: Named | Iterable[Named] = (),
    *,
    columns: str | Iterable[str],
    format: Literal["markdown", "csv"] = "markdown",
) -> str:
    """A table with a row for each run, and a column for each benchmark, group or suite asked for.

    It holds official figures only. A logged warning says why any other is left out.
    """
    if format not in ("markdown", "csv"):
        raise unknown("format", format, ("markdown", "csv"))
    table = official_figures(runs, columns)
    if format == "markdown":
        return f"{as_markdown(card_report.sections(table))}\n"
    for text in card_report.differences(table):
        log.warning("%s", text)
    return card_report.as_csv(table)


def official_figures(runs: Named | Iterable[Named], columns: str | Iterable[str]) -> card.Card:
    """Of the runs in the order given, or of all stored runs that played one of the columns."""
    asked = list(dict.fromkeys([columns] if isinstance(columns, str) else columns))
    if not asked:
        raise InputError("Name at least one benchmark, group or suite for the columns.")
    entrants = _entrants(named := paths_of(runs))
    played = {name: one.official for e in entrants for name, one in e.summary.scores.items()}
    for column in asked:
        if column not in played:
            official = [name for name, is_official in played.items() if is_official]
            hint = "Only the benchmarks, groups and suites that one of the runs played count."
            raise unknown("column", column, official, hint)
    table = card.build([e for e in entrants if named or e.summary.scores.keys() & asked], asked)
    for text in card_report.omissions(table):
        log.warning("%s", text)
    return table


def _entrants(named: list[Path]) -> list[Entrant]:
    config, entrants = load_config(), []
    for name, path in labelled(named).items():
        try:
            entrants.append(entrant(name, path, config))
        except InputError as error:
            if named:
                raise
            log.warning("%s", error)
    return entrants


def entrant(name: str, path: Path, config: Config) -> Entrant:
    header = RunReader(path).header()
    agent = header.settings.models["agent"]
    entry = _entry(config.models, agent.alias, agent.name)
    summary = replace(quick_summary(path, header), run=name)
    return Entrant(header.as_played(), summary, entry.vendor, entry.open)


def _entry(entries: Mapping[str, ModelEntry], alias: str | None, name: str) -> ModelEntry:
    naming = (entry for entry in entries.values() if entry.model == name)
    return entries.get(alias or name) or next(naming, ModelEntry())


def published(entrants: Iterable[Entrant]) -> list[Published]:
    """What others measured on the benchmarks that these runs played."""
    played = {plan.name.partition("/")[0] for one in entrants for plan in one.header.suites}
    return [row for one in all_benchmarks() if one.name in played for row in one.published]
