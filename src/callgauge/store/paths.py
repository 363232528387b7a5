"""Where run files are."""

import itertools
import os
import re
import time
from collections.abc import Collection
from pathlib import Path

from callgauge.core.errors import InputError
from callgauge.core.text import brief, unknown

SUFFIX = ".sqlite"


def runs_folder() -> Path:
    return Path(os.environ.get("CALLGAUGE_RUNS") or "runs").expanduser()


def run_path(run: str | os.PathLike[str]) -> Path:
    """The file of a run, which is given by its name or its path."""
    text = os.fspath(run)
    path = Path(text).expanduser()
    if not path.name.strip(". ") or not text.isprintable() or len(os.fsencode(path.name)) > 200:
        raise InputError(f"{brief(text)} cannot name a run. Use a short name such as `baseline`.")
    if text.endswith(SUFFIX):
        return path
    if path.name == text:
        return runs_folder() / f"{text}{SUFFIX}"
    return path if path.is_file() else path.with_name(path.name + SUFFIX)


def find_run(run: str | os.PathLike[str]) -> Path:
    for path in (run_path(run), Path(run), runs_folder() / run):
        if path.is_file():
            return path
    hint = f"There is no file {run_path(run)}; `callgauge runs` lists those in CALLGAUGE_RUNS."
    raise unknown("run", os.fspath(run), (path.stem for path in all_runs()), hint)


def all_runs() -> list[Path]:
    return sorted(runs_folder().glob(f"*{SUFFIX}"))


def new_run_name(model: str, taken: Collection[str] = ()) -> str:
    slug = re.sub(r"[^\w.]+", "-", model.rpartition("/")[2]).strip("-.")[:60]
    stem = f"{slug}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken and not run_path(name).exists())
