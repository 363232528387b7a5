"""An RDF file, loaded once into a pyoxigraph store in the cache.

A running query cannot be interrupted, so queries go to a child process, which can be ended.
"""

import asyncio
import functools
import gzip
import hashlib
import logging
import shutil
import sys
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO, cast

from callgauge.core.errors import InputError, RequestError
from callgauge.core.services import service
from callgauge.core.text import shorten
from callgauge.sources import cached
from callgauge.system.child import Child, Died

log = logging.getLogger(__name__)

EXTENSIONS = ("nt", "ttl", "rdf")
SECONDS = 60.0

_PROGRAM = Path(__file__).with_name("store_process.py")


def extension(file: Path) -> str | None:
    found = file.name.lower().removesuffix(".gz").rpartition(".")[2]
    return found if found in EXTENSIONS else None


def digest(file: Path) -> str:
    try:
        status = file.stat()
        return _digest(file, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error


@functools.cache
def _digest(file: Path, *version: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def build(file: Path) -> Path:
    """The folder of the file's store. The cache holds files, so one marks it as whole."""
    import pyoxigraph

    def load(marker: Path) -> None:
        log.info("Loading %s (needed once)", file.name)
        folder = marker.parents[1] / "store"
        shutil.rmtree(folder, ignore_errors=True)
        store = pyoxigraph.Store(folder)
        form = pyoxigraph.RdfFormat.from_extension(extension(file) or "")
        try:
            with _open(file) as stream:
                store.bulk_load(stream, form, lenient=True)  # Freebase has invalid IRIs.
        except (SyntaxError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{file} cannot be read as RDF: {shorten(str(error))}") from None
        store.flush()
        marker.touch()

    series = pyoxigraph.__version__.rpartition(".")[0]
    return cached(Path("freebase", f"{digest(file)}-{series}", "whole"), load).with_name("store")


def _open(file: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(file)) if file.suffix.lower() == ".gz" else file.open("rb")


async def select(file: Path, query: str) -> list[str]:
    return await (await service(_opened, file)).select(query)


class _Store:
    def __init__(self, folder: Path) -> None:
        self._command = (sys.executable, "-P", str(_PROGRAM), str(folder), str(SECONDS))
        self._turn = asyncio.Lock()
        self._child: Child | None = None

    async def select(self, query: str) -> list[str]:
        async with self._turn:
            try:
                self._child = self._child or await Child.start(*self._command, limit=1 << 30)
                self._child.send(query)
                values: list[str] = await self._child.receive()
            except (OSError, ValueError, Died):
                await self.stop()
                raise RequestError(
                    f"The embedded Freebase failed on a query, or took over {SECONDS:g} seconds."
                ) from None
            except asyncio.CancelledError:
                await self.stop()  # Or else the next query would get this one's answer.
                raise
        return values

    async def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            await child.close()


@asynccontextmanager
async def _opened(file: Path) -> AsyncIterator[_Store]:
    store = _Store(await asyncio.to_thread(build, file))
    try:
        yield store
    finally:
        await store.stop()
