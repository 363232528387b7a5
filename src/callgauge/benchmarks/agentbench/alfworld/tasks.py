"""The lists of games, and the games themselves."""

import functools
import json
from pathlib import Path

from msgspec import Struct

from callgauge.benchmarks.agentbench import upstream
from callgauge.core.suite import Task
from callgauge.sources import Source, fetch, github

PINS = upstream.pinned(Path(__file__).with_name("upstream.sha256"))
FC_TEST = PINS["fc/data/alfworld/new_std.json"]
PAPER_TEST = PINS["paper/data/alfworld/standard.json"]
DEV = PINS["paper/data/alfworld/dev.json"]

# ALFWorld's own download now has a newer grammar, whose commands differ. ExpeL keeps version 2.1.1
# in the history of its main branch, whose tip has deleted the games.
_REPOSITORY, _COMMIT = "LeapLabTHU/ExpeL", "609aa56355f7ebc538bae102c77ece0147341c8a"


class Game(Struct, frozen=True):
    family: str
    source: Source

    def file(self) -> Path:
        return fetch(self.source)


def load(listing: Source) -> list[Task[Game]]:
    families: dict[str, list[str]] = json.loads(upstream.read(listing))
    games = [Game(family, _source(path)) for family, paths in families.items() for path in paths]
    for game in games:
        game.file()
    return [
        Task(str(n), game, game.source.sha256[:16], cluster=str(n), tags=(game.family,))
        for n, game in enumerate(games)
    ]


def _source(path: str) -> Source:
    folder = "/".join(path.split("/")[-3:-1])
    return github(_REPOSITORY, _COMMIT, f"data/alfworld/{path}", _pins()[folder])


@functools.cache
def _pins() -> dict[str, str]:
    """The SHA-256 of each game, by its folder."""
    lines = Path(__file__).with_name("games.sha256").read_text("ascii").splitlines()
    return {folder: sha256 for sha256, folder in map(str.split, lines)}
