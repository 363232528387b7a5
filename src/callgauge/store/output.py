"""Writing a file that the user asked for."""

import os
from collections.abc import Iterable
from pathlib import Path

from callgauge.core.errors import InputError

_DATABASE = b"SQLite format 3\0"


def write_text(path: Path, parts: Iterable[str]) -> None:
    """A file that is there stays whole until the new one is, and a run is never written over."""
    try:
        if path.exists() and not path.is_file():
            _write(path, parts)  # A pipe or a device, such as /dev/stdout.
        else:
            _replace(path.resolve(), parts)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(path: Path, parts: Iterable[str]) -> None:
    if path.exists():
        with path.open("rb") as present:
            if present.read(len(_DATABASE)) == _DATABASE:
                raise InputError(f"{path} is a run or another database. Choose another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        _write(draft, parts)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write(path: Path, parts: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        stream.writelines(parts)
