"""The pinned files of ACEBench's repository. Its Python files are parsed, and never run."""

import functools
import json
from pathlib import Path
from typing import Literal, get_args

from callgauge.sources import Source, derived, fetch, github, literals

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)

REPOSITORY = "chenchen0103/ACEBench"
COMMIT = "56dd66cf6439b0d9655ee1b353e4cd745c6f664e"

_CLASS_FILES = {
    "MessageApi": "phone_platform/message.py",
    "ReminderApi": "phone_platform/reminder.py",
    "FoodPlatform": "phone_platform/food_services.py",
    "Travel": "travel.py",
}


def source(path: str, patience: float = 60) -> Source:
    return github(REPOSITORY, COMMIT, path, pins()[path], patience)


def read(path: str) -> bytes:
    return fetch(source(path)).read_bytes()


@functools.cache
def pins() -> dict[str, str]:
    """The SHA-256 of each file, by its path."""
    lines = Path(__file__).with_name("upstream.sha256").read_text("ascii").splitlines()
    return {path: sha256 for sha256, path in map(str.split, lines)}


def extract_initial_state() -> bytes:
    """The attributes that each simulated class starts with, by language, as JSON."""
    state = {
        language: {
            name: literals.attributes(
                read(f"model_inference/multi_turn/scenarios{language}/{file}"), name
            )
            for name, file in _CLASS_FILES.items()
        }
        for language in LANGUAGES
    }
    return json.dumps(state, ensure_ascii=False, indent=1).encode()


INITIAL_STATE = derived(
    REPOSITORY,
    "initial-state.json",
    "bd9ec693042317b5d2630e14a66a3e3cd5495aa32d66a838855edef98b0cdadd",
    extract_initial_state,
)


@functools.cache
def initial_state() -> bytes:
    return fetch(INITIAL_STATE).read_bytes()
