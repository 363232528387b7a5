"""The viewer's questions about stored runs, which may still be growing."""

import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from callgauge.analysis.leaderboard import Entrant, build
from callgauge.api.compare import compare
from callgauge.api.leaderboard import entrant, published
from callgauge.core.errors import InputError
from callgauge.core.text import unknown
from callgauge.runs.naming import Named, labelled, paths_of
from callgauge.store import RunReader
from callgauge.store.browser import Filter, RunBrowser
from callgauge.store.config import load_config

Query = Mapping[str, str]
T = TypeVar("T")

PAGE = 50


class _Search(Filter, frozen=True):
    page: Annotated[int, Meta(ge=1)] = 1


class Viewer:
    """Answers for the runs that were named, or for whatever is in the runs folder just now."""

    def __init__(self, runs: Iterable[Named] = ()) -> None:
        self._named = paths_of(runs)
        for path in self._named:
            RunReader(path).header()
        self._config = load_config()
        self._known: dict[str, tuple[str, Entrant]] = {}
        self._lock = threading.Lock()

    def routes(self) -> dict[str, Callable[[Query], object]]:
        answers = (self.stamps, self.board, self.run, self.episodes, self.task, self.compare)
        return {answer.__name__: answer for answer in answers}

    def stamps(self, query: Query) -> object:
        """For each run, some text that changes when its file does."""
        return {name: _stamp(path) for name, path in labelled(self._named).items()}

    def board(self, query: Query) -> object:
        entrants, problems = [], []
        for name in labelled(self._named):
            try:
                entrants.append(self._entrant(name))
            except InputError as error:
                problems.append(str(error))
        counts = {one.summary.run: one.summary.episodes for one in entrants}
        return {
            "board": build(entrants, published(entrants)),
            "counts": counts,
            "problems": problems,
        }

    def run(self, query: Query) -> object:
        return self._entrant(query.get("run", "")).summary

    def episodes(self, query: Query) -> object:
        search = _parse(query, _Search)
        browser = RunBrowser(self._path(query.get("run", "")))
        total, episodes = browser.matching(search, (search.page - 1) * PAGE, PAGE)
        return {"total": total, "size": PAGE, "episodes": episodes}

    def task(self, query: Query) -> object:
        """Every trial of one task, with transcripts."""
        played = RunReader(self._path(query.get("run", ""))).transcribed(query.get("task", ""))
        return [episode for episode in played if episode.suite == query.get("suite")]

    def compare(self, query: Query) -> object:
        return compare(*(self._path(query.get(side, "")) for side in ("baseline", "candidate")))

    def _path(self, name: str) -> Path:
        """A name from the browser is only ever looked up, never taken for a path."""
        if name not in (paths := labelled(self._named)):
            raise unknown("run", name, paths)
        return paths[name]

    def _entrant(self, name: str) -> Entrant:
        path = self._path(name)
        with self._lock:
            stamp = _stamp(path)
            if name not in self._known or self._known[name][0] != stamp:
                self._known[name] = (stamp, entrant(name, path, self._config))
            return self._known[name][1]


def _parse(query: Query, shape: type[T]) -> T:
    try:
        return msgspec.convert(query, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"This link is not valid: {error}.") from None


def _stamp(path: Path) -> str:
    real, marks = path.resolve(), []
    for file in (real, real.with_name(f"{real.name}-wal")):
        try:
            stat = file.stat()
        except OSError:
            continue
        marks.append(f"{stat.st_size}@{stat.st_mtime_ns}" if stat.st_size else "")
    return "".join(marks)
