"""Replies in each vendor's form, with reasoning state. Tests check them against the SDKs' types."""

import json

from tests.support.server import completion


def chat(text, calls):
    return completion(text, [(name, json.dumps(given)) for name, given in calls], reasoning="Hm.")


def responses(text, calls):
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append(said | {"phase": "commentary", "content": content})
    for n, (name, given) in enumerate(calls):
        ids = {"type": "function_call", "id": f"fc_{n}", "call_id": f"call_{n}"}
        output.append(ids | {"name": name, "arguments": json.dumps(given)})
    usage = {"input_tokens": 30, "output_tokens": 9, "total_tokens": 39}
    usage["input_tokens_details"] = {"cached_tokens": 20, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 4}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "served-model",
        "status": "completed",
        "error": None,
        "output": output,
        "usage": usage,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }


def anthropic(text, calls):
    content = [
        {"type": "thinking", "thinking": "", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "c2VhbGVk"},
        *([{"type": "text", "text": text}] if text else []),
    ]
    for n, (name, given) in enumerate(calls):
        content.append({"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": given})
    usage = {"input_tokens": 7, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 3}
    usage |= {"output_tokens": 9, "output_tokens_details": {"thinking_tokens": 4}}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "served-model",
        "content": content,
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": usage,
    }


def gemini(text, calls):
    parts = [{"text": "Hm.", "thought": True}, *([{"text": text}] if text else [])]
    for n, (name, given) in enumerate(calls):
        signature = {} if n else {"thoughtSignature": "c2ln"}
        parts.append({"functionCall": {"name": name, "args": given}, **signature})
    usage = {"promptTokenCount": 30, "cachedContentTokenCount": 20}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage | {"candidatesTokenCount": 5, "thoughtsTokenCount": 4},
        "modelVersion": "served-model",
    }


REPLIES = {"openai": chat, "openai-responses": responses, "anthropic": anthropic, "gemini": gemini}
