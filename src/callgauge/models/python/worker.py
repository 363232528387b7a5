"""The process in which the user's function runs."""

import asyncio
import functools
import importlib
import importlib.util
import inspect
import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from callgauge.models.python.tools import CallBridge, Json, Tools, plain

_EXIT_SECONDS = 3.0


class _Unusable(Exception):
    pass


class _Connection:
    """The connection to the run. It takes over standard input and output before the agent can."""

    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # The run's standard output may be JSON for another program.
        sys.stdout = sys.stderr
        self.requests: queue.SimpleQueue[tuple[Json, CallBridge] | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, event: Json) -> None:
        self._out.write(json.dumps(event, default=plain).encode() + b"\n")
        self._out.flush()

    def _listen(self) -> None:
        bridge = CallBridge(self.send)
        for event in map(json.loads, self._in):
            if "request" in event:
                self.requests.put((event["request"], bridge := CallBridge(self.send)))
            elif "results" in event:
                bridge.answer(event["results"])
            else:
                bridge.close()
        # The run has ended, or was killed. Exit handlers get a moment, as tracers flush in them.
        bridge.close()
        self.requests.put(None)
        time.sleep(_EXIT_SECONDS)
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)  # With the programs that the agent started.
        os._exit(1)


class _Agent:
    def __init__(self, name: str) -> None:
        place, _, attribute = name.rpartition(":")
        module = _import(place)
        try:
            self._function: Any = functools.reduce(getattr, attribute.split("."), module)
        except AttributeError:
            raise _Unusable(f"{place} has no `{attribute}`.") from None
        self.has_loop = _has_loop(self._function, attribute)
        candidates = (self._function, inspect.unwrap(self._function), self._function.__call__)
        self._is_async = any(map(inspect.iscoroutinefunction, candidates))
        self._runner = asyncio.Runner()  # One loop throughout: async clients stay bound to theirs.
        self.version = _version(module, self._function)

    def answer(self, request: Json, bridge: CallBridge) -> Any:
        try:
            if self.has_loop:
                tools = Tools(request.get("tools", []), bridge, self._is_async)
                value = self._function(request["messages"], tools)
            else:
                value = self._function(request)
            return (
                self._runner.run(_awaited(value, bridge)) if inspect.isawaitable(value) else value
            )
        finally:
            bridge.close()


async def _awaited(value: Awaitable[Any], bridge: CallBridge) -> Any:
    task = asyncio.ensure_future(value)
    bridge.on_close = functools.partial(task.get_loop().call_soon_threadsafe, task.cancel)
    return await task


def _version(module: Any, function: Any) -> str:
    """The checksum of the module's file, and of the function's if it was imported from another."""
    names = [getattr(module, "__file__", None) or ""]
    with suppress(TypeError):
        names.append(inspect.getfile(inspect.unwrap(function)))
    files = filter(Path.is_file, dict.fromkeys(Path(name).resolve() for name in names))
    return ", ".join(f"{file.name} {zlib.crc32(file.read_bytes()):08x}" for file in files)


def _import(place: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))
    if place.endswith(".py"):
        if not (file := Path(place).expanduser().absolute()).is_file():
            raise _Unusable(f"There is no file {file}.")
        sys.path.insert(0, str(file.parent))
        return _load(file)
    if place in sys.modules and (file := Path(f"{place}.py").absolute()).is_file():
        return _load(file)
    try:
        return importlib.import_module(place)
    except ModuleNotFoundError as error:
        if not f"{place}.".startswith(f"{error.name}."):
            raise
        raise _Unusable(f"There is no module {place}, in {Path.cwd()} or installed.") from None


def _load(file: Path) -> Any:
    """By its path, since its name may be that of another module, such as `queue`."""
    is_taken = file.stem in sys.modules or file.stem in sys.stdlib_module_names
    name = f"{file.stem}_agent" if is_taken else file.stem
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _has_loop(function: Callable[..., Any], name: str) -> bool:
    """By how many arguments it takes, and by their names where both shapes could be meant."""
    doubt = ""
    if callable(function):
        signature = inspect.signature(function)
        takes_one, takes_two = _takes(signature, 1), _takes(signature, 2)
        names = list(signature.parameters)
        if takes_two and (not takes_one or (names[1:2] == ["tools"] and names[0] != "request")):
            return True
        if takes_one and (names[0] == "request" or not (takes_two or "tools" in names)):
            return False
        doubt = " It could be either, so give its parameters those names, with no `*`." * takes_one
    raise _Unusable(
        f"`{name}` must be a function of (request), which gives one reply, or of "
        f"(messages, tools), which runs its own loop.{doubt}"
    )


def _takes(signature: inspect.Signature, count: int) -> bool:
    try:
        signature.bind(*[None] * count)
    except TypeError:
        return False
    return True


def _failure(error: BaseException) -> Json:
    """With the innermost place in the user's own code, or else in a library."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    ours = (str(Path(__file__).parent), str(Path(json.__file__).parents[1]), "<")
    frames = traceback.extract_tb(error.__traceback__)
    frames_outside = [one for one in frames if not one.filename.startswith(ours)]
    own = [one for one in frames_outside if "site-packages" not in one.filename] or frames_outside
    where = f" in {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""
    said = f": {error}" if str(error) else ""
    details = "".join(traceback.format_exception(error))
    return {"error": f"raised {type(error).__name__}{where}{said}", "details": details}


def main() -> None:
    connection = _Connection()
    try:
        agent = _Agent(sys.argv.pop())
    except _Unusable as error:
        connection.send({"error": f"cannot be used. {error}"})
        return
    except BaseException as error:
        connection.send(_failure(error))
        return
    connection.send({"shape": "loop" if agent.has_loop else "reply", "version": agent.version})
    while asked := connection.requests.get():
        try:
            connection.send({"returned": agent.answer(*asked)})
        except BrokenPipeError:
            return
        except BaseException as error:  # `sys.exit` too.
            connection.send(_failure(error))


if __name__ == "__main__":
    main()
