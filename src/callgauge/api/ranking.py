"""The leaderboard of some stored runs."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from callgauge.analysis.leaderboard import Entrant, Leaderboard, build
from callgauge.api.choosing import Named, labelled, paths_of
from callgauge.api.results import quick_summary
from callgauge.benchmarks import all_benchmarks
from callgauge.core.errors import InputError
from callgauge.core.suite import Published
from callgauge.core.text import unknown
from callgauge.store import RunReader
from callgauge.store.config import Config, ModelEntry, load_config

log = logging.getLogger(__name__)


def leaderboard(runs: Named | Iterable[Named] = (), *, by: str | None = None) -> Leaderboard:
    """Rank some runs, or all in the runs folder, where an unreadable file gets a logged warning.

    `by` names the column that orders the rows: a benchmark, a capability, a group or a suite.
    """
    named, config, entrants = paths_of(runs), load_config(), []
    for name, path in labelled(named).items():
        try:
            entrants.append(entrant(name, path, config))
        except InputError as error:
            if named:
                raise
            log.warning("%s", error)
    board = build(entrants, published(entrants))
    if by is None:
        return board
    if by not in (columns := [column.name for column in board.columns]):
        raise unknown("column", by, columns, "Only those where some run has a score count.")
    return board.ordered_by(by)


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
