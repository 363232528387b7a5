"""Starting and stopping the embedded server.

It is a process of its own so that a crash in native code costs no run, and Ctrl-C never waits.
"""

import asyncio
import json
import os
import secrets
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import TypeVar

from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.models.local import weights

Given = TypeVar("Given")
Made = TypeVar("Made")

_PACKAGES = ("xllamacpp", "gguf", "huggingface_hub")
_PATIENT = {"GOMP_SPINCOUNT": "1000"}
"""By default its threads spin while they wait for each other, and so starve on a busy machine."""


@asynccontextmanager
async def serve(name: str) -> AsyncIterator[tuple[str, str]]:
    """The base URL of a server for the named model, and the key that keeps other users out."""
    async with serve_file(await find_weights(name), slots=1) as served:
        yield served


async def find_weights(name: str) -> Path:
    if need := missing_extra("local", *_PACKAGES):
        raise InputError(f"The embedded model is not installed. {need}")
    return await in_background(weights.find, name)


@asynccontextmanager
async def serve_file(file: Path, slots: int) -> AsyncIterator[tuple[str, str]]:
    """`slots` is how many requests it works on at once."""
    key = secrets.token_hex(16)
    order = {"path": str(file), "key": key, "slots": slots, "threads": _threads()}
    command = (sys.executable, "-P", "-m", f"{__package__}.server")
    with tempfile.TemporaryFile() as log:
        # In a session of its own, it does not get the terminal's Ctrl-C and can finish its reply.
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=log,
            start_new_session=True,
            env={**_PATIENT, **os.environ},
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(json.dumps(order).encode() + b"\n")
            if not (address := (await process.stdout.readline()).decode().strip()):
                log.seek(0)
                raise InputError(f"llama.cpp cannot load {file}: {_complaint(log.read())}")
            yield f"{address}/v1", key
        finally:
            process.stdin.close()
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


def _threads() -> int:
    if (wanted := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(wanted):
        return int(wanted)
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(usable, 8)  # Generating is bound by memory: more threads only wait for each other.


def _complaint(log: bytes) -> str:
    lines = log.decode(errors="replace").strip().splitlines() or ["it stopped without a message"]
    return next((line for line in lines if "error" in line or "failed" in line), lines[-1]).strip()


async def in_background(work: Callable[[Given], Made], given: Given) -> Made:
    """Like `asyncio.to_thread`, but leaving the program does not wait for a long download."""
    future: Future[Made] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work(given))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
