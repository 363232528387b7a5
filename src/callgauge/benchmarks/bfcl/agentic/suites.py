"""The memory and web search categories as suites."""

from collections.abc import Sequence

from callgauge.benchmarks.bfcl.agentic import tasks
from callgauge.benchmarks.bfcl.agentic.tasks import Problem
from callgauge.benchmarks.bfcl.suite import BfclSuite
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.core.suite import Option, Script, Task
from callgauge.models import access

SERPAPI = "serpapi"
SERPAPI_KEY = "SERPAPI_API_KEY"

_EXTRAS = {
    "memory": ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"),
    "web": ("bs4", "html2text"),
}


class AgenticSuite(BfclSuite[Problem]):
    family: str
    capability = "agentic"
    floor = 0.0

    def __init__(self, variant: str, about: str) -> None:
        self.variant = variant
        self.name = f"bfcl/{self.family}_{variant}"
        self.about = about

    def tasks(self, mode: Mode) -> Sequence[Task[Problem]]:
        return tasks.load(self.family, f"{self.family}_{self.variant}")

    def gold(self, task: Task[Problem], mode: Mode) -> Script:
        """It knows the answers, and so uses no tool."""
        from callgauge.benchmarks.bfcl.agentic import checks

        answers = task.data.answers
        texts = [str({"answer": answer, "context": "It is in the key."}) for answer in answers]
        passing = [text for text in texts if not checks.official(text, answers)]
        return Script([Message("assistant", text) for text in passing[:1]])


class MemorySuite(AgenticSuite):
    family = "memory"
    size = 155

    def lacks(self) -> str | None:
        return _missing_extra("memory") if self.variant == "vector" else None

    def environment(self, task: Task[Problem], context: Context) -> Environment:
        from callgauge.benchmarks.bfcl.agentic.environment import Remembering
        from callgauge.benchmarks.bfcl.agentic.memory import key_value, summary, vector
        from callgauge.benchmarks.bfcl.agentic.memory.backend import Backend

        memory: Backend
        if self.variant == "vector":
            memory = vector.Vectors(context.inherited, context.journal, not self.lacks())
        elif self.variant == "kv":
            memory = key_value.KeyValues(context.inherited)
        else:
            memory = summary.Summary(context.inherited)
        return Remembering(task.data, memory, self.asking(context.mode))


def _check_search(backend: str) -> None:
    try:
        if backend != SERPAPI:
            access.check_url(backend)
    except InputError:
        raise InputError(
            "--search takes `serpapi`, or the http(s) address of a SearXNG server, such as "
            "http://localhost:8888. It is stored with the run, so it can hold no password or key."
        ) from None


class WebSearchSuite(AgenticSuite):
    family = "web_search"
    size = 100
    takes = (
        Option("search", "`serpapi`, or a SearXNG URL", check=_check_search, in_fingerprint=False),
    )

    @property
    def backend(self) -> str | None:
        return (backend := self.option("search")) and backend.rstrip("/")

    def lacks(self) -> str | None:
        if not self.backend:
            return f"It needs a search backend: --search {SERPAPI}, or --search with a SearXNG URL."
        if self.backend == SERPAPI and not access.variable(SERPAPI_KEY):
            return f"It needs a SerpAPI key: set {SERPAPI_KEY}."
        return _missing_extra("web")

    def caveats(self, mode: Mode) -> Sequence[str]:
        if self._is_official():
            return ()
        return ["It searched with SearXNG. Official scores use DuckDuckGo through SerpAPI."]

    def fingerprint(self) -> dict[str, str]:
        return super().fingerprint() | {"search": SERPAPI if self._is_official() else "searxng"}

    def environment(self, task: Task[Problem], context: Context) -> Environment:
        from callgauge.benchmarks.bfcl.agentic.environment import Agentic
        from callgauge.benchmarks.bfcl.agentic.web.tools import Web

        web = Web(self.backend, self.variant == "base", context.journal)
        return Agentic(task.data, web.owner, web.methods(), self.asking(context.mode))

    def _is_official(self) -> bool:
        return self.backend in (None, SERPAPI)


def _missing_extra(extra: str) -> str | None:
    return missing_extra(extra, *_EXTRAS[extra])


MEMORY = [
    MemorySuite("kv", "Recalling earlier conversations from a key-value store"),
    MemorySuite("vector", "Recalling earlier conversations from a vector store"),
    MemorySuite("rec_sum", "Recalling earlier conversations from a running summary"),
]
WEB_SEARCH = [
    WebSearchSuite("base", "Questions that take several web searches"),
    WebSearchSuite("no_snippet", "The same, with search results that have no snippets"),
]
