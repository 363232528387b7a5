"""Memory as numbered texts, with a search by meaning."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from callgauge.benchmarks.bfcl.agentic.memory.backend import ARCHIVAL, CORE, Backend, Tier, tools_of
from callgauge.benchmarks.bfcl.toolbox import Methods
from callgauge.core.journal import Journal
from callgauge.core.jsontext import Json

Compare = Callable[[str, list[str]], Awaitable[list[float]]]

_OPERATIONS = "add remove update clear retrieve retrieve_all"


class Vectors(Backend):
    owner = "MemoryAPI_vector"

    def __init__(self, snapshot: Json | None, journal: Journal, can_embed: bool) -> None:
        self._journal = journal
        self._can_embed = can_embed
        self._stores = {
            tier.name: _Store(tier, snapshot[tier.name] if snapshot else {}, self._compare)
            for tier in (CORE, ARCHIVAL)
        }

    def methods(self) -> Methods:
        tables = [tools_of(store, name, _OPERATIONS) for name, store in self._stores.items()]
        return {name: method for table in tables for name, method in table.items()}

    def content(self) -> str:
        return json.dumps(self._stores[CORE.name].texts, indent=4)

    def snapshot(self) -> Json:
        return {
            name: {"next_id": store.next_id, "store": store.texts}
            for name, store in self._stores.items()
        }

    async def _compare(self, query: str, texts: list[str]) -> list[float]:
        async def embed() -> list[float]:
            if not self._can_embed:  # Only in a replay, whose replies do not depend on the result.
                raise LookupError("the embedding model is not installed")
            from callgauge.benchmarks.bfcl.agentic.memory import embedding

            return await asyncio.to_thread(embedding.similarities, query, texts)

        # The last digits differ between machines, and a rescore should not need the model.
        return await self._journal.once("similarity", list[float], embed)


class _Store:
    def __init__(self, tier: Tier, snapshot: Json, compare: Compare) -> None:
        self.texts = {int(number): text for number, text in snapshot.get("store", {}).items()}
        self.next_id: int = snapshot.get("next_id", 0)
        self._tier = tier
        self._compare = compare

    def add(self, text: Any) -> Json:
        if len(text) > self._tier.characters:
            return self._too_long()
        if len(self.texts) >= self._tier.entries:
            return {"error": f"Memory size exceeds maximum size of {self._tier.entries} entries."}
        self.texts[self.next_id] = _checked(text)
        self.next_id += 1
        return {"id": self.next_id - 1}

    def remove(self, vec_id: Any) -> Json:
        if vec_id not in self.texts:
            return _absent(vec_id)
        del self.texts[vec_id]
        return {"status": f"ID {vec_id} removed from store."}

    def update(self, vec_id: Any, new_text: Any) -> Json:
        if vec_id not in self.texts:
            return _absent(vec_id)
        if len(new_text) > self._tier.characters:
            return self._too_long()
        self.texts[vec_id] = _checked(new_text)
        return {"status": f"ID {vec_id} updated."}

    def clear(self) -> Json:
        self.texts, self.next_id = {}, 0
        return {"status": "Memory cleared."}

    def retrieve_all(self) -> Json:
        return {"result": [{"id": number, "text": text} for number, text in self.texts.items()]}

    async def retrieve(self, query: Any, top_k: Any = 5) -> Json:
        if not self.texts:
            return {"result": []}
        if (wanted := min(top_k, len(self.texts))) < 1:
            raise ValueError("top_k must be at least 1")
        scores = await self._compare(_checked(query), list(self.texts.values()))
        best = sorted(zip(scores, self.texts, strict=True), key=lambda pair: -pair[0])[:wanted]
        best.sort(reverse=True)  # Of two equal texts, upstream's index lists the later one first.
        found = [{"id": n, "similarity_score": score, "text": self.texts[n]} for score, n in best]
        return {"result": found}

    def _too_long(self) -> Json:
        limit = self._tier.characters
        return {"error": f"Entry length exceeds maximum length of {limit} characters."}


def _checked(text: Any) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected a string, got {type(text).__name__}")
    return text


def _absent(number: Any) -> Json:
    return {"error": f"ID {number} not present in store."}
