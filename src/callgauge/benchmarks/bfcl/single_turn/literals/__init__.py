"""Java and JavaScript values arrive as source text. This turns them into Python values.

The rules are the official checker's, and only approximate the two languages. Text that does not
fit its type stays text.
"""

from typing import Any

from callgauge.benchmarks.bfcl.formats import Language
from callgauge.benchmarks.bfcl.single_turn.literals import java, javascript
from callgauge.core.jsontext import Json, dig

MAX_CHARACTERS = 2_000
"""A longer value stays text. The patterns take more than linear time, and no answer is near it."""


def read(text: str, schema: Json, language: Language) -> Any:
    if len(text) > MAX_CHARACTERS:
        return text
    rules = java if language == "Java" else javascript
    return rules.read(text, schema["type"], dig(schema, "items", "type"))


def write(value: Any, schema: Json, language: Language) -> str:
    rules = java if language == "Java" else javascript
    text: str = rules.write(value, schema["type"], dig(schema, "items", "type"))
    return text
