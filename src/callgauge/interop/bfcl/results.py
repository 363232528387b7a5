"""The official tool's result and score files."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from callgauge.benchmarks.bfcl.conversation import read_step
from callgauge.calls import Unreadable
from callgauge.core import jsontext
from callgauge.core.chat import Message, Mode, Reply, ToolCall, Usage
from callgauge.core.episode import Ending, Episode
from callgauge.core.errors import InputError
from callgauge.core.jsontext import Json
from callgauge.core.text import brief, shorten
from callgauge.interop.bfcl import v3

RESULTS = "BFCL_v[34]_*_result.json"
SCORES = "BFCL_v[34]_*_score.json"
FAILED = "Error during inference: "

_FIGURES = ("latency", "input_token_count", "output_token_count")


class Result(Struct, frozen=True):
    """One task's line."""

    task: str
    where: str
    replies: Sequence[Reply] = ()
    error: str = ""
    """What was stored in place of the replies, if a request failed."""


def suite_of(file: Path) -> str:
    category = file.name.split("_", 2)[2].rpartition("_")[0].removesuffix("_prereq")
    return f"bfcl/{v3.RENAMED.get(category, category) if is_v3(file) else category}"


def is_v3(file: Path) -> bool:
    return file.name.startswith("BFCL_v3_")


def path_of(suite: str, is_scored: bool) -> Path:
    """The file of a suite's tasks, or else of their prerequisites, below the model's folder."""
    category = suite.removeprefix("bfcl/")
    groups = ("live", "multi_turn", "format_sensitivity")
    folder = next((group for group in groups if category.startswith(group)), "non_live")
    if category.startswith("web_search"):
        folder = "agentic"
    elif category.startswith("memory"):
        folder = f"agentic/memory/{category.removeprefix('memory_')}"
    return Path(folder, f"BFCL_v4_{category}{'' if is_scored else '_prereq'}_result.json")


def read(file: Path) -> Iterator[Result]:
    in_turns = has_turns(suite_of(file))
    for where, line in _lines(file):
        if not isinstance(line.get("id"), str) or "result" not in line:
            raise InputError(f"{where}: a result needs the fields `id` and `result`.")
        stored = line["result"]
        if isinstance(stored, str) and stored.startswith(FAILED):
            yield Result(line["id"], where, error=shorten(stored, 300))
        elif not in_turns:
            yield Result(line["id"], where, _replies([stored], line, where))
        elif isinstance(stored, list) and all(isinstance(turn, list) for turn in stored):
            yield Result(line["id"], where, _replies(list(itertools.chain(*stored)), line, where))
        else:
            raise InputError(f"{where}: `result` is not a list of turns, each a list of replies.")


def failed_tasks(score_file: Path) -> set[str]:
    ids = [line.get("id") for _, line in _lines(score_file)]
    tasks = {str(one) for one in ids if one is not None}
    return {v3.in_v4(task) or task for task in tasks} if is_v3(score_file) else tasks


def write(episode: Episode) -> Json:
    """The line of an episode that has no fault."""
    if episode.ending is Ending.MODEL_FAILURE:
        return {"id": episode.task, "result": FAILED + episode.ending_detail}
    usage = episode.usage.get("agent", Usage())
    figures = dict(zip(_FIGURES, (usage.seconds or None, usage.input, usage.output), strict=True))
    known: Json = {name: figure for name, figure in figures.items() if figure is not None}
    messages = episode.transcript.messages
    if not has_turns(episode.suite):
        return {"id": episode.task, "result": _stored(messages[-1], episode.mode)} | known
    turns = _turns([one for one in messages if one.role == "assistant"], episode.mode)
    # An episode has only totals. Upstream adds tokens up, but would take a latency for one reply's.
    totals = {name: _spread(total, turns) for name, total in known.items() if name != "latency"}
    return {"id": episode.task, "result": turns} | totals


def has_turns(suite: str) -> bool:
    return suite.startswith(("bfcl/multi_turn", "bfcl/memory", "bfcl/web_search"))


def _lines(file: Path) -> Iterator[tuple[str, Json]]:
    try:
        with file.open("rb") as stream:
            for number, text in enumerate(stream, 1):
                if text.strip():
                    yield (where := f"{file}, line {number}"), _object(text, where)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error


def _object(text: bytes, where: str) -> Json:
    try:
        value = jsontext.decode(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"{where}: not a JSON object. If the file was cut short, remove the line.")
    return value


def _replies(stored: list[Any], line: Json, where: str) -> list[Reply]:
    figures = [itertools.chain(_flat(line.get(name)), itertools.repeat(None)) for name in _FIGURES]
    return [
        Reply(_message(one, where), _usage(*numbers))
        for one, *numbers in zip(stored, *figures, strict=False)
    ]


def _flat(figure: Any) -> list[float | None]:
    """Some of upstream's handlers write NaN where they have no figure."""
    if isinstance(figure, list):
        return [number for item in figure for number in _flat(item)]
    return [figure if isinstance(figure, int | float) and 0 <= figure < 1e12 else None]


def _usage(seconds: float | None, read: float | None, written: float | None) -> Usage:
    if read is None or written is None:
        return Usage(replies=1, seconds=seconds or 0.0, uncounted=1)
    return Usage(replies=1, seconds=seconds or 0.0, input=int(read), output=int(written))


def _message(stored: Any, where: str) -> Message:
    match stored:
        case None | []:
            return Message("assistant")
        case str(text) | [str(text), *_]:  # Some handlers keep a list of text blocks.
            return Message("assistant", text)
        case list() if all(isinstance(call, dict) for call in stored):
            calls = (
                ToolCall(name, given if isinstance(given, str) else json.dumps(given))
                for call in stored
                for name, given in _named(call)
            )
            return Message("assistant", tool_calls=tuple(calls))
    raise InputError(f"{where}: the reply {brief(stored)} is neither a text nor a list of calls.")


def _named(call: Json) -> Iterable[tuple[str, Any]]:
    """Most handlers store a call as `{name: arguments}`, and a few spell it out."""
    match call:
        case {"tool_name": str(name), "parameters": given} | {
            "name": str(name),
            "arguments": given,
        }:
            return [(name, given)]
    return call.items()


def _stored(reply: Message, mode: Mode) -> Any:
    if mode == "fc" and reply.tool_calls:
        return [{call.name: call.arguments} for call in reply.tool_calls]
    return reply.content


def _turns(replies: list[Message], mode: Mode) -> list[list[Any]]:
    turns: list[list[Any]] = [[]]
    for reply in replies:
        turns[-1].append(_stored(reply, mode))
        try:
            goes_on = bool(read_step(reply, mode))
        except Unreadable:
            goes_on = False
        if not goes_on:
            turns.append([])
    return [turn for turn in turns if turn]


def _spread(total: int, turns: list[list[Any]]) -> list[list[int]]:
    """The total at the first reply, and zero at the others."""
    figures = itertools.chain([total], itertools.repeat(0))
    return [[next(figures) for _ in turn] for turn in turns]
