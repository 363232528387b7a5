"""An environment's texts: the official ones, read from pinned files, or else the project's own."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from callgauge.benchmarks.prompts import Origin
from callgauge.sources import Source, fetch

Texts = Mapping[str, Any]


class Prompts:
    def __init__(
        self, builtin: Path, sources: Sequence[Source], extract: Callable[..., Texts]
    ) -> None:
        """`extract` gets the bytes of each source, and gives what the TOML file `builtin` has.

        A key that it leaves out keeps its built-in text.
        """
        self._builtin, self.sources, self._extract = builtin, tuple(sources), extract
        self._loaded: dict[Origin, Texts] = {}

    def load(self, origin: Origin) -> Texts:
        if origin not in self._loaded:
            texts = tomllib.loads(self._builtin.read_text("utf-8"))
            if origin == "official":
                texts.update(self._extract(*(fetch(one).read_bytes() for one in self.sources)))
            self._loaded[origin] = texts
        return self._loaded[origin]
