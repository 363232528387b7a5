"""Calls as a JSON list in the text: `[{"function": "area", "parameters": {"width": 2}}]`.

The odd rules are BFCL's, whose verdicts depend on them.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from callgauge.calls import native
from callgauge.calls.call import Call, Unreadable, check_length, too_deep
from callgauge.core.chat import ToolCall

_OPENING = re.compile(r"\[\s*+\{")
_CLOSING = re.compile(r"\}\s*+\]")


def read(text: str) -> list[Call]:
    """The first list of objects. It ends at the first `}]`, even if that is inside an argument."""
    check_length(len(text))
    opening = _OPENING.search(text)
    if not opening or not (closing := _CLOSING.search(text, opening.end())):
        raise Unreadable("it holds no JSON list of objects")
    try:
        items = json.loads(text[opening.start() : closing.end()])
        calls = [_call(item) for item in items if isinstance(item, dict)]
    except RecursionError:
        raise too_deep() from None
    except Unreadable:
        raise
    except ValueError:
        raise Unreadable("up to its first `}]`, the list is not valid JSON") from None
    return native.read(calls)


def write(calls: Iterable[Call]) -> str:
    items = [{"function": call.name, "parameters": call.arguments} for call in calls]
    return json.dumps(items, ensure_ascii=False)


def _call(item: dict[str, Any]) -> ToolCall:
    if not isinstance(item.get("function"), str) or "parameters" not in item:
        raise Unreadable("an object lacks `function` or `parameters`")
    return ToolCall(item["function"], json.dumps(item["parameters"], ensure_ascii=False))
