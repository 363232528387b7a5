"""What each note on a reply means, and its likely cure."""

_MEANINGS = {
    "call_in_text": "hold `<tool_call>` or `<function=` in their text: the server probably lacks "
    "the right tool parser (for vLLM, --enable-auto-tool-choice and --tool-call-parser)",
    "truncated": "were cut off by the output limit: raise --max-tokens",
    "empty": "hold neither text nor a call",
    "arguments_invalid": "hold arguments that are not JSON",
    "arguments_not_object": "hold arguments that are JSON but no object, perhaps encoded twice",
    "arguments_empty": "hold a call with empty argument text",
    "arguments_object": "hold arguments as an object instead of a string, which is harmless",
    "ids_replaced": "hold calls without distinct ids, which is harmless",
}


def explain(note: str) -> str:
    """The end of a sentence that begins "12 of 400 replies"."""
    if parameter := note.partition("dropped_")[2]:
        return f"were asked for without the suite's `{parameter}`, which the server refuses"
    return _MEANINGS.get(note, f"carry the note {note}")
