"""The replies and verdicts behind the official leaderboard, from its maintainer's archive."""

import logging
import re
import shutil
import urllib.error
from functools import partial
from pathlib import Path

from callgauge.benchmarks.bfcl import BENCHMARK
from callgauge.core.errors import InputError
from callgauge.core.text import unknown
from callgauge.interop.bfcl import handlers, results
from callgauge.sources import Download, cache_folder, cached, mirror_folder

log = logging.getLogger(__name__)

REPOSITORY = "HuanzhiMao/BFCL-Result"
COMMIT = "6830ed13035c0cfee9aa7a9a0ffed70f10b3dd50"
"""The only pin: there are too many files to list their hashes."""
DATE = "2025-12-16"
URL = f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}/{DATE}"

_CACHE = Path("bfcl-results", COMMIT[:16])


def folder_of(model: str) -> Path:
    """The model's result folder, with its scores in the usual place. It is fetched once."""
    name = model.strip().replace("/", "_")
    name = next((one for one in handlers.registry() if one.lower() == name.lower()), name)
    if not re.fullmatch(r"\w[\w.-]{0,199}", name, re.ASCII):
        raise _absent(name)
    if (mirror := mirror_folder()) and (
        copy := mirror / REPOSITORY / DATE / "result" / name
    ).is_dir():
        return copy
    folder = cache_folder() / _CACHE / "result" / name
    if not folder.exists():
        log.info("Fetching the published results of %s (needed once)", name)
    found = [file for file in _files() if _fetch(Path("result", name, file)).stat().st_size]
    if not found:
        shutil.rmtree(folder, ignore_errors=True)
        raise _absent(name)
    for file in found:
        if not file.stem.endswith("_prereq_result"):
            _fetch(Path("score", name, file.with_name(file.name.replace("_result.", "_score."))))
    return folder


def _files() -> list[Path]:
    suites = [suite.name for suite in BENCHMARK.suites if suite.name != "bfcl/sql"]
    chains = [results.path_of(suite, False) for suite in suites if suite.startswith("bfcl/memory")]
    return [*(results.path_of(suite, True) for suite in suites), *chains]


def _fetch(path: Path) -> Path:
    return cached(_CACHE / path, partial(_download, path))


def _download(path: Path, target: Path) -> None:
    try:
        Download(f"{URL}/{path.as_posix()}").save(target)
        with target.open("rb") as stream:
            if stream.read(1) not in (b"{", b""):
                raise OSError("what came is not JSON")
    except OSError as error:
        if not (isinstance(error, urllib.error.HTTPError) and error.code == 404):
            raise InputError(
                f"Cannot fetch {path.name}: {error}. Check the network, or set CALLGAUGE_MIRROR to "
                f"a folder that holds {REPOSITORY}/{DATE}/result/{path.parts[1]}."
            ) from error
        target.touch()  # Not every model has every category. An empty file remembers that.


def _absent(name: str) -> InputError:
    hint = (
        f"The models are the folders in https://github.com/{REPOSITORY}/tree/{COMMIT}/{DATE}/result"
    )
    return unknown("published model", name, handlers.registry().keys() - {name}, hint)
