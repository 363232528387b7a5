"""Another judge for a stored run."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import msgspec
from msgspec.structs import replace

from callgauge.core.episode import Key
from callgauge.core.journal import Journal, Slot
from callgauge.core.run import Header
from callgauge.core.suite import content_hash
from callgauge.runs import arguments
from callgauge.runs.models import RunModels, open_models
from callgauge.runs.resume import without_secrets
from callgauge.store import RunWriter
from callgauge.store.config import load_config


class NewJudge:
    """Its replies wait in a channel of their own, until all verdicts are replaced at once.

    An interruption thus leaves the run as it was, and a second attempt pays for nothing twice.
    """

    def __init__(self, model: str, base_url: str | None, writer: RunWriter) -> None:
        self._config, self._writer = load_config(), writer
        self._spec = arguments.model_spec(model, {"base_url": base_url}, self._config)
        identity = msgspec.json.encode(replace(self._spec, base_url=None, headers={}))
        self.channel = f"judge {content_hash(identity)}"

    def appointed(self, header: Header) -> Header:
        models = header.settings.models | {"judge": self._spec}
        return without_secrets(replace(header, settings=replace(header.settings, models=models)))

    @asynccontextmanager
    async def open(self, header: Header) -> AsyncIterator[RunModels]:
        # A first write turns the file's log on, without which reading it would block the next.
        self._writer.set_header(header)
        async with open_models(
            {"judge": self._spec}, header.limits, self._config.prices
        ) as run_models:
            yield run_models

    def journal(self, key: Key, stored: Mapping[Slot, bytes]) -> Journal:
        """The other roles are played back, and only the judge may be asked."""
        past = {
            ("judge" if channel == self.channel else channel, position): value
            for (channel, position), value in stored.items()
            if channel != "judge"
        }

        def keep(slot: Slot, value: bytes) -> None:
            self._writer.keep(key, (self.channel, slot[1]), value)

        return Journal(past, keep, open_channels=("judge",))
