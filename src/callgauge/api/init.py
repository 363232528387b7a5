"""Starting a suite file."""

import os
from importlib.resources import files
from pathlib import Path

from callgauge.core.errors import InputError
from callgauge.store.output import write_text

SCHEMA_FILE = "callgauge-suite.schema.json"


def init(file: str | os.PathLike[str]) -> None:
    """Write an example suite, and the JSON Schema for editors beside it."""
    if (path := Path(file)).suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"The example is YAML, so its name must end in .yaml, unlike {path}.")
    if os.path.lexists(path):
        raise InputError(f"{path} exists. Choose another name.")
    folder = files("callgauge.usersuites")
    write_text(path.with_name(SCHEMA_FILE), [(folder / SCHEMA_FILE).read_text("utf-8")])
    write_text(path, [(folder / "starter.yaml").read_text("utf-8")])
