"""The simulated APIs of the Agent tasks, for both languages and both loops."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from callgauge.benchmarks.acebench.upstream import Language
from callgauge.benchmarks.acebench.world.food import FoodPlatform
from callgauge.benchmarks.acebench.world.phone import BaseApi, MessageApi, ReminderApi
from callgauge.benchmarks.acebench.world.travel import Travel
from callgauge.core.jsontext import Json

_APIS = {api.__name__: api for api in (BaseApi, MessageApi, ReminderApi, FoodPlatform, Travel)}
_ONLY_IN_CHINESE = ("mark_as_notified", "search_reminders")
_NUMBERED = ("inbox", "reminder_list")


class World:
    """The APIs of one episode. Each of their operations can be called, offered or not."""

    def __init__(
        self, language: Language, classes: Sequence[str], config: Json, initial_state: bytes
    ) -> None:
        device = {"wifi": False, "logged_in": True} | config.get("BaseApi", {})
        states = msgspec.json.decode(initial_state)[language] | {"BaseApi": device}
        for state in states.values():
            for name in state.keys() & _NUMBERED:
                state[name] = {int(key): entry for key, entry in state[name].items()}
        self._apis = {name: _APIS[name](language, states[name], device) for name in classes}
        self.operations: dict[str, Callable[..., Any]] = {
            name: getattr(api, name)
            for api in self._apis.values()
            for name, member in vars(type(api)).items()
            if callable(member)
            and not name.startswith("_")
            and (language == "zh" or name not in _ONLY_IN_CHINESE)
        }

    def snapshot(self) -> dict[str, Json]:
        """What is scored of each API's state, as it would be after a trip through JSON."""
        return {
            name: {part: _plain(api.state[part]) for part in api.scored}
            for name, api in self._apis.items()
        }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
