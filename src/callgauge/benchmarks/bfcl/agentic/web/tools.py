"""The agent's two web tools. What the web gave is in the journal, so a rescore needs no network."""

from typing import Any

from callgauge.benchmarks.bfcl.toolbox import Methods
from callgauge.core.journal import Journal
from callgauge.core.jsontext import Json

_OFFLINE = "The web is not reached when replies are replayed."
_NO_RESULTS = "Failed to retrieve the search results from server. Please try again later."


class Web:
    owner = "WebSearchAPI"

    def __init__(self, backend: str | None, has_snippets: bool, journal: Journal) -> None:
        """Only a replay has no backend. Its replies do not depend on what the tools give."""
        self._backend = backend
        self._fields = ("title", "href", "body") if has_snippets else ("title", "href")
        self._journal = journal

    def methods(self) -> Methods:
        return {"search_engine_query": self.search, "fetch_url_content": self.fetch}

    async def search(self, keywords: Any, max_results: Any = 10, region: Any = "wt-wt") -> Any:
        async def ask() -> Json:
            if not self._backend:
                return {"error": _OFFLINE}
            from callgauge.benchmarks.bfcl.agentic.web import search

            hits = await search.find(self._backend, _text(keywords), _text(region or "wt-wt"))
            return {"hits": hits} if hits else {"error": _NO_RESULTS}

        found = await self._journal.once("search", Json, ask)
        if "hits" not in found:
            return found
        return [{name: hit[name] for name in self._fields} for hit in found["hits"][:max_results]]

    async def fetch(self, url: Any, mode: Any = "raw") -> Json:
        async def ask() -> Json:
            if not self._backend:
                return {"error": _OFFLINE}
            from callgauge.benchmarks.bfcl.agentic.web import pages

            try:
                return {"content": _text(await pages.read(_text(url), mode))}
            except pages.Unavailable as error:
                return {"error": _text(f"An error occurred while fetching {url}: {error}")}

        if not url.startswith(("http://", "https://")):
            raise ValueError(f"Invalid URL: {url}")
        return await self._journal.once("page", Json, ask)


def _text(value: Any) -> str:
    """Without half characters, which can be neither sent nor stored."""
    return str(value).encode(errors="replace").decode()
