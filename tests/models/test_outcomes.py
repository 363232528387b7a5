"""What becomes of each kind of response, over real HTTP."""

import email.utils
import json
import time

import pytest

from callgauge.core.chat import Request
from callgauge.core.errors import FatalRequestError, RequestError
from callgauge.core.run import RunLimits
from callgauge.models.http import MAX_RESPONSE_BYTES
from callgauge.models.outcomes import classify, find_problem
from callgauge.models.transient import TransientError
from tests.support.models import QUESTION, ask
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
        (
            Answer(
                {"error": "Expecting ','", "error_type": "Invalid function calling output"}, 400
            ),
            "malformed_call",
        ),
        (error(429, type="insufficient_quota"), "fatal"),
        (error(429, type="exceeded_current_quota_error"), "fatal"),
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


def meaning(status, message, **fields):
    return classify(find_problem(status, {}, {"error": {"message": message, **fields}})).means


WORDINGS = {
    "context_overflow": [
        (400, "This model's maximum context length is 4096 tokens. However, your prompt has 5000"),
        (400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
        (400, "The input (9000 tokens) is longer than the model's context length (8192 tokens)."),
        (400, "Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens)."),
        (400, "Input length 9120 exceeds the maximum allowed input length of 8192 tokens."),
        (400, "request (900 tokens) exceeds the available context size (512 tokens)"),
        (400, "the prompt is longer than the context length currently available to the model"),
        (400, "The input token count (1196265) exceeds the maximum number of tokens allowed"),
        (400, "This model's maximum prompt length is 131072 but the request contains 537812"),
        (400, "Please reduce the length of the messages or completion."),
        (400, "prompt token count of 9000 exceeds the limit of 8192"),
        (400, "Your request exceeded model token limit: 8192"),
        (400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context"),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193."),
        (400, "Prompt exceeds max length"),
        (400, "Input prompt (2716 tokens) is too long and exceeds limit of 2048"),
        (400, "max_tokens must be at least 1, got -160."),
    ],
    "full_or_overflow": [
        (500, "Context size has been exceeded."),
        (400, "Context size has been exceeded."),
        (500, "prompt is too long"),
        (500, "Out of memory even after retracting all other requests in the decode batch."),
    ],
    "malformed_call": [
        (500, "The model produced output that does not match the expected peg-gemma4 format"),
        (500, "Failed to parse input at pos 9: the input exceeds the context length"),
        (500, 'unexpected tokens remaining in message header: Some("to=functions.f")'),
        (400, "Unexpected token 12606 while expecting start token 200006"),
        (500, "XML syntax error on line 3: element <parameter> closed by </function>"),
        (500, "expected element type <function> but have <parameter>"),
        (500, "failed to parse JSON: invalid character"),
        (500, "tool 'f' not found"),
        (400, "error parsing tool call: raw='{'"),
        (400, 'BadRequestError: GroqException - {"error":{"code":"tool_use_failed"}}'),
        (400, "tool call validation failed: parameters for tool f did not match schema"),
        (500, "invalid character ']' after object key:value pair"),
        (500, "invalid character '}' looking for beginning of object key string"),
        (400, "Failed to generate tool_calls. Exception: Tool is not present in the tools list."),
        (422, "No valid tool call or response generated"),
        (422, "your request resulted in an invalid tool generation."),
    ],
    "content_filter": [
        (400, "Content Exists Risk"),
        (400, "<400> DataInspectionFailed: Input text data may contain inappropriate content."),
    ],
    "spent": [
        (400, "Your credit balance is too low to access the Anthropic API."),
        (400, "You have reached your specified workspace API usage limits."),
    ],
    "repetition": [(500, "prediction aborted, token repeat limit reached")],
    "busy": [
        (503, "server busy, please try again.  maximum pending requests exceeded"),
        (503, "The request queue is full."),
        (500, "The engine has reached its prefill token backlog limit."),
        (429, "Too many tokens: the input is too long for this minute"),
    ],
    "unavailable": [(503, "Loading model"), (503, "No replica has that context length")],
    "transient": [
        (500, "context deadline exceeded"),
        (500, "model runner has unexpectedly stopped"),
    ],
    "unexplained": [
        (500, "Internal Server Error"),
        (500, "Cannot allocate the context window"),
        (500, "invalid character '<' looking for beginning of value"),
        (500, "unexpected end of JSON input"),
    ],
    "rejected": [
        (400, "The context length setting must be a number"),
        (400, "failed to parse JSON of the request"),
        (400, "Invalid 'tools[0].function.description': string too long."),
        (413, "Request too large on tokens per minute (TPM): reduce the length of the messages"),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 35064"),
        (400, "max_tokens must be at least 1, got -1."),
    ],
    "fatal": [(404, "No model with that context window exceeds"), (401, "prompt is too long")],
}


@pytest.mark.parametrize("expected", WORDINGS)
def test_the_servers_own_wordings(expected):
    assert [one for one in WORDINGS[expected] if meaning(*one) != expected] == []


def test_openrouters_wrapping_is_taken_off(server):
    def wrapped(raw, **more):
        return error(400, "Provider returned error", code=400, metadata={"raw": raw, **more})

    too_long = json.dumps({"error": {"message": "prompt is too long: 9 tokens > 8"}})
    assert outcome(server, wrapped(too_long)) == "context_overflow"
    assert outcome(server, wrapped({"error": {"code": "tool_use_failed"}})) == "malformed_call"
    assert outcome(server, wrapped("No.", error_type="refusal")) == "content_filter"
    server.script(wrapped("Unsupported parameter: temperature"))
    with pytest.raises(RequestError, match="Provider returned error: Unsupported parameter"):
        ask(server.url, Request(QUESTION.messages, sampling={"temperature": 0}))
    assert "temperature" not in server.seen[-1].body


@pytest.mark.parametrize(
    ("finish", "with_text", "without"),
    [
        ("stop", "reply", "reply"),
        ("model_length", "reply", "reply"),
        ("abort", "retry", "retry"),
        ("MALFORMED_RESPONSE", "retry", "retry"),
        *((word, "reply", "retry") for word in ("OTHER", "something_new", None)),
        *((word, *["content_filter"] * 2) for word in ("MODEL_ARMOR", "ESCALATION", "LANGUAGE")),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "malformed_call", "malformed_call"),
        ("PUP_LIMITED_DISABLED", "fatal", "fatal"),
    ],
)
def test_an_ending_that_is_no_answer_is_never_an_abstention(server, finish, with_text, without):
    for text, expected in (("Hi", with_text), (None, without)):
        assert outcome(server, completion(text, finish=finish)) == expected
        candidate = {"finishReason": finish, "content": {"parts": [{"text": text}]}}
        assert outcome(server, {"candidates": [candidate]}, name="gemini/m") == expected


def test_the_providers_own_finish_reason_outweighs_openrouters(server):
    body = completion(None, finish="error")
    body["choices"][0]["native_finish_reason"] = "MALFORMED_FUNCTION_CALL"
    assert outcome(server, body) == "malformed_call"


def test_a_redirect_is_not_followed(server):
    assert outcome(server, Answer("", 307, {"Location": f"{server.origin}/other"})) == "fatal"
    assert len(server.seen) == 1


def test_a_reply_that_never_comes_is_retried(server):
    server.answer = lambda seen: server.closing.wait() and None
    with pytest.raises(RequestError, match=r"No reply within 0.05 s.*2 attempts"):
        ask(server.url, limits=RunLimits(max_retries=1, timeout=0.05))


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
