"""The prompts: the official ones, read from the pinned files, or else the project's own."""

import functools
import logging
import tomllib
from pathlib import Path
from string import Template
from typing import Literal

from msgspec import Struct

from callgauge.benchmarks.acebench import upstream
from callgauge.benchmarks.acebench.upstream import LANGUAGES, Language
from callgauge.core.chat import Mode
from callgauge.core.errors import InputError
from callgauge.sources import literals

log = logging.getLogger(__name__)

Origin = Literal["official", "builtin"]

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
def choose(wanted: Origin | None) -> Origin:
    """Which prompts to use. Without a wish, the official ones are tried once a process."""
    if wanted == "builtin":
        return wanted
    try:
        for language in LANGUAGES:
            _official(language, 60 if wanted else PATIENCE)
    except InputError as error:
        if wanted:
            raise InputError(f"{error} Or use --prompts builtin.") from error
        log.warning("Using built-in prompts for ACEBench, for want of the official ones. %s", error)
        return "builtin"
    return "official"


@functools.cache
def load(origin: Origin, language: Language, mode: Mode) -> Prompts:
    if origin == "official":
        return _official(language)
    texts = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))
    pieces = texts["pieces"] | texts[mode]
    return Prompts(**{k: Template(v).substitute(pieces) for k, v in texts["prompts"].items()})


def _official(language: Language, patience: float = 60) -> Prompts:
    modules = {
        file: literals.constants(
            upstream.read(f"model_inference/{file.format(language=language)}", patience)
        )
        for file in (_MAIN, _STEP, _TURN, _USER)
    }
    suffix = language.upper()
    return Prompts(
        **{k: modules[file][f"{name}_{suffix}"] for k, (file, name) in _CONSTANTS.items()}
    )
