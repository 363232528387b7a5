"""Reading a whole data set that is one JSON array."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from callgauge.benchmarks.tsq import hub, tasks
from callgauge.benchmarks.tsq.tasks import Loaded, Problem
from callgauge.core import jsontext
from callgauge.core.errors import InputError
from callgauge.core.jsontext import Json


def load(repository: str, name: str, read: Callable[[Json], Problem], data: str | None) -> Loaded:
    """A task's id is its row's position."""
    file = Path(data) if data and Path(data).is_file() else hub.files(repository, name, data)[0]
    try:
        text = file.read_bytes().removeprefix(b"\xef\xbb\xbf")
        rows = msgspec.json.decode(text, type=list[msgspec.Raw])
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{file} cannot be read as a JSON array like {name}: {error}") from error
    named = ((str(position), row) for position, row in enumerate(rows))
    return tasks.load(named, lambda row: read(jsontext.decode(bytes(row))))
