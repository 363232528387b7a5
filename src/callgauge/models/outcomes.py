"""Finding the error in a response, and looking errors and finish reasons up in `meanings`."""

import functools
import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from msgspec import Struct

from callgauge.core import jsontext
from callgauge.core.jsontext import Json, dig
from callgauge.models.meanings import ERRORS, FINISHES, Ending, Error

RETRIED = ("busy", "unavailable", "transient", "unexplained")

_LONGEST_MESSAGE = 2000
_FINISHES = {word: row.means for row in FINISHES for word in row.words.split()}
_CODES = (("code",), ("type",), ("metadata", "error_type"), ("details", "error_code"))


class Problem(Struct, frozen=True):
    """An error in any of the shapes that servers send."""

    status: int
    message: str
    detail: Json
    headers: Mapping[str, str]
    codes: tuple[str, ...]


def find_problem(status: int, headers: Mapping[str, str], body: Any) -> Problem | None:
    """The error in a response, which a 200 can hold too. A body that is not JSON comes as text."""
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    error = dig(body, "error") or dig(body, "choices", 0, "error")
    is_flat = isinstance(dig(body, "message"), str) and not dig(body, "choices")
    if not error and not is_flat and 200 <= status < 300:
        return None
    error = error or body
    detail = next((one for one in (error, body) if isinstance(one, dict)), {})
    message, codes = _message(error), _codes(detail)
    if cause := _wrapped(detail):
        message, codes = f"{message}: {_message(cause)}", codes + _codes(cause)
        detail = detail | cause if isinstance(cause, dict) else detail
    status = _real_status(status, body, error)
    return Problem(status, message[:_LONGEST_MESSAGE], detail, headers, codes)


def _message(error: Any) -> str:
    said = dig(error, "message") or dig(error, "detail") or error or ""
    # Pydantic's complaints quote the request, in which any word may stand.
    if isinstance(found := dig(said, "detail") or said, list) and dig(found, 0, "msg"):
        return "; ".join(f"{dig(one, 'loc')}: {dig(one, 'msg')}" for one in found)
    return str(said)


def _codes(error: Any) -> tuple[str, ...]:
    return tuple(code for path in _CODES if isinstance(code := dig(error, *path), str))


def _wrapped(detail: Json) -> Any:
    """The error of the provider behind OpenRouter, which often comes as JSON in a string."""
    raw = dig(detail, "metadata", "raw")
    if isinstance(raw, str):
        with suppress(ValueError, RecursionError):
            raw = jsontext.decode(raw)
    return dig(raw, "error") or dig(raw, 0, "error") or raw


def _real_status(status: int, body: Any, error: Any) -> int:
    code = str(dig(error, "status_code") or dig(error, "code"))
    if "API_KEY_INVALID" in str(dig(error, "details")):  # Gemini sends it as a 400.
        return 401
    if status >= 300:
        return status
    if code.isdecimal() and len(code) == 3:
        return int(code)
    if dig(body, "status") == "failed":  # Responses.
        return {"server_error": 500, "rate_limit_exceeded": 429}.get(code, 400)
    return 200


def classify(problem: Problem) -> Error:
    """The first row that fits."""
    places = {
        "code": "\n".join(problem.codes),
        "says": " ".join(problem.message.split()),
        "holds": json.dumps(problem.detail),
        "header": "\n".join(map(": ".join, problem.headers.items())),
    }
    return next(row for row in ERRORS if problem.status in row.status and _fits(row, places))


def _fits(row: Error, places: Mapping[str, str]) -> bool:
    patterns = {
        "code": row.code and f"^({row.code})$",
        "says": row.says,
        "holds": row.holds,
        "header": row.header and f"^{row.header}",
    }
    found = [re.search(p, places[name], re.I | re.M) for name, p in patterns.items() if p]
    return any(found) or not found


@functools.lru_cache(maxsize=256)
def finish_means(reason: str) -> Ending | None:
    """Gateways wrap a vendor's word in their own, as in `function_call_filter: SAFETY`."""
    words = re.findall(r"\w+", reason.lower())
    return next((_FINISHES[word] for word in reversed(words) if word in _FINISHES), None)


def wait_hint(problem: Problem) -> float | None:
    """The first usable hint, in seconds. A negative, past or unreadable one is none."""
    return next((seconds for seconds in _hints(problem) if 0 <= seconds < math.inf), None)


def _hints(problem: Problem) -> Iterator[float]:
    yield _number(problem.headers.get("retry-after-ms")) / 1000
    yield _number(problem.headers.get("retry-after"))
    yield _seconds_until(problem.headers.get("retry-after", ""))
    details = problem.detail.get("details")
    for one in details if isinstance(details, list) else ():
        yield _number(str(dig(one, "retryDelay")).removesuffix("s"))


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return math.nan


def _seconds_until(date: str) -> float:
    try:
        return parsedate_to_datetime(date).timestamp() - time.time()
    except (ValueError, OverflowError):
        return math.nan
