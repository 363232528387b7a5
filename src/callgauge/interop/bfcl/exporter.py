"""Writing a run as the result folder that BFCL's official scorer reads."""

import json
import logging
import os
from collections import Counter
from pathlib import Path

from callgauge.core.episode import Episode
from callgauge.core.errors import InputError
from callgauge.core.run import REPLAYED
from callgauge.core.text import brief, count
from callgauge.interop.bfcl import results
from callgauge.runs.results import Run, load_run
from callgauge.store import RunReader

log = logging.getLogger(__name__)


def export_bfcl(
    run: Run | str | os.PathLike[str], folder: str | os.PathLike[str], *, model: str | None = None
) -> list[Path]:
    """Write a run's first trial of BFCL under `FOLDER/result/MODEL`, and give the files.

    The official scorer takes only the names in its registry, so `model` can name one. By default
    it is the run's model, with `-FC` added for native calls. No file is overwritten.
    """
    if model is not None and not model.strip("./\\ "):
        raise InputError(f"{brief(model)} cannot name a model's folder.")
    loaded = run if isinstance(run, Run) else load_run(run)
    usual = _model_name(loaded)
    files: dict[Path, list[str]] = {}
    left_out: Counter[str] = Counter()
    for episode in loaded.episodes():
        if reason := _obstacle(episode):
            left_out[reason] += 1
            continue
        name = model or (f"{usual.removesuffix('-FC')}-FC" if episode.mode == "fc" else usual)
        file = results.path_of(episode.suite, episode.is_scored)
        path = Path(folder, "result", name.replace("/", "_"), file)
        files.setdefault(path, []).append(json.dumps(results.write(episode)) + "\n")
    if not files:
        raise InputError(f"The run {loaded.name} has no scored episode of BFCL to export.")
    _write(files)
    for reason, number in left_out.items():
        log.warning("Left out %s: %s.", count(number, "episode"), reason)
    return sorted(files)


def _model_name(run: Run) -> str:
    name = RunReader(run.path).header().settings.models["agent"].name
    return run.name if name == REPLAYED else name.partition("/")[2]


def _obstacle(episode: Episode) -> str | None:
    if not episode.suite.startswith("bfcl/") or episode.suite == "bfcl/sql":
        return "the official scorer does not know the suite"
    if episode.trial:
        return "the format holds only one trial"
    if episode.fault:
        return "the official scorer would score an error as if it were an answer"
    return None


def _write(files: dict[Path, list[str]]) -> None:
    try:
        if taken := next(filter(Path.exists, files), None):
            raise InputError(f"{taken} exists. Remove it, or choose another folder.")
        for path, lines in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(lines), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
