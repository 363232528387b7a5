"""The prompts: the official ones, read from the pinned files, or else the project's own."""

import functools
import tomllib
from pathlib import Path
from string import Template

from msgspec import Struct

from callgauge.benchmarks.acebench import upstream
from callgauge.benchmarks.acebench.upstream import LANGUAGES, Language
from callgauge.benchmarks.prompts import Origin, choose
from callgauge.core.chat import Mode
from callgauge.sources import literals

PATIENCE = 5
"""Seconds to wait for a silent server, when the built-in prompts can stand in."""


class Prompts(Struct, frozen=True):
    """One language's texts. Those with fields are templates for `str.format`."""

    normal: str
    """With `time` and `function`, as is `special`."""
    special: str
    preference: str
    """With `profile` and `function`."""
    question: str
    step: str
    step_history: str
    """With `functions` and `history`, as is `turn_history`."""
    turn: str
    """One of the two policies follows it."""
    turn_history: str
    phone_policy: str
    travel_policy: str
    phone_user: str
    """With `instruction`, as is `travel_user`."""
    travel_user: str


_STEP, _TURN = "multi_step/APIModel_agent.py", "multi_turn/APIModel_agent.py"
_USER, _MAIN = "multi_turn/APIModel_user.py", "prompt_{language}.py"
_CONSTANTS = {
    "normal": (_MAIN, "SYSTEM_PROMPT_FOR_NORMAL_DATA"),
    "special": (_MAIN, "SYSTEM_PROMPT_FOR_SPECIAL_DATA"),
    "preference": (_MAIN, "SYSTEM_PROMPT_FOR_PREFERENCE_DATA"),
    "question": (_MAIN, "USER_PROMPT"),
    "step": (_STEP, "MULTI_TURN_AGENT_PROMPT_SYSTEM"),
    "step_history": (_STEP, "MULTI_TURN_AGENT_PROMPT_USER"),
    "turn": (_TURN, "MULTI_TURN_AGENT_PROMPT_SYSTEM"),
    "turn_history": (_TURN, "MULTI_TURN_AGENT_PROMPT_USER"),
    "phone_policy": (_MAIN, "BASE_PROMPT"),
    "travel_policy": (_MAIN, "TRAVEL_PROMPT"),
    "phone_user": (_USER, "SYSTEM_PROMPT_BASE"),
    "travel_user": (_USER, "SYSTEM_PROMPT_TRAVEL"),
}


@functools.cache
def origin_for(wanted: str | None) -> Origin:
    files = (file for language in LANGUAGES for file in _files(language).values())
    sources = tuple(upstream.source(file, 60 if wanted else PATIENCE) for file in files)
    return choose(wanted, "ACEBench", sources, past_mirror=True)


@functools.cache
def load(origin: Origin, language: Language, mode: Mode) -> Prompts:
    if origin == "official":
        return _official(language)
    texts = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))
    pieces = texts["pieces"] | texts[mode]
    return Prompts(**{k: Template(v).substitute(pieces) for k, v in texts["prompts"].items()})


def _files(language: Language) -> dict[str, str]:
    names = (_MAIN, _STEP, _TURN, _USER)
    return {name: f"model_inference/{name.format(language=language)}" for name in names}


def _official(language: Language) -> Prompts:
    modules = {k: literals.constants(upstream.read(file)) for k, file in _files(language).items()}
    suffix = language.upper()
    return Prompts(
        **{k: modules[file][f"{name}_{suffix}"] for k, (file, name) in _CONSTANTS.items()}
    )
