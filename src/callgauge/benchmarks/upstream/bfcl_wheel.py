"""BFCL's makers' wheel, which holds its tasks and prompts. It is read, and never installed."""

import functools
import io
import zipfile
from typing import Any

import msgspec
from msgspec import Struct

from callgauge.sources import Source, Wheel, fetch, literals

SOURCE = Source(
    "ShishirPatil/gorilla/bfcl_eval-2026.3.23-py3-none-any.whl",
    "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a",
    Wheel("bfcl-eval==2026.3.23"),
)


def read(path: str) -> bytes:
    return _archive().read(f"bfcl_eval/{path}")


class _Id(Struct):
    id: str


def lines(path: str) -> dict[str, bytes]:
    """The lines of a file in `data/`, by their ids."""
    found = read(f"data/{path}").splitlines()
    return {msgspec.json.decode(line, type=_Id).id: line for line in found}


@functools.cache
def constants(module: str) -> dict[str, Any]:
    """The literal top-level assignments of a module in `constants/`, which is not run."""
    return literals.constants(read(f"constants/{module}.py"))


@functools.cache
def _archive() -> zipfile.ZipFile:
    # From memory: it is small, and no file stays open or can change after it was verified.
    return zipfile.ZipFile(io.BytesIO(fetch(SOURCE).read_bytes()))
