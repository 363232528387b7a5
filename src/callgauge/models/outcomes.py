"""What an error from a server means: the model's own failure, or retry, skip the task, or stop."""

import math
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from msgspec import Struct

from callgauge.core.chat import Failure
from callgauge.core.jsontext import Json, dig

Outcome = Failure | Literal["retry", "error", "fatal"]

_OVERFLOW_CODES = ("context_length_exceeded", "exceed_context_size_error")
_OVERFLOW_PHRASES = (
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum number of tokens",
)
_FILTER_CODES = (
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "cyber_policy",
    "bio_policy",
    "misalignment_policy_violation",
)
_SPENT_CODES = ("insufficient_quota", "credit_balance_exhausted", "enforced_spend_limit_reached")
_SPENT_ENDINGS = ("_spend_limit_exceeded", "usage_limit_exceeded")


class Problem(Struct, frozen=True):
    """An error in any of the shapes that servers send."""

    status: int
    message: str
    detail: Json
    headers: Mapping[str, str]

    def has_code(self, codes: tuple[str, ...]) -> bool:
        return self.detail.get("code") in codes or self.detail.get("type") in codes

    def says(self, *phrases: str) -> bool:
        return any(phrase in self.message.lower() for phrase in phrases)

    def details(self) -> list[Any]:
        details = self.detail.get("details")
        return details if isinstance(details, list) else []


def find_problem(status: int, headers: Mapping[str, str], body: Any) -> Problem | None:
    """The error in a response, which a 200 can hold too. A body that is not JSON comes as text."""
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    error = dig(body, "error") or dig(body, "choices", 0, "error")
    is_flat = isinstance(dig(body, "message"), str) and not dig(body, "choices")
    if not error and not is_flat and 200 <= status < 300:
        return None
    error = error or body
    detail = error if isinstance(error, dict) else {}
    message = detail.get("message") or detail.get("detail") or error or ""
    return Problem(_real_status(status, body, detail), str(message), detail, headers)


def _real_status(status: int, body: Any, detail: Json) -> int:
    code = str(detail.get("code"))
    if "API_KEY_INVALID" in str(detail.get("details")):  # Gemini sends it as a 400.
        return 401
    if status < 300 and dig(body, "status") == "failed":  # Responses.
        return {"server_error": 500, "rate_limit_exceeded": 429}.get(code, 400)
    return int(code) if status < 300 and code.isdecimal() and len(code) == 3 else status


def classify(problem: Problem) -> Outcome:
    if failure := _model_failure(problem):
        return failure
    if is_spent(problem):
        return "fatal"
    if problem.status == 402 and "retry-after" in problem.headers:
        return "retry"  # OpenRouter's budget for the requests that are in flight.
    if problem.status in (401, 402, 403, 404, 405, 407) or 300 <= problem.status < 400:
        return "fatal"
    if (advice := problem.headers.get("x-should-retry")) in ("true", "false"):
        return "retry" if advice == "true" else "error"
    if problem.status in (408, 409, 429) or problem.status >= 500:
        return "retry"
    # An error inside a 200 without a status of its own is still a 200 without an answer.
    is_rejection = problem.status >= 400 or dig(problem.detail, "type") == "invalid_request_error"
    return "error" if is_rejection else "retry"


def _model_failure(problem: Problem) -> Failure | None:
    is_too_long = problem.status != 429 and problem.says(*_OVERFLOW_PHRASES)
    if is_too_long or problem.has_code(_OVERFLOW_CODES):
        return "context_overflow"
    is_flagged = problem.status == 403 and dig(problem.detail, "metadata", "flagged_input")
    if is_flagged or problem.has_code(_FILTER_CODES) or problem.says("content filtering"):
        return "content_filter"
    return "malformed_call" if problem.says("error parsing tool call") else None


def is_spent(problem: Problem) -> bool:
    """Whether waiting is useless. The word "quota" is no sign: Gemini has them by the minute."""
    if problem.has_code(_SPENT_CODES) or str(problem.detail.get("code")).endswith(_SPENT_ENDINGS):
        return True
    if dig(problem.detail, "details", "error_code") in _SPENT_CODES:
        return True
    is_daily = any("PerDay" in str(dig(one, "violations")) for one in problem.details())
    return problem.status == 429 and (is_daily or problem.says("limit: 0"))


def wait_hint(problem: Problem) -> float | None:
    """The first usable hint, in seconds. A negative, past or unreadable one is none."""
    return next((seconds for seconds in _hints(problem) if 0 <= seconds < math.inf), None)


def _hints(problem: Problem) -> Iterator[float]:
    yield _number(problem.headers.get("retry-after-ms")) / 1000
    yield _number(problem.headers.get("retry-after"))
    yield _seconds_until(problem.headers.get("retry-after", ""))
    for one in problem.details():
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
