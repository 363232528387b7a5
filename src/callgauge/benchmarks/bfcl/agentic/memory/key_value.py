"""Memory as values under keys, with a search of the keys."""

import json
import math
import re
from collections import Counter
from typing import Any

from callgauge.benchmarks.bfcl.agentic.memory.backend import ARCHIVAL, CORE, Backend, Tier, tools_of
from callgauge.benchmarks.bfcl.toolbox import Methods
from callgauge.core.jsontext import Json

_KEY = re.compile(r"[a-z]++(_[a-z0-9]++)*+$")
_NOT_FOUND = {"error": "Key not found."}
_OPERATIONS = "add remove replace clear retrieve list_keys key_search"


class KeyValues(Backend):
    owner = "MemoryAPI_kv"

    def __init__(self, snapshot: Json | None) -> None:
        self._core, self._archival = (
            _Store(tier, dict(snapshot[tier.name] if snapshot else {})) for tier in (CORE, ARCHIVAL)
        )

    def methods(self) -> Methods:
        return {
            **tools_of(self._core, CORE.name, f"{_OPERATIONS} retrieve_all"),
            **tools_of(self._archival, ARCHIVAL.name, _OPERATIONS),
        }

    def content(self) -> str:
        if not self._core.values:
            return "There is no content in the core memory at this point."
        return json.dumps(self._core.values, indent=4)

    def snapshot(self) -> Json:
        return {CORE.name: self._core.values, ARCHIVAL.name: self._archival.values}


class _Store:
    def __init__(self, tier: Tier, values: dict[str, str]) -> None:
        self.values = values
        self._tier = tier
        self._is_core = tier is CORE

    def add(self, key: Any, value: Any) -> Json:
        key, value = str(key), str(value)
        if len(self.values) >= self._tier.entries:
            name = "Core" if self._is_core else "Long term"
            return {"error": f"{name} memory is full. Please clear some entries."}
        if len(value) > self._tier.characters:
            return self._too_long()
        if not _KEY.match(key):
            return {"error": "Key must be in snake_case format and cannot contain spaces."}
        if key in self.values:
            return {"error": "Key name must be unique."}
        self.values[key] = value
        return {"status": "Key-value pair added." if self._is_core else "Key added."}

    def replace(self, key: Any, value: Any) -> Json:
        key, value = str(key), str(value)
        if key not in self.values:
            return _NOT_FOUND
        if len(value) > self._tier.characters:
            return self._too_long()
        self.values[key] = value
        return {"status": "Key replaced."}

    def remove(self, key: Any) -> Json:
        if key not in self.values:
            return _NOT_FOUND
        del self.values[key]
        return {"status": "Key removed."}

    def clear(self) -> Json:
        self.values.clear()
        return {"status": f"{'Short' if self._is_core else 'Long'} term memory cleared."}

    def retrieve(self, key: Any) -> Json:
        return {"value": self.values[key]} if key in self.values else _NOT_FOUND

    def retrieve_all(self) -> Json:
        return self.values

    def list_keys(self) -> Json:
        return {"keys": list(self.values)}

    def key_search(self, query: Any, k: Any = 5) -> Json:
        scored = zip(bm25_plus(query, list(self.values)), self.values, strict=True)
        return {"ranked_results": sorted(scored, key=lambda pair: -pair[0])[:k]}

    def _too_long(self) -> Json:
        cure = f"Please shorten the entry to less than {self._tier.characters} characters."
        return {"error": f"Entry is too long. {cure}"}


def bm25_plus(query: str, keys: list[str]) -> list[float]:
    """Each key's score (Lv and Zhai, 2011). Without keys it divides by zero, as upstream does."""
    counts = [Counter(_words(key)) for key in keys]
    lengths = [count.total() for count in counts]
    average = sum(lengths) / len(keys)
    dampings = [1.5 * (0.25 + 0.75 * length / average) for length in lengths]
    holders = Counter(word for count in counts for word in count)
    scores = [0.0] * len(keys)
    for word in filter(holders.get, _words(query)):
        rarity = math.log((len(keys) + 1) / holders[word])
        for n, count in enumerate(counts):
            scores[n] += rarity * (1 + count[word] * 2.5 / (dampings[n] + count[word]))
    return scores


def _words(text: str) -> list[str]:
    return text.replace("_", " ").lower().split()
