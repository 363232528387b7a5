"""What each API's events add up to."""

import json
from collections import defaultdict
from typing import Any

from callgauge.core.jsontext import Json, dig
from callgauge.models.wire.api import argument_object, objects_at, text_at
from callgauge.models.wire.events import Stream

_TEXTS = ("refusal", "reasoning", "reasoning_content")


def _given(fields: Any) -> Json:
    """Later events repeat a field as null or empty, which must not wipe it out."""
    pairs = fields.items() if type(fields) is dict else ()
    return {name: value for name, value in pairs if value is not None and value != ""}


class ChatStream(Stream):
    """Of Chat Completions, and of Completions, whose choices have `text` in place of a delta."""

    def __init__(self) -> None:
        super().__init__()
        self._body: Json = {}
        self._choice: Json = {}
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._content: list[Any] = []
        self._details: list[Json] = []
        self._calls: list[Json] = []
        self._latest: dict[str, Json] = {}
        """By index."""

    def add(self, event: Json) -> None:
        for name in ("model", "usage"):
            if value := event.get(name) or dig(event, "x_groq", name):
                self._body[name] = value
        for choice in objects_at(event, "choices"):
            if choice.get("index"):
                continue
            delta = _given(choice.pop("delta", None))
            if text := choice.pop("text", None):
                delta.setdefault("content", text)
            self._choice |= _given(choice)
            self._add_delta(delta)
            self.has_ended |= bool(choice.get("finish_reason"))

    def _add_delta(self, delta: Json) -> None:
        self.has_begun |= any(value for name, value in delta.items() if name != "role")
        if content := delta.get("content"):
            self._content += content if type(content) is list else [content]
        for name in _TEXTS:
            if type(text := delta.get(name)) is str:
                self._texts[name].append(text)
        for detail in objects_at(delta, "reasoning_details"):
            _add_detail(self._details, detail)
        for piece in objects_at(delta, "tool_calls"):
            self._add_call(_given(piece))

    def _add_call(self, piece: Json) -> None:
        index, function = str(piece.pop("index", None)), _given(piece.pop("function", None))
        call = self._latest.get(index)
        if call is None or _is_another(call, piece.get("id"), function):
            call = self._latest[index] = {"function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        call.update(piece | call)
        known, name = call["function"], text_at(function, "name")
        known["name"] += "" if name == known["name"] else name
        arguments = function.get("arguments", "")
        is_text = type(arguments) is str and type(known["arguments"]) is str
        known["arguments"] = known["arguments"] + arguments if is_text else arguments

    def whole(self) -> Json:
        content = _joined(self._content)
        message: Json = {name: "".join(pieces) for name, pieces in self._texts.items()}
        message |= {"content": content, "tool_calls": self._calls}
        if self._details:
            message["reasoning_details"] = self._details
        return self._body | {"choices": [self._choice | {"message": message, "text": content}]}


def _is_another(call: Json, given_id: Any, function: Json) -> bool:
    """Some servers give every call the same index, or none."""
    if not (function.get("name") and call["function"]["name"]):
        return False
    if given_id and call.get("id"):
        return bool(given_id != call["id"])
    arguments = call["function"]["arguments"]
    is_whole = type(arguments) is not str or argument_object(arguments) is not None
    return is_whole and bool(
        function.get("arguments") or function["name"] != call["function"]["name"]
    )


def _add_detail(details: list[Json], piece: Json) -> None:
    """OpenRouter sends a block of reasoning in pieces, and its signature with the last."""
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(text_at(piece, "type"))
    last = details[-1] if details else {}
    is_alike = all(last.get(name) == piece.get(name) for name in ("type", "index"))
    if field and is_alike and not last.get("signature"):
        last |= _given(piece) | {field: text_at(last, field) + text_at(piece, field)}
    else:
        details.append(piece)


def _joined(pieces: list[Any]) -> Any:
    """Mistral sends its thinking as parts, and then its text as strings."""
    if all(type(piece) is str for piece in pieces):
        return "".join(pieces)
    thoughts = [one for piece in pieces for one in objects_at(piece, "thinking")]
    thinking = [{"type": "text", "text": "".join(text_at(one, "text") for one in thoughts)}]
    text = "".join(piece if type(piece) is str else text_at(piece, "text") for piece in pieces)
    parts = [{"type": "thinking", "thinking": thinking}] if thoughts else []
    return [*parts, {"type": "text", "text": text}] if text else parts


class ResponsesStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[Any] = []
        self._response: Json = {}

    def add(self, event: Json) -> None:
        kind = text_at(event, "type")
        self.has_begun |= kind.endswith((".delta", ".done"))
        if kind == "response.output_item.done":
            self._items.append(event.get("item"))
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            status = kind.removeprefix("response.")
            self._response, self.has_ended = (
                {"status": status} | _given(event.get("response")),
                True,
            )

    def whole(self) -> Json:
        if not self._response:  # Only a gateway's [DONE] came.
            return {}
        return self._response | {"output": self._response.get("output") or self._items}


class AnthropicStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._message: Json = {}
        self._usage: Json = {}
        self._blocks: dict[str, Json] = {}
        self._pieces: dict[tuple[str, str], list[str]] = defaultdict(list)
        """By a block's index, and the field that they add to."""

    def add(self, event: Json) -> None:
        index = str(event.get("index"))
        match event.get("type"):
            case "message_start":
                self._message = _given(event.get("message"))
                self._usage = _given(self._message.get("usage"))
            case "content_block_start" if type(block := event.get("content_block")) is dict:
                self._blocks[index], self.has_begun = block, True
            case "content_block_delta":
                for field in ("text", "thinking", "signature", "partial_json"):
                    if piece := text_at(event, "delta", field):
                        self._pieces[index, field].append(piece)
            case "message_delta":
                self._message |= _given(event.get("delta"))
                self._usage |= _given(event.get("usage"))
            case "message_stop":
                self.has_ended = True

    def whole(self) -> Json:
        for (index, field), pieces in self._pieces.items():
            block, text = self._blocks.get(index, {}), "".join(pieces)
            if field == "partial_json":
                block["input"] = _input(text)
            else:
                block[field] = text_at(block, field) + text
        return self._message | {"content": list(self._blocks.values()), "usage": self._usage}


def _input(text: str) -> Any:
    """Arguments that are not an object stay as the model wrote them."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if type(value) is dict else text


class GeminiStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._body: Json = {}
        self._candidate: Json = {}
        self._parts: list[Json] = []

    def add(self, event: Json) -> None:
        self._body |= _given(event)
        candidate = _given(dig(event, "candidates", 0))
        self._candidate |= candidate
        for part in objects_at(candidate, "content", "parts"):
            self._add_part(part)
        is_blocked = dig(event, "promptFeedback", "blockReason")
        self.has_ended |= bool(candidate.get("finishReason") or is_blocked)

    def _add_part(self, part: Json) -> None:
        """A signature stays on the part that carried it, so only plain texts are joined."""
        self.has_begun = True
        last = self._parts[-1] if self._parts else {}
        is_plain = type(part.get("text")) is str and part.keys() <= {"text", "thought"}
        if is_plain and last and last | {"text": ""} == part | {"text": ""}:
            last["text"] = text_at(last, "text") + part["text"]
        elif not is_plain or part["text"]:
            self._parts.append(part)

    def whole(self) -> Json:
        candidate = self._candidate | {"content": {"role": "model", "parts": self._parts}}
        return self._body | {"candidates": [candidate]}
