"""Writing YAML that a suite file's reader gives back exactly."""

from typing import Any

import yaml

from callgauge.usersuites.reader.scalars import is_open_to_doubt


class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """It also quotes the texts that only a suite file could take for a number, such as `1e3`."""


def _text(dumper: Any, text: str) -> Any:
    style = "'" if is_open_to_doubt(text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


Dumper.add_representer(str, _text)
