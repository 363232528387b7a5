"""Where a source comes from when no mirror has it."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from callgauge.core.errors import InputError
from callgauge.sources.cache import Source


class Download(Struct, frozen=True):
    url: str
    patience: float = 60
    """How many seconds the server may stay silent."""

    def save(self, target: Path) -> None:
        import http.client
        import urllib.request

        from rich.console import Console
        from rich.progress import DownloadColumn, Progress

        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), DownloadColumn())
        bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        try:
            response = urllib.request.urlopen(self.url, timeout=self.patience)
            with response, target.open("wb") as out:
                job = bar.add_task("Downloading", total=response.length)
                with bar:
                    while chunk := response.read(1 << 16):
                        bar.advance(job, out.write(chunk))
                if response.length:
                    raise OSError("the transfer was cut short")
        except http.client.HTTPException as error:
            raise OSError(f"the transfer broke ({error!r})") from error


class Derivation(Struct, frozen=True):
    """Data that upstream keeps inside its code, and that `make` takes out of other sources."""

    make: Callable[[], bytes]

    def save(self, target: Path) -> None:
        try:
            target.write_bytes(self.make())
        except InputError as error:
            # What a mirror should hold is the derived file, so that is the one to name.
            if isinstance(error.__cause__, OSError):
                raise error.__cause__ from None
            raise


def github(repository: str, commit: str, path: str, sha256: str, patience: float = 60) -> Source:
    url = f"https://raw.githubusercontent.com/{repository}/{commit}/{path}"
    return Source(f"{repository}/{path}", sha256, Download(url, patience))


def derived(repository: str, name: str, sha256: str, make: Callable[[], bytes]) -> Source:
    """A file that a mirror keeps under `derived/`. What `make` gives is verified like any other."""
    return Source(f"{repository}/derived/{name}", sha256, Derivation(make))
