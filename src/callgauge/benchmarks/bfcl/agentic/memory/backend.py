"""What the memories have in common. The model reads their results, so the words are upstream's."""

from abc import ABC, abstractmethod

from msgspec import Struct

from callgauge.benchmarks.bfcl.toolbox import Methods
from callgauge.core.jsontext import Json


class Tier(Struct, frozen=True):
    """Core memory is small and shown in the prompt. Archival memory must be searched."""

    name: str
    entries: int
    characters: int
    """Of one entry."""


CORE = Tier("core_memory", 7, 300)
ARCHIVAL = Tier("archival_memory", 50, 2_000)


class Backend(ABC):
    """Made from an earlier one's snapshot, which it leaves as it is, or from None."""

    owner: str
    """Upstream's name for the class."""
    prompt = "MEMORY_BACKEND_INSTRUCTION_CORE_ARCHIVAL"
    """The name of the official instruction."""

    @abstractmethod
    def methods(self) -> Methods:
        """The tools, by name."""

    @abstractmethod
    def content(self) -> str:
        """What the system prompt shows of the memory."""

    @abstractmethod
    def snapshot(self) -> Json:
        """In the form of upstream's snapshot files."""


def tools_of(store: object, prefix: str, operations: str) -> Methods:
    return {f"{prefix}_{name}": getattr(store, name) for name in operations.split()}
