"""A wheel, fetched by the user's own package client so that their index settings apply."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from callgauge.core.jsontext import dig
from callgauge.sources.origins import Download

_PYTHON = sysconfig.get_python_version()
# Without --only-binary, a client would run a source distribution's build script. The client may
# belong to an older Python, for which the index would offer nothing.
_OPTIONS = ("--no-deps", "--only-binary=:all:", f"--python-version={_PYTHON}", "--quiet")


class _RuledOut(OSError):
    """The user's settings for uv offer no such wheel, so no other client is to look elsewhere."""


class Wheel(Struct, frozen=True):
    requirement: str

    def save(self, target: Path) -> None:
        failures = []
        for client in _clients():
            try:
                return client(self.requirement, target)
            except OSError as error:
                failures.append(str(error))
                if isinstance(error, _RuledOut):
                    break
        raise OSError(
            "; ".join(dict.fromkeys(failures)) or "pip or uv is needed, and neither is on PATH"
        )


def _clients() -> Iterator[Callable[[str, Path], None]]:
    if importlib.util.find_spec("pip"):
        yield partial(_with_pip, [sys.executable, "-m", "pip"])
        return
    if uv := shutil.which(os.environ.get("UV", "uv")):
        yield partial(_with_uv, uv)
    # This uv may be too old, or its index may want a password that only pip's settings have.
    for bundled in Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"):
        yield partial(_with_pip, [sys.executable, str(bundled / "pip")])
    if program := shutil.which("pip3") or shutil.which("pip"):
        yield partial(_with_pip, [program])


def _with_pip(pip: list[str], requirement: str, target: Path) -> None:
    options = [*_OPTIONS, "--no-input", "--retries=2", "--dest", str(target.parent)]
    _run(f"pip download {requirement}", [*pip, "download", *options, requirement])
    if not target.is_file():
        raise OSError(f"`pip download {requirement}` gave no {target.name}")


def _with_uv(uv: str, requirement: str, target: Path) -> None:
    """uv cannot download a wheel without unpacking it, but its lock file says where that is."""
    command = [uv, "pip", "compile", "-", "--format=pylock.toml", "--python", sys.executable]
    lock = _run(f"uv pip compile {requirement}", [*command, *_OPTIONS], requirement)
    wheel = dig(tomllib.loads(lock), "packages", 0, "wheels", 0) or {}
    place = urlsplit(wheel.get("url", ""))
    if place.scheme.startswith("http"):
        Download(wheel["url"]).save(target)
    else:
        from urllib.request import url2pathname

        shutil.copyfile(wheel.get("path") or url2pathname(place.path), target)


def _run(name: str, command: list[str], given: str = "") -> str:
    from rich.console import Console

    with Console(stderr=True).status("Downloading"):
        done = subprocess.run(
            command, input=given, capture_output=True, encoding="utf-8", errors="replace"
        )
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2].strip()
        kind = _RuledOut if "No solution found" in done.stderr else OSError
        raise kind(f"`{name}` failed ({last_line})")
    return done.stdout
