"""What the simulated APIs share: their state, and the wording of their results."""

import functools
import tomllib
from pathlib import Path
from typing import Any, ClassVar

from callgauge.benchmarks.acebench.upstream import Language
from callgauge.core.jsontext import Json


class Api:
    """Each public method of a subclass is an operation.

    Arguments arrive as the model wrote them, of any type. As in the official classes, none is
    checked or converted, and an operation that cannot cope with one raises.
    """

    scored: ClassVar[tuple[str, ...]]
    """The parts of the state that the answers describe."""

    def __init__(self, language: Language, state: Json, device: Json) -> None:
        self.language = language
        self.state = state
        self.device = device
        """`wifi` and `logged_in`, which all of a phone's APIs share."""

    def say(self, outcome: str, /, **fields: Any) -> str:
        operation, _, name = outcome.partition(".")
        template: str = _results()[operation][name][self.language]
        return template.format(**fields)

    def done(self, operation: str, /, **fields: Any) -> Json:
        return {"status": True, "message": self.say(f"{operation}.ok", **fields)}

    def failed(self, outcome: str, /, **fields: Any) -> Json:
        return {"status": False, "message": self.say(outcome, **fields)}

    def found(self, operation: str, key: str, items: list[Any]) -> Json:
        return {"status": True, key: items} if items else self.failed(f"{operation}.none")


@functools.cache
def _results() -> Json:
    return tomllib.loads(Path(__file__).with_name("results.toml").read_text("utf-8"))
