"""Running a coroutine from ordinary code, with progress and Ctrl-C."""

import asyncio
import contextlib
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

T = TypeVar("T")

_TICK_SECONDS = 0.2


def drive(
    work: Coroutine[Any, Any, T],
    tick: Callable[[], None] = lambda: None,
    wind_down: Callable[[], bool] = lambda: False,
) -> T:
    """Run `work` to its end, calling `tick` meanwhile.

    The event loop has a thread of its own. So this works in a notebook, whose loop is already
    running, and Ctrl-C lands here instead of in the middle of a write. After Ctrl-C, `wind_down`
    is called in the loop: it returns True if it will end the work gently. If it does not, or at a
    second Ctrl-C, the work is cancelled. The interrupt is raised again once it has ended.
    """
    loop = new_event_loop()
    task = loop.create_task(work)
    ended = threading.Event()
    threading.Thread(target=_run, args=(loop, task, ended), daemon=True).start()
    try:
        while not ended.wait(_TICK_SECONDS):
            tick()
    except BaseException:
        _call_in(loop, lambda: wind_down() or task.cancel())
        while not ended.is_set():
            try:
                ended.wait(_TICK_SECONDS)
            except KeyboardInterrupt:
                _call_in(loop, task.cancel)
        raise
    return task.result()


def _run(loop: asyncio.AbstractEventLoop, task: asyncio.Task[Any], ended: threading.Event) -> None:
    try:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))
    finally:
        ended.set()


def _call_in(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with contextlib.suppress(RuntimeError):  # The loop has just closed by itself.
        loop.call_soon_threadsafe(callback)
