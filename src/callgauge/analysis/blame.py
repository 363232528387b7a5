"""Whose fault each failure was, and its likely cure."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from callgauge.core.episode import Episode
from callgauge.core.run import Header
from callgauge.models.providers import is_function

Party = Literal["model", "agent", "server", "user", "judge", "benchmark"]


class Blame(Struct, frozen=True):
    party: Party
    cause: str
    count: int
    """Of episodes. Each failed or unscored one is counted under exactly one cause."""
    cure: str


_CAUSES: dict[str, tuple[Party, str]] = {
    "wrong": ("model", "Its own mistakes. Read them with `show --failures`."),
    "malformed_call": ("model", "The server could not parse its call. Check the chat template."),
    "too_large": ("model", "Its reply ran away. Set --max-tokens."),
    "agent_code": ("agent", "Its code raised, hung or died. Resume, or mend it and run it anew."),
    "agent_empty": ("agent", "It returned no text and no call. Check what it makes of a reply."),
    "call_in_text": ("server", "The call was left in the text. Turn on the server's tool parser."),
    "arguments_not_object": ("server", "Arguments were encoded twice. Try another tool parser."),
    "truncated": ("server", "The reply was cut off. Raise --max-tokens."),
    "empty": ("server", "The reply was empty. Check the chat template and the output limit."),
    "context_overflow": ("server", "The request did not fit. Serve the model with more context."),
    "content_filter": ("server", "The provider's filter blocked it. Try another provider."),
    "agent_error": ("server", "The request failed, so there is no score. Resume the run."),
    "user_error": ("user", "The simulated user gave no answer. Resume, or try another model."),
    "hasty_stop": ("user", "It agreed and hung up in one message. Try another --user-model."),
    "judge_error": ("judge", "The judge gave no answer. Resume, or try another model."),
    "environment_error": (
        "benchmark",
        "It failed, or a service that it needs did. Resume the run.",
    ),
    "refused_call": (
        "benchmark",
        "A tool refused a call that the task expects. Try the suite with `callgauge check`.",
    ),
    "volatile": ("benchmark", "Its truth follows the machine's load, and may have moved."),
    "defect": ("benchmark", "The task is defective, and no reply can pass it."),
    "disputed": ("benchmark", "Its answer is publicly disputed. `show --task` gives the source."),
    "checker": ("benchmark", "Its check rejects a right reply. The strict score counts it."),
}
_SERVER_NOTES = ("call_in_text", "arguments_not_object", "truncated", "empty")


class Inquest:
    def __init__(self, header: Header) -> None:
        self._defects = {plan.name: plan.defects for plan in header.suites}
        self._disputes = {plan.name: plan.disputes for plan in header.suites}
        self._is_code = is_function(header.settings.models["agent"].name)
        self._counts: Counter[str] = Counter()

    def add(self, episode: Episode) -> None:
        if not episode.passed:
            self._counts[self._cause(episode)] += 1

    def _cause(self, episode: Episode) -> str:
        if episode.fault:
            is_own = self._is_code and episode.fault.source == "agent"
            return "agent_code" if is_own else f"{episode.fault.source}_error"
        if episode.task in self._defects[episode.suite]:
            return "defect"
        if episode.verdict and episode.verdict.strict == 1:
            return "checker"
        if episode.ending == "model_failure":
            return episode.ending_detail
        if episode.verdict and episode.verdict.excuse in _CAUSES:
            return episode.verdict.excuse
        mistake = episode.verdict.mistake if episode.verdict else None
        wrong = "disputed" if episode.task in self._disputes[episode.suite] else "wrong"
        if mistake and mistake.kind == "needless_call":
            return wrong  # No fault of a server's makes a model call.
        cause = next((note for note in _SERVER_NOTES if note in episode.notes), wrong)
        return "agent_empty" if self._is_code and cause == "empty" else cause

    def findings(self) -> list[Blame]:
        return [
            Blame(party, cause, self._counts[cause], cure)
            for cause, (party, cure) in _CAUSES.items()
            if self._counts[cause]
        ]
