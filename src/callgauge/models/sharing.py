"""Having a server to oneself for one request, which tells a full server from an overflow."""

import asyncio
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

_SERVERS: WeakValueDictionary[object, "Sharing"] = WeakValueDictionary()


class Sharing:
    """Counts the requests at one server. Those of all roles and runs, since they share memory."""

    def __init__(self) -> None:
        self._in_flight = 0
        self._turn = asyncio.Lock()
        self._idle = asyncio.Event()

    @classmethod
    def of(cls, url: str) -> "Sharing":
        return _SERVERS.setdefault((asyncio.get_running_loop(), urlsplit(url).netloc), cls())

    async def enter(self, is_alone: bool) -> None:
        if is_alone or self._turn.locked():
            await self._turn.acquire()
            try:
                while is_alone and self._in_flight:
                    self._idle.clear()
                    await self._idle.wait()
            except asyncio.CancelledError:
                self._turn.release()
                raise
            if not is_alone:
                self._turn.release()
        self._in_flight += 1

    def leave(self, is_alone: bool) -> None:
        self._in_flight -= 1
        if is_alone:
            self._turn.release()
        elif not self._in_flight:
            self._idle.set()
