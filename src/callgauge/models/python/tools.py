"""A task's tools as callables, for an agent with its own loop. This runs in the worker."""

import asyncio
import inspect
import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, Literal

Json = dict[str, Any]

LINGER_SECONDS = 0.05
"""Calls from other threads or tasks that follow each other this closely are one reply."""
_HOPS = 50
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


class EpisodeOver(BaseException):
    """It is no `Exception`, which frameworks catch and show to their model as the tool's error."""


class CallBridge:
    """Turns the calls of one request into replies, and hands each caller its results."""

    def __init__(self, send: Callable[[Json], None]) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._unsent: list[tuple[Json, Future[str]]] = []
        self._sent: deque[list[Future[str]]] = deque()
        self._is_closed = False
        self.on_close: Callable[[], object] = lambda: None

    def call(self, calls: list[Json]) -> list[str]:
        futures = self._add(calls)
        if threading.current_thread() is not threading.main_thread():
            time.sleep(LINGER_SECONDS)
        self._flush(futures)
        try:
            return [future.result() for future in futures]
        except CancelledError:
            raise EpisodeOver from None

    async def call_async(self, calls: list[Json]) -> list[str]:
        futures = self._add(calls)
        try:
            await asyncio.sleep(LINGER_SECONDS)
            for _ in range(_HOPS):  # On a busy machine, time can pass while no other task runs.
                await asyncio.sleep(0)
        finally:
            self._flush(futures)
        return [await asyncio.wrap_future(future) for future in futures]

    def answer(self, results: list[str]) -> None:
        with self._lock:
            for future, result in zip(
                self._sent.popleft() if self._sent else (), results, strict=False
            ):
                if future.set_running_or_notify_cancel():
                    future.set_result(result)

    def close(self) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            waiting = [future for batch in self._sent for future in batch]
            waiting += [future for _, future in self._unsent]
            self._sent.clear()
            self._unsent.clear()
        self.on_close()
        for future in waiting:
            future.cancel()

    def _add(self, calls: list[Json]) -> list[Future[str]]:
        futures: list[Future[str]] = [Future() for _ in calls]
        with self._lock:
            if self._is_closed:
                raise EpisodeOver
            self._unsent += zip(calls, futures, strict=True)
        return futures

    def _flush(self, own: list[Future[str]]) -> None:
        """The last of the callers that came together sends for them all."""
        with self._lock:
            if self._unsent and self._unsent[-1][1] in own:
                batch, self._unsent = self._unsent, []
                self._sent.append([future for _, future in batch])
                self._send({"calls": [call for call, _ in batch]})


class Tools(dict[str, Callable[..., Any]]):
    """By name. They are awaited if the agent is async, and each gives its result as text."""

    def __init__(self, schemas: list[Json], bridge: CallBridge, is_async: bool) -> None:
        self._bridge, self._is_async = bridge, is_async
        super().__init__({one["function"]["name"]: self._callable(one) for one in schemas})

    def __missing__(self, name: str) -> Callable[..., Any]:
        """A call to a tool that was not offered is a mistake to be scored, and not a crash."""
        return self._callable({"function": {"name": name, "description": "", "parameters": {}}})

    def together(self, calls: Iterable[tuple[str, Json | str]]) -> Any:
        """Make several calls as one reply, and give their results. Text goes as it is."""
        written = [_written(name, arguments) for name, arguments in calls]
        return self._bridge.call_async(written) if self._is_async else self._bridge.call(written)

    def _callable(self, schema: Json) -> Callable[..., Any]:
        function = schema["function"]
        name, signature = str(function["name"]), _signature(function["parameters"])
        names, unset = list(signature.parameters), _never_null(function["parameters"])

        def call(positional: tuple[Any, ...], named: Json) -> list[tuple[str, Json | str]]:
            if len(positional) > len(names):
                raise TypeError(f"{name}() takes {len(names)} arguments")
            given = dict(zip(names, positional, strict=False)) | named
            # Frameworks fill in the signature's defaults, where the model gave nothing.
            return [(name, {k: v for k, v in given.items() if v is not None or k not in unset})]

        def blocking(*positional: Any, **named: Any) -> Any:
            return self.together(call(positional, named))[0]

        async def awaited(*positional: Any, **named: Any) -> Any:
            return (await self.together(call(positional, named)))[0]

        tool: Any = awaited if self._is_async else blocking
        tool.__name__ = tool.__qualname__ = name
        tool.__doc__, tool.__signature__, tool.schema = function["description"], signature, schema
        hints = {key: one.annotation for key, one in signature.parameters.items()}
        tool.__annotations__ = hints | {"return": str}
        return tool  # type: ignore[no-any-return]


def plain(value: Any) -> Any:
    """For `json.dumps`: the objects of the vendors' SDKs are pydantic models."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _written(name: str, arguments: Json | str) -> Json:
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=plain)
    return {"function": {"name": name, "arguments": arguments}}


def _properties(schema: Json) -> Json:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _never_null(schema: Json) -> set[str]:
    """The optional parameters for which None can only mean "not given"."""
    return {
        name
        for name, one in _properties(schema).items()
        if name not in schema.get("required", ()) and '"null"' not in json.dumps(one)
    }


def _signature(schema: Json) -> inspect.Signature:
    parameters = []
    for name, one in _properties(schema).items():
        default = inspect.Parameter.empty if name in schema.get("required", ()) else None
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters.append(inspect.Parameter(name, kind, default=default, annotation=_hint(one)))
    parameters.sort(key=lambda parameter: parameter.default is None)
    return inspect.Signature(parameters, return_annotation=str)


def _hint(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return Any
    with suppress(KeyError, TypeError):
        if schema["enum"] and all(isinstance(value, str | int) for value in schema["enum"]):
            return Literal[tuple(schema["enum"])]
    if schema.get("type") == "array":
        return list[_hint(schema.get("items"))]  # type: ignore[misc]
    return _TYPES.get(str(schema.get("type")), Any)
