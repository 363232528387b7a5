"""What the benchmarks share: a mock endpoint on loopback, and measuring a whole command."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import callgauge

SHARED = Path(os.environ.get("CALLGAUGE_SHARED") or Path(__file__).parents[2] / "shared")
CALLGAUGE = str(Path(sys.executable).with_name("callgauge"))
TASKS = 3641


@dataclass(frozen=True)
class Cost:
    cpu: float
    """User and system seconds, children included."""
    wall: float
    megabytes: float
    output: str = ""

    def __str__(self) -> str:
        return f"{self.cpu:6.2f} s CPU {self.wall:6.2f} s wall {self.megabytes:5.0f} MB"


def compile_package() -> None:
    """As an install does. An editable one may otherwise compile its source at every start."""
    compileall.compile_dir(Path(callgauge.__file__).parent, quiet=1)


def tool(name: str) -> str:
    if not (path := SHARED / "tools" / name).is_file():
        sys.exit(f"This benchmark needs {path}. Set CALLGAUGE_SHARED to the reference material.")
    return str(path)


@contextmanager
def mock(*options: str) -> Iterator[str]:
    """The base URL of a mock endpoint, which also stops by itself after 15 minutes."""
    command = [sys.executable, tool("mock_endpoint.py"), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def mock_stats(url: str) -> dict[str, Any]:
    with urllib.request.urlopen(url.removesuffix("/v1") + "/stats") as response:
        stats: dict[str, Any] = json.load(response)
        return stats


def measure(command: Sequence[str], env: Mapping[str, str] | None = None, code: int = 0) -> Cost:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.monotonic()
        process = subprocess.Popen(
            command, stdout=out, stderr=err, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode != code:
            sys.exit(f"{' '.join(command)} exited {process.returncode}:\n{err.read()[-2000:]}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return Cost(usage.ru_utime + usage.ru_stime, wall, megabytes, out.read())


def run_callgauge(url: str, *options: str, code: int = 0) -> Cost:
    """All single-turn tasks, into a run file that is thrown away."""
    command = [CALLGAUGE, "run", "bfcl/single_turn", "--model", "openai/mock", "--base-url", url]
    with tempfile.TemporaryDirectory() as runs:
        return measure([*command, *options], {"CALLGAUGE_RUNS": runs}, code)


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.cpu for cost in costs),
        statistics.median(cost.wall for cost in costs),
        max(cost.megabytes for cost in costs),
    )


def report(*targets: tuple[str, bool]) -> None:
    """Print whether each target is met, and exit 1 unless all are."""
    for text, is_met in targets:
        print(f"{'met   ' if is_met else 'MISSED'} {text}")
    sys.exit(0 if all(is_met for _, is_met in targets) else 1)
