"""What becomes of each kind of response, over real HTTP."""

import email.utils
import json
import time

import pytest

from callgauge.core.errors import FatalRequestError, RequestError
from callgauge.core.run import Effort
from callgauge.models.http import MAX_RESPONSE_BYTES
from callgauge.models.transient import TransientError
from tests.support.models import ask
from tests.support.server import Answer, completion, error


def outcome(server, answer, **options):
    server.script(answer)
    try:
        return ask(server.url, **options).failure or "reply"
    except FatalRequestError:
        return "fatal"
    except RequestError as raised:
        return "retry" if isinstance(raised.__cause__, TransientError) else "error"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (completion("Hi") | {"error": None}, "reply"),
        (error(400, code="context_length_exceeded"), "context_overflow"),
        (error(500, type="exceed_context_size_error"), "context_overflow"),
        (
            Answer({"object": "error", "message": "Maximum context length is 9"}, 400),
            "context_overflow",
        ),
        (Answer([{"error": {"message": "The input is too long"}}], 400), "context_overflow"),
        (error(429, "Over the maximum number of tokens a minute"), "retry"),
        (error(400, code="content_policy_violation"), "content_filter"),
        (error(403, metadata={"flagged_input": "..."}), "content_filter"),
        (completion(None, finish="content_filter"), "content_filter"),
        (Answer({"error": "error parsing tool call: raw='{'"}, 500), "malformed_call"),
        (error(429, type="insufficient_quota"), "fatal"),
        (error(429, code="project_spend_limit_exceeded"), "fatal"),
        (error(429, "Quota exceeded, limit: 0"), "fatal"),
        (error(429, "You exceeded your current quota."), "retry"),
        (error(402, headers={"Retry-After": "1"}), "retry"),
        *((error(status), "fatal") for status in (401, 402, 403, 404)),
        (error(200, code=401), "fatal"),
        (error(400, details=[{"reason": "API_KEY_INVALID"}]), "fatal"),
        (error(429, details=[{"violations": [{"quotaId": "RequestsPerDay"}]}]), "fatal"),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), "fatal"),
        ({"status": "failed", "error": {"code": "server_error"}}, "retry"),
        ({"status": "failed", "error": {"code": "invalid_image"}}, "error"),
        (error(200, code="502"), "retry"),
        (error(200, code=400), "error"),
        (error(200), "retry"),
        (error(500, headers={"X-Should-Retry": "false"}), "error"),
        (error(400, headers={"X-Should-Retry": "true"}), "retry"),
        *((error(status), "retry") for status in (408, 409, 429, 500, 529)),
        (Answer("<h1>Bad gateway</h1>", 502), "retry"),
        (Answer("", 503), "retry"),
        (None, "retry"),
        (Answer("{", headers={"content-length": 9, "connection": "close"}), "retry"),
        *((body, "retry") for body in ("<html>", "", "null", [], {}, {"choices": None})),
        ({"choices": [{"message": None}]}, "retry"),
        (completion("Let me", finish="error"), "retry"),
        *((error(status, code=[1]), "error") for status in (400, 413, 422)),
        (Answer({"detail": [{"msg": "Field required"}]}, 422), "error"),
        (completion("x" * MAX_RESPONSE_BYTES), "too_large"),
        ('{"choices": ' + "[" * 99_999 + "]" * 99_999 + "}", "too_large"),
    ],
    ids=lambda value: str(value)[:70],
)
def test_outcome(server, answer, expected):
    assert outcome(server, answer) == expected
    assert len(server.seen) == 1


def test_a_redirect_is_not_followed(server):
    assert outcome(server, Answer("", 307, {"Location": f"{server.origin}/other"})) == "fatal"
    assert len(server.seen) == 1


def test_a_reply_that_never_comes_is_retried(server):
    server.answer = lambda seen: server.closing.wait() and None
    with pytest.raises(RequestError, match=r"No reply within 0.05 s.*2 attempts"):
        ask(server.url, effort=Effort(max_retries=1, timeout=0.05))


@pytest.mark.parametrize(
    ("headers", "details", "seconds"),
    [
        ({"retry-after-ms": "1500", "Retry-After": "2"}, [], 1.5),
        ({"retry-after-ms": "soon", "Retry-After": "0.5"}, [], 0.5),
        ({"Retry-After": "-1"}, [{}, {"retryDelay": "38s"}], 38),
        ({"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, [], None),
        ({"Retry-After": "nan"}, [], None),
        ({"Retry-After": "in 100 s"}, [], 100),
    ],
)
def test_the_first_usable_hint_is_taken(server, headers, details, seconds):
    if seconds == 100:
        headers = {"Retry-After": email.utils.formatdate(time.time() + 100, usegmt=True)}
        seconds = pytest.approx(100, abs=20)
    server.script(error(429, headers=headers, details=details))
    with pytest.raises(RequestError) as caught:
        ask(server.url)
    assert caught.value.__cause__.wait == seconds


def test_the_reference_replies_lead_to_their_stated_outcomes(server, shared):
    lines = (shared / "samples/provider-replies.jsonl").read_text().splitlines()
    samples = list(map(json.loads, lines))
    providers = {"openai-chat": "openai", "anthropic-messages": "anthropic"}
    found = {}
    for sample in samples:
        answer = Answer(sample["body"], sample["status"], sample["headers"])
        result = outcome(server, answer, name=f"{providers.get(sample['api'], sample['api'])}/m")
        found[sample["id"]] = result if result in ("reply", "retry", "error", "fatal") else "fail"
        assert found[sample["id"]] != "fail" or result in sample["means"]
    assert found == {sample["id"]: sample["outcome"] for sample in samples}
    assert len({sample["api"] for sample in samples}) == 4
