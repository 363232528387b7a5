"""What each error and each finish reason means, and who says so.

An episode scores 0 only by a row that shows the model to be the cause. It is asked again only by
a row that shows that it is not, or else the second asking is counted in the summary.
`owner/repo#n` is an issue on GitHub.
"""

from collections.abc import Container
from typing import Literal

from msgspec import Struct

from callgauge.core.chat import Failure

Meaning = Literal[
    Failure,  # The model's one attempt.
    "full_or_overflow",  # Only asking again, alone, can tell.
    "limit_too_large",  # The prompt fits, but not beside the output limit.
    "busy",  # Too much at once, or in this minute.
    "unavailable",  # That, or the server is down.
    "transient",  # Not the model's doing.
    "unexplained",  # Perhaps the model's doing.
    "rejected",  # This request, as it is written.
    "spent",
    "fatal",
]


class Error(Struct, frozen=True):
    """It fits if the status does, and any of its patterns. They ignore case."""

    means: Meaning
    source: str
    status: Container[int] = range(1000)
    code: str = ""
    """The whole of the error's `code`, `type` or the like."""
    says: str = ""
    """In its message."""
    holds: str = ""
    """Anywhere in it."""
    header: str = ""
    """At the start of a line of its headers."""
    change: str = ""
    """What to try, by its name in `adapter`."""


_REFUSED = (400, 422)
_ANSWERED = (200, 400, 413, 422, 424, 500, 502)
"""The statuses that may tell of a request's content. A quota's message may speak of tokens too."""

_CONTEXT = r"context[ _](length|size|window|limit)"
_OVER = r"(exceed\w*|(longer|greater|larger|more) than|too (long|large|big)|overflow\w*)"
_TOO_LONG = "|".join(
    (
        rf"\b(prompt|input|messages|request)\b.{{0,80}}{_OVER}.{{0,60}}{_CONTEXT}",
        rf"maximum ({_CONTEXT}|prompt length|input length)( is| of|:)? \(?\d",
        rf"{_OVER}.{{0,30}}max\w* (model|allowed|allowed input|input|prompt|sequence) length",
        rf"\b(prompt|input)( is| was)? too long|\b(prompt|input) (token|length).{{0,40}}{_OVER}",
        r"exceeds the maximum number of tokens|exceeded model token limit",
        r"reduce the length of the messages|current length is \d+ while limit is",
        r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)",
        r"too large for model with \d+|range of input length should be",
        r"tokens to keep from the initial prompt is greater|prompt exceeds max length",
        r"\bprompt \(\d+ tokens\) is too long|tokens, but the configured context size is",
        r"max_tokens must be at least 1, got -(?!1\b)",  # What vLLM finds left of the context.
    )
)

ERRORS = (
    # These come first, since they quote the model, which may have written anything.
    Error(
        "malformed_call",
        "Groq: HunorLaczko/ha-groq-cloud-api#20, OpenHands/OpenHands#10187",
        code="tool_use_failed|output_parse_failed",
        says="tool call validation failed|failed to call a function|tool_use_failed"
        "|model generated output that could not be parsed",
        holds='"failed_generation"',
    ),
    Error(
        "malformed_call",
        "llama.cpp: ggml-org/llama.cpp#24644, #25072, and the messages in its server",
        _ANSWERED,
        says=r"does not match the expected .{0,40}format|failed to parse input at pos"
        r"|invalid diff: ",
    ),
    Error(
        "malformed_call",
        "gpt-oss: vllm-project/vllm#22515 and #51977; Ollama's harmony/harmonyparser.go",
        _ANSWERED,
        says=r"tokens remaining in message header|while expecting start token|harmonyerror"
        "|error parsing tool call",
    ),
    Error(
        "malformed_call",
        "Ollama: model/parsers/. In a 400, such words may be about the request",
        (200, 500, 502),
        says=r"failed to parse .{0,20}(tool|function)[ _]call"
        r"|xml syntax error|expected element type|failed to parse (xml|json|arguments|value for)"
        r"|invalid (tool call:|function call format|argument:|argument format|object entry)"
        r"|empty .{0,10}(function|tool call|argument) name|mismatched arg_key|no tool calls? found"
        r"|incomplete glm tool call|expected ('call:' prefix|'\{' in tool call)|\batem\b|glimmer "
        r"|tool ['\"].{0,80}['\"] (not found|is not declared)|is missing for tool",
    ),
    Error(
        "malformed_call",
        "Go's bare words, in ollama/ollama#17647. A gateway's fail at a body's start or end",
        (200, 500),
        says=r"^invalid character '.{1,8}' (after (object|array)|in string|looking .* key string)",
    ),
    Error(
        "malformed_call",
        "Cerebras: vybestack/llxprt-code#221. Cohere: cohere-ai/notebooks#237. SambaNova",
        _ANSWERED,
        says="failed to generate tool.call|no valid tool call or response|invalid tool generation",
        holds="invalid function calling output",
    ),
    Error(
        "malformed_call",
        "Gateways that pass on Gemini's or Bedrock's finish reason",
        _ANSWERED,
        says=r"malformed[ _](function[ _]call|tool[ _]use)|invalid sequence as part of tooluse",
    ),
    Error("repetition", "Ollama: llm/llama_server.go", says="token repeat limit reached"),
    Error(
        "content_filter",
        "The SDKs of OpenAI and OpenRouter; Azure and Anthropic, as Inspect reads them",
        code="content_filter|content_policy_violation|invalid_prompt|refusal"
        "|(cyber|bio)_policy|misalignment_policy_violation",
    ),
    Error("content_filter", "The same", _ANSWERED, says="content (filtering|management) policy"),
    Error(
        "content_filter",
        "deepseek-ai/awesome-deepseek-integration#13, QwenLM/qwen-code#3145",
        _ANSWERED,
        says="content exists risk|data may contain inappropriate content",
    ),
    Error("content_filter", "OpenRouter's guide to errors", (403,), holds='"flagged_input"'),
    # The word "quota" is no sign: Gemini has them by the minute.
    Error(
        "spent",
        "The guides to errors of OpenAI and Anthropic; anthropics/claude-code#4684; Moonshot",
        code=r"insufficient_quota|credit_balance_exhausted|enforced_spend_limit_reached"
        r"|\w*(_spend_limit|usage_limit)_exceeded|exceeded_current_quota_error",
        says=r"credit balance is too low|reached your specified .{0,20}usage limits",
    ),
    Error("spent", "Gemini: dimetron/pi-go#177", (429,), says="limit: 0", holds="PerDay"),
    Error("busy", "OpenRouter's budget for requests in flight", (402,), header="retry-after:"),
    Error("spent", "HTTP", (402,)),
    Error("rejected", "Groq: one request beyond a minute's tokens", (413,), says="per minute"),
    Error("rejected", "The same: enricoros/big-AGI#636", (429,), says="^request too large for"),
    Error(
        "context_overflow",
        "OpenAI; OpenRouter's `error_type`; llama.cpp's server",
        code="context_length_exceeded|exceed_context_size_error",
    ),
    Error(
        "limit_too_large",
        "vllm-project/vllm#42474; Anthropic",
        _ANSWERED,
        says=r"max_\w*tokens\W{0,2} is too large.*context|and `?max_tokens`? exceed context limit",
    ),
    Error(
        "context_overflow",
        "vLLM: renderers/params.py, v1/engine/input_processor.py. SGLang: managers/utils.py. "
        "Ollama: llm/llama_server.go. The vendors' wordings, as LiteLLM and pi collect them",
        (200, 400, 413, 422),
        says=_TOO_LONG,
    ),
    Error(
        "full_or_overflow",
        "llama.cpp: ggml-org/llama.cpp#23652. SGLang: managers/schedule_batch.py",
        _ANSWERED,
        says=rf"{_CONTEXT}.{{0,20}}({_OVER}|is full)|{_OVER}.{{0,40}}{_CONTEXT}|{_TOO_LONG}"
        "|out of memory even after retracting",
    ),
    Error("fatal", "HTTP", (401, 403, 404, 405, 407, *range(300, 400))),
    Error("rejected", "The SDKs of OpenAI and Anthropic", header="x-should-retry: false"),
    Error("busy", "HTTP; Anthropic's 529; Groq's 498 for its flex tier", (429, 498, 529)),
    Error(
        "busy",
        "Ollama: server/sched.go. vLLM: exceptions.py. SGLang: managers/scheduler.py. Anthropic",
        (200, *range(500, 600)),
        code="overloaded_error|provider_overloaded|rate_limit_(error|exceeded)",
        says=r"\bbusy\b|overloaded|queue is full|backlog limit|waiting timeout|no slot available"
        r"|at capacity|too many (concurrent )?requests|(space|slot) in the kv cache",
    ),
    Error("unavailable", "HTTP", (503,)),
    Error("transient", "The SDKs of OpenAI and Anthropic", header="x-should-retry: true"),
    Error(
        "rejected",
        "Anthropic's page on preserved thinking",
        _REFUSED,
        says="bound to a different conversation",
        change="unbound_thinking",
    ),
    Error(
        "rejected",
        "pydantic/pydantic-ai#2865",
        _REFUSED,
        says="encrypted content is not supported",
        change="dropped_include",
    ),
    Error(
        "rejected",
        "DeepSeek's guide to thinking mode",
        _REFUSED,
        says=r"reasoning_content.{0,60}(missing|must be passed)|missing.{0,10}reasoning_content",
        change="blank_reasoning",
    ),
    Error(
        "rejected",
        "Mistral's schema, which forbids unknown fields",
        _REFUSED,
        says=r"function\W+response\b",
        change="tools_without_extras",
    ),
    Error(
        "rejected",
        "mistral-common: protocol/instruct/validator.py",
        _REFUSED,
        says=r"tool call id was .* length of 9",
        change="short_ids",
    ),
    Error(
        "rejected",
        "Gemma's chat template",
        _ANSWERED,
        says="system (role|message)s? (is |are )?not supported|developer instruction is not",
        change="no_system",
    ),
    Error(
        "rejected",
        "mistral-common: protocol/instruct/validator.py",
        _ANSWERED,
        says="unexpected role 'user' after role 'tool'",
        change="user_after_tool",
    ),
    Error(
        "rejected",
        "Chat templates that raise, which llama.cpp answers with a 500",
        (500,),
        says=r"jinja|raise_exception|roles must alternate|must be at the beginning|no user query"
        r"|failed to parse (messages|tools)|unable to generate parser|assistant message",
    ),
    Error(
        "rejected",
        "Qwen: alibaba/spring-ai-alibaba#867. Codex: leookun/cursor-byok#14",
        _REFUSED,
        says=r"\bstream(ing|ed)?\b|非流式",
        change="stream",
    ),
    Error("transient", "HTTP; Cloudflare's statuses", (408, 409, 504, *range(520, 529))),
    Error(
        "transient",
        "Proxies; Ollama: llm/llama_server.go",
        (200, *range(500, 600)),
        says=r"bad gateway|connection (reset|refused|closed|error)|dropped the connection"
        r"|timed? ?out|deadline exceeded|unexpectedly stopped|out of memory",
    ),
    Error("rejected", "HTTP", range(400, 500)),
    Error("rejected", "OpenAI's errors inside a 200", (200,), code="invalid_request_error"),
    Error("unexplained", "Anything else: a 5xx, or an error inside a 200"),
)


Ending = Literal[Meaning, "stop", "truncated", "loop"]
"""The last three are replies. Any other word is one too, unless the reply is empty."""


class Finish(Struct, frozen=True):
    means: Ending
    source: str
    words: str
    """In any API, and in any case."""


FINISHES = (
    Finish(
        "stop",
        "The SDKs of OpenAI, Anthropic, Google and Together",
        "stop tool_calls function_call completed end_turn tool_use stop_sequence eos eos_token",
    ),
    Finish(
        "truncated",
        "The SDKs of OpenAI, Anthropic, Google and Mistral",
        "length model_length max_tokens model_context_window_exceeded continuation incomplete "
        "max_output_tokens max_messages reasoning_deadline_exceeded",
    ),
    Finish("loop", "vLLM: v1/engine/__init__.py", "repetition"),
    Finish(
        "content_filter",
        "The SDKs of OpenAI, Anthropic and Google; Bedrock and Zhipu, as LiteLLM reads them",
        "content_filter refusal safety recitation blocklist prohibited_content spii language "
        "model_armor escalation content_filtered guardrail_intervened sensitive",
    ),
    Finish(
        "malformed_call",
        "The SDKs of Anthropic and Google; Bedrock's Converse",
        "schema_enforcement_failed malformed_function_call unexpected_tool_call "
        "too_many_tool_calls malformed_tool_use malformed_model_output",
    ),
    Finish(
        "transient",
        "vLLM: v1/engine/__init__.py. DeepSeek. Zhipu. OpenAI's Responses",
        "abort aborted insufficient_system_resource network_error cancelled queued in_progress",
    ),
    Finish(
        "unexplained",
        "The SDKs of OpenRouter, Mistral, OpenAI and Google",
        "error failed malformed_response",
    ),
    Finish("rejected", "Google's SDK", "missing_thought_signature"),
    Finish("fatal", "Google's SDK", "pup_limited_disabled"),
)
