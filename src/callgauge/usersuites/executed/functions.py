"""Python functions as tools. Each episode has a process of its own, which runs `host.py`."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, TextIO

from callgauge.calls import Call
from callgauge.core import jsontext
from callgauge.core.jsontext import Json
from callgauge.core.suite import content_hash
from callgauge.core.text import code
from callgauge.system.tether import tethered
from callgauge.usersuites.executed import toolbox
from callgauge.usersuites.executed.toolbox import Outcome, Program, ToolFailure

_HOST = str(Path(__file__).with_name("host.py"))
_LONGEST_LINE = 16 * toolbox.MAX_RESULT_CHARACTERS
_GRACE_SECONDS = 1.0


class Functions(Program):
    def __init__(self, folder: Path, seconds: float, file: Path) -> None:
        super().__init__(folder, seconds)
        self._file = file
        self.about = f"runs the Python file {file}"

    def digest(self) -> str:
        return content_hash(*toolbox.lines_of(self._file))

    @contextlib.asynccontextmanager
    async def _connect(self, scratch: str, seconds: float) -> AsyncIterator["_Host"]:
        with toolbox.error_log() as log:
            process = await asyncio.create_subprocess_exec(
                *tethered(sys.executable, "-BP", _HOST, str(self._file), grace=_GRACE_SECONDS),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                cwd=self.folder,
                env=os.environ | {toolbox.SCRATCH: scratch},
                limit=_LONGEST_LINE,
                start_new_session=True,  # So that Ctrl-C misses it.
            )
            try:
                host = _Host(process, log)
                await host.start(self._file.name, seconds)
                yield host
            finally:
                await _end(process)


class _Host:
    def __init__(self, process: asyncio.subprocess.Process, log: TextIO) -> None:
        assert process.stdin and process.stdout
        self._process, self._log = process, log
        self._input, self._output = process.stdin, process.stdout

    async def start(self, name: str, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                self._tools: list[Json] = (await self._answer(name))["tools"]
        except TimeoutError:
            raise ToolFailure(f"{name} did not load within {seconds:g} seconds.") from None

    async def tools(self) -> list[Json]:
        return self._tools

    async def call(self, call: Call) -> Outcome:
        if not self._input.is_closing():
            self._input.write(json.dumps([call.name, call.arguments]).encode() + b"\n")
        try:
            answer = await self._answer(f"The tool {code(call.name)}")
        except ValueError:
            raise toolbox.too_long(call.name) from None
        if "refusal" in answer:
            return Outcome.error(answer["refusal"])
        value = answer["result"]
        return Outcome(
            value if type(value) is str else json.dumps(value, ensure_ascii=False), value
        )

    async def _answer(self, who: str) -> Any:
        if not (line := await self._output.readline()).endswith(b"\n"):
            status = await self._process.wait()
            words = toolbox.last_words(self._log)
            raise ToolFailure(f"{who} ended its process, with status {status}.{words}")
        if "failure" in (answer := jsontext.decode(line)):
            raise ToolFailure(f"{who} {answer['failure']}")
        return answer


async def _end(process: asyncio.subprocess.Process) -> None:
    assert process.stdin
    process.stdin.close()
    try:
        await asyncio.wait_for(process.wait(), 3 * _GRACE_SECONDS)
    except TimeoutError:  # Where there is no tether, or if nobody reads the end of a flood.
        with contextlib.suppress(ProcessLookupError):
            process.terminate()
