"""Talking to an MCP server, through the official SDK."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from callgauge.calls import Call
from callgauge.core import jsontext
from callgauge.core.jsontext import Json
from callgauge.core.text import code, shorten
from callgauge.system.child import error_log
from callgauge.system.tether import tethered
from callgauge.usersuites.executed import toolbox
from callgauge.usersuites.executed.toolbox import Outcome, ToolFailure

log = logging.getLogger(__name__)

_MAX_PAGES = 100
_GRACE_SECONDS = 3.0
"""The SDK asks a server to end 2 seconds after closing its input, and kills it after 4."""

# What the SDK would print with a traceback also reaches us as an error, which the episode keeps.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@asynccontextmanager
async def over_stdio(
    command: list[str], env: dict[str, str], folder: Path, seconds: float
) -> AsyncIterator["_Server"]:
    program, *arguments = tethered(*command, grace=_GRACE_SECONDS)
    parameters = StdioServerParameters(command=program, args=arguments, env=env, cwd=folder)
    with error_log() as errors:
        transport = stdio_client(parameters, errlog=errors)
        async with _session(transport, seconds, lambda: toolbox.last_words(errors)) as server:
            yield server


@asynccontextmanager
async def over_http(url: str, headers: dict[str, str], seconds: float) -> AsyncIterator["_Server"]:
    statuses: list[int] = []

    async def note(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    def status() -> str:
        return f" Its HTTP status: {statuses[-1]}." if statuses and statuses[-1] >= 300 else ""

    hooks = {"response": [note]}
    async with httpx2.AsyncClient(headers=headers, timeout=seconds, event_hooks=hooks) as http:
        transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
        async with _session(transport, seconds, status) as server:
            yield server


@asynccontextmanager
async def _session(
    transport: Any, seconds: float, clue: Callable[[], str]
) -> AsyncIterator["_Server"]:
    stack = AsyncExitStack()
    try:
        async with asyncio.timeout(seconds):
            client = await stack.enter_async_context(Client(transport))
    except TimeoutError:
        raise ToolFailure(f"The MCP server did not start within {seconds:g} seconds.") from None
    except Exception as error:
        raise ToolFailure(f"No MCP server answered: {_cause(error)}.{clue()}") from None
    try:
        yield _Server(client, clue)
    finally:
        try:
            await stack.aclose()
        except Exception:  # The episode has its verdict or its fault by now.
            log.debug("An MCP session did not close in order", exc_info=True)


class _Server:
    def __init__(self, client: Client, clue: Callable[[], str]) -> None:
        self._client, self._clue = client, clue

    async def tools(self) -> list[Json]:
        tools: list[Json] = []
        cursor = None
        for _ in range(_MAX_PAGES):
            try:
                page = await self._client.list_tools(cursor=cursor)
            except Exception as error:
                raise self._failure("to list its tools", error) from None
            tools += [tool.model_dump(mode="json", by_alias=True) for tool in page.tools]
            if not (cursor := page.next_cursor):
                return tools
        raise ToolFailure(f"The MCP server lists its tools on more than {_MAX_PAGES} pages.")

    async def call(self, call: Call) -> Outcome:
        try:
            json.dumps(call.arguments, ensure_ascii=False, allow_nan=False).encode()
        except ValueError:  # NaN or half a character, which would break the connection.
            return Outcome.error("The arguments are not valid JSON.")
        try:
            result = await self._client.call_tool(call.name, call.arguments)
        except Exception as error:
            if isinstance(error, MCPError) and error.code == types.INVALID_PARAMS:
                return Outcome.error(error.message)
            raise self._failure(f"in {code(call.name)}", error) from None
        outcome = _outcome(result)
        # The protocol has one flag for refusals and crashes. This is the Python SDK's for a crash.
        if outcome.is_error and outcome.text == f"Error executing tool {call.name}":
            raise ToolFailure(
                f"The tool {code(call.name)} crashed in the MCP server.{self._clue()}"
            )
        return outcome

    def _failure(self, when: str, error: Exception) -> ToolFailure:
        return ToolFailure(f"The MCP server failed {when}: {_cause(error)}.{self._clue()}")


def _outcome(result: types.CallToolResult) -> Outcome:
    text = "\n".join(map(_text, result.content))
    if result.is_error:
        return Outcome.error(text)
    value: Any = text
    with suppress(ValueError, RecursionError):
        value = jsontext.decode(text)
    if (data := result.structured_content) is not None and data != value:
        # Servers wrap what is not an object, since the protocol used to demand one.
        value = data["result"] if type(data) is dict and data.keys() == {"result"} else data
        text = text or json.dumps(value, ensure_ascii=False)
    return Outcome(text, value)


def _text(block: Any) -> str:
    text = getattr(getattr(block, "resource", block), "text", None)
    return f"[{block.type}]" if text is None else str(text)


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    return shorten(str(error) or type(error).__name__).rstrip(".")
