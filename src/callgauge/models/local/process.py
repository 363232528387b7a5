"""Starting and stopping the embedded server.

It is a process of its own so that a crash in native code costs no run, and Ctrl-C never waits.
"""

import asyncio
import os
import secrets
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.models.local import weights
from callgauge.system.child import Child, Died, last_error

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
    async with await Child.start(*command, env={**_PATIENT, **os.environ}) as child:
        child.send(order)
        try:
            address = await child.receive()
        except Died:
            cause = last_error(child.log, "error|failed") or "it stopped without a message"
            raise InputError(f"llama.cpp cannot load {file}: {cause}") from None
        yield f"{address}/v1", key


def _threads() -> int:
    if (wanted := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(wanted):
        return int(wanted)
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(usable, 8)  # Generating is bound by memory: more threads only wait for each other.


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
