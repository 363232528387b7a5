"""Memory as one text, which the agent keeps summarising."""

from typing import Any

from callgauge.benchmarks.bfcl.agentic.memory.backend import Backend, tools_of
from callgauge.benchmarks.bfcl.toolbox import Methods
from callgauge.core.jsontext import Json

MAX_CHARACTERS = 10_000
MAX_AFTER_REPLACING = 1_000_000
"""Upstream limits only the new text, so that two replacements could fill the machine's memory."""


class Summary(Backend):
    owner = "MemoryAPI_rec_sum"
    prompt = "MEMORY_BACKEND_INSTRUCTION_UNIFIED"

    def __init__(self, snapshot: Json | None) -> None:
        self._text: str = snapshot["memory"] if snapshot else ""

    def methods(self) -> Methods:
        return tools_of(self, "memory", "append update replace clear retrieve")

    def content(self) -> str:
        return self._text or "There is no content in the memory at this point."

    def snapshot(self) -> Json:
        return {"memory": self._text}

    def append(self, text: Any) -> Json:
        if len(longer := self._text + str(text)) > MAX_CHARACTERS:
            return _too_long("appending")
        self._text = longer
        return {"status": "Memory appended."}

    def update(self, text: Any) -> Json:
        if len(text := str(text)) > MAX_CHARACTERS:
            return _too_long("updating")
        self._text = text
        return {"status": "Memory updated."}

    def replace(self, old_text: Any, new_text: Any) -> Json:
        old, new = str(old_text), str(new_text)
        if not (times := self._text.count(old)):
            return {"error": f"Text '{old}' not found in memory."}
        length = len(self._text) + times * (len(new) - len(old))
        if len(new) > MAX_CHARACTERS or length > MAX_AFTER_REPLACING:
            return _too_long("replacing")
        self._text = self._text.replace(old, new)
        return {"status": "Memory updated."}

    def clear(self) -> Json:
        self._text = ""
        return {"status": "Short term memory cleared."}

    def retrieve(self) -> Json:
        return {"memory_content": self._text} if self._text else {"error": "Memory is empty."}


def _too_long(after: str) -> Json:
    cure = f"Please shorten the entry to less than {MAX_CHARACTERS} characters."
    return {"error": f"Entry will be too long after {after}. {cure}"}
