"""Single episodes in the terminal: what was said, what was expected, and the difference."""

import json
from collections.abc import Iterable, Iterator, Mapping

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from callgauge.core.chat import Message, Tool
from callgauge.core.episode import Ending, Episode
from callgauge.core.run import SuitePlan
from callgauge.core.verdict import Mistake
from callgauge.report import notes
from callgauge.report.terminal import plain, table

_MAX_CHARACTERS = 20_000
_WORDS = {0.0: "failed", 1.0: "passed"}
_COLOURS = {"system": "magenta", "user": "blue", "assistant": "green", "tool": "yellow"}


def render(episode: Episode, plan: SuitePlan) -> Iterator[RenderableType]:
    trial = f", trial {episode.trial + 1}" if episode.trial else ""
    where = plain(f" ({episode.suite}, {episode.mode} mode{trial}): ")
    yield Text.assemble(plain(episode.task, "bold"), where, _result(episode))
    if tools := episode.transcript.tools:
        yield from _block("tools", "\n".join(map(_signature, tools)), "magenta")
    for message in episode.transcript.messages:
        yield from _message(message)
    if verdict := episode.verdict:
        yield from _block("expected", verdict.expected, "cyan")
        yield from _block("difference", _sentence(verdict.mistake), "red")
        yield from _block("strict difference", _sentence(verdict.strict_mistake), "red")
        yield from _block("judge", "\n\n".join(map(str, verdict.judgements)), "cyan")
        yield from _block("metrics", "\n".join(f"{k}: {v:g}" for k, v in verdict.metrics.items()))
    elif fault := episode.fault:
        yield from _block(f"error in {fault.source}", fault.message, "red")
    yield from _block("notes", "\n".join(f"Replies {notes.explain(n)}." for n in episode.notes))
    for mark in _marks(episode, plan):
        yield from ("", plain(mark, "yellow"))


def _marks(episode: Episode, plan: SuitePlan) -> Iterator[str]:
    """Sentences outside any table or block, so that the link to a source is never folded."""
    for word, reasons in (("defective", plan.defects), ("disputed", plan.disputes)):
        if why := reasons.get(episode.task):
            yield f"{episode.suite} {episode.task} is {word}: {why}"


def failures(
    episodes: Iterable[Episode], plans: Mapping[str, SuitePlan]
) -> Iterator[RenderableType]:
    marks: dict[str, None] = {}
    listed = table("Task", "Failure", "Reason")
    listed.columns[0].no_wrap = listed.columns[1].no_wrap = True
    for episode in episodes:
        task = episode.task + (f" #{episode.trial + 1}" if episode.trial else "")
        if fault := episode.fault:
            listed.add_row(plain(task), plain("error", "red"), plain(fault.message))
        elif mistake := episode.verdict and episode.verdict.mistake:
            listed.add_row(plain(task), mistake.kind.replace("_", " "), plain(mistake.reason))
        marks |= dict.fromkeys(_marks(episode, plans[episode.suite]))
    yield listed if listed.rows else "No episode has failed."
    for mark in marks:
        yield from ("", plain(mark, "yellow"))


def _result(episode: Episode) -> Text:
    if not (verdict := episode.verdict):
        return plain("no score", "bold red")
    word = _WORDS.get(verdict.score, f"scored {verdict.score:.2f}")
    result = plain(word, "bold green" if verdict.score == 1 else "bold red")
    if verdict.strict not in (None, verdict.score):
        result.append(f", strict score {verdict.strict:g}", "not bold default")
    if episode.ending is not Ending.FINISHED:
        result.append_text(
            plain(f" ({episode.ending_detail or episode.ending})", "not bold default")
        )
    return result


def _message(message: Message) -> Iterator[RenderableType]:
    yield from _block("reasoning", message.reasoning, "dim")
    calls = (f"-> {call.name}({call.arguments})" for call in message.tool_calls)
    text = "\n".join(filter(None, (message.content, *calls)))
    yield from _block(message.role, text or "(empty)", _COLOURS[message.role])


def _signature(tool: Tool) -> str:
    """`name(a: integer, b?: string)`. The whole schema is in the JSON output."""
    required = tool.parameters.get("required") or ()
    parameters = (
        f"{name}{'' if name in required else '?'}: {_type(schema)}"
        for name, schema in (tool.parameters.get("properties") or {}).items()
    )
    return f"{tool.name}({', '.join(parameters)})\n  {tool.description}"


def _type(schema: object) -> str:
    if not isinstance(schema, dict):
        return "any"
    if isinstance(options := schema.get("enum"), list):
        return " | ".join(json.dumps(option, ensure_ascii=False) for option in options)
    return f"{_type(schema['items'])}[]" if "items" in schema else str(schema.get("type", "any"))


def _sentence(mistake: Mistake | None) -> str:
    return f"{mistake.kind.replace('_', ' ')}: {mistake.reason}" if mistake else ""


def _block(heading: str, text: str, style: str = "") -> Iterator[RenderableType]:
    if (excess := len(text) - _MAX_CHARACTERS) > 0:
        text = f"{text[:_MAX_CHARACTERS]}\n... and {excess:,} more characters; --json has them all"
    if text:
        yield plain(f"\n{heading}", f"bold {style}")
        yield Padding(plain(text.rstrip()), (0, 0, 0, 2), expand=False)
