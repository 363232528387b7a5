"""The replies of `vendors` as each API streams them. Tests check the events against the SDKs."""

import json

from tests.support.server import Answer


def pieces(text, rng):
    cuts = sorted(rng.randint(0, len(text)) for _ in range(rng.randint(0, 4)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def chat(body, rng):
    (choice,), head = body["choices"], {name: body[name] for name in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"
    message, deltas = choice["message"], [{"role": "assistant", "content": ""}]
    for field in ("reasoning", "content"):
        deltas += [{field: piece} for piece in pieces(message.get(field) or "", rng)]
    for index, call in enumerate(message.get("tool_calls", ())):
        name, arguments = call["function"].values()
        deltas.append({"tool_calls": [call | {"index": index, "function": {"name": name}}]})
        rest = ({"index": index, "function": {"arguments": one}} for one in pieces(arguments, rng))
        deltas += [{"tool_calls": [one]} for one in rest]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    events = [head | {"choices": [one], "usage": None} for one in choices]
    return [*events, head | {"choices": [], "usage": body["usage"]}, "[DONE]"]


def responses(body, rng):
    begun = body | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(body["output"]):
        partial = item | ({"encrypted_content": "c2"} if item["type"] == "reasoning" else {})
        events.append(
            {"type": "response.output_item.added", "output_index": index, "item": partial}
        )
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    # Some servers leave the items out of the last event.
    last = body | {"output": rng.choice([body["output"], []])}
    events.append({"type": "response.completed", "response": last})
    return [event | {"sequence_number": n} for n, event in enumerate(events)]


def anthropic(body, rng):
    begun = {"content": [], "stop_reason": None, "usage": body["usage"] | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": body | begun}, {"type": "ping"}]
    for index, block in enumerate(body["content"]):
        empty, deltas = {}, []
        for field in sorted({"text", "thinking", "signature"} & block.keys(), reverse=True):
            parts = [block[field]] if field == "signature" else pieces(block[field], rng)
            empty[field] = ""
            deltas += [{"type": f"{field}_delta", field: part} for part in parts]
        if "input" in block:
            empty["input"], text = {}, json.dumps(block["input"]) if block["input"] else ""
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(text, rng)]
        events.append(
            {"type": "content_block_start", "index": index, "content_block": block | empty}
        )
        events += [{"type": "content_block_delta", "index": index, "delta": one} for one in deltas]
        events.append({"type": "content_block_stop", "index": index})
    usage = {"output_tokens": body["usage"]["output_tokens"], "input_tokens": None}
    ending = {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}}
    return [*events, ending | {"usage": usage}, {"type": "message_stop"}]


def gemini(body, rng):
    (candidate,), parts = body["candidates"], []
    for part in candidate["content"]["parts"]:
        parts += (
            [part | {"text": p} for p in pieces(part["text"], rng)] if "text" in part else [part]
        )
    contents = ({"role": "model", "parts": [part]} for part in parts)
    early = {"usageMetadata": {"promptTokenCount": 30}, "modelVersion": body["modelVersion"]}
    events = [early | {"candidates": [{"content": content}]} for content in contents]
    ending = candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}
    return [*events, body | {"candidates": [ending]}]


EVENTS = {"openai": chat, "openai-responses": responses, "anthropic": anthropic, "gemini": gemini}


def encode(events, newline="\n"):
    lines = [": keep-alive", ""]
    for event in events:
        lines += [f"event: {event['type']}"] if isinstance(event, dict) and "type" in event else []
        data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
        lines += [f"data: {data}", ""]
    return newline.join([*lines, ""]).encode()


def streamed(*events):
    return Answer(encode(events), headers={"content-type": "text/event-stream"})


def wants_stream(seen):
    return bool(seen.body.get("stream")) or "alt=sse" in seen.path
