"""Finding the files of a Hugging Face data set: in `--data`, in the mirror, or on the hub."""

import logging
from collections.abc import Callable
from pathlib import Path

from callgauge.benchmarks.tsq import tasks
from callgauge.benchmarks.tsq.tasks import Loaded, Problem
from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.core.jsontext import Json
from callgauge.core.text import shorten
from callgauge.sources import mirror_folder
from callgauge.system.text import read_records

log = logging.getLogger(__name__)


def load(repository: str, name: str, read: Callable[[Json], Problem], data: str | None) -> Loaded:
    """A data set that is one file of JSON records. A task's id is its row's position."""
    file = Path(data) if data and Path(data).is_file() else files(repository, name, data)[0]
    return tasks.load(((str(n), row) for n, (_, row) in enumerate(read_records(file))), read)


def files(repository: str, pattern: str, data: str | None) -> list[Path]:
    if data:
        if found := _matching(Path(data), pattern):
            return found
        raise InputError(f"{data} holds no {pattern}. Point --data at a copy of {repository}.")
    mirror = mirror_folder()
    if mirror and (found := _matching(mirror / repository, pattern)):
        return found
    if found := _matching(_download(repository, pattern), pattern):
        return found
    raise InputError(f"Cannot fetch {pattern} of {repository}. Name a copy of it with --data.")


def _matching(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if file.is_file())


def _download(repository: str, pattern: str) -> Path:
    cure = f"Name a copy of {repository} with --data."
    if missing := missing_extra("hub", "huggingface_hub"):
        raise InputError(f"Cannot fetch {repository}. {missing}\n{cure}")
    from huggingface_hub import snapshot_download

    log.info("Fetching %s of %s", pattern, repository)
    try:
        return Path(snapshot_download(repository, repo_type="dataset", allow_patterns=pattern))
    except Exception as error:  # Its own errors and its HTTP client's have no common base.
        cause = shorten(" ".join(str(error).split()))
        raise InputError(
            f"Cannot fetch {repository} from the hub: {cause} "
            f"A gated data set needs its terms accepted, and HF_TOKEN set. {cure}"
        ) from error
