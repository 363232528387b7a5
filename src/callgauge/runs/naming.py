"""From the runs that a caller names to their files."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from callgauge.runs.results import Run
from callgauge.store import all_runs, find_run

Named = Run | str | os.PathLike[str]


def path_of(run: Named) -> Path:
    return run.path if isinstance(run, Run) else find_run(run)


def paths_of(runs: Named | Iterable[Named]) -> list[Path]:
    return [path_of(run) for run in ([runs] if isinstance(runs, Run | str | os.PathLike) else runs)]


def labelled(paths: list[Path]) -> dict[str, Path]:
    """Each file once, by its run's name, or by its path where two folders hold the same name.

    No paths stand for all in the runs folder.
    """
    distinct = {path.resolve(): path for path in paths or all_runs()}.values()
    names = Counter(path.stem for path in distinct)
    return {path.stem if names[path.stem] == 1 else str(path): path for path in distinct}
