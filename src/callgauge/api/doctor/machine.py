"""What this machine has: folders, data, programs, extras and keys."""

import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from callgauge.benchmarks import all_benchmarks
from callgauge.core.check import Check
from callgauge.core.errors import InputError
from callgauge.core.extras import how_to_install
from callgauge.core.suite import Benchmark
from callgauge.core.text import count, some
from callgauge.models.access import variable
from callgauge.models.providers import PROVIDERS
from callgauge.sources import cache_folder
from callgauge.store.config import load_config
from callgauge.store.paths import runs_folder


def examine() -> Iterator[Check]:
    yield _folder("runs folder", runs_folder(), "CALLGAUGE_RUNS")
    yield _folder("cache folder", cache_folder(), "CALLGAUGE_CACHE")
    yield _config()
    yield _keys()
    for benchmark in (benchmarks := list(all_benchmarks())):
        yield from _benchmark(benchmark)
    yield from _extras()
    for benchmark in benchmarks:
        yield from benchmark.examine()
    yield Check("SQLite", "ok", f"Version {sqlite3.sqlite_version}.")


def _folder(name: str, folder: Path, setting: str) -> Check:
    folder = folder.absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Check(name, "failed", f"Cannot write in {folder}. Set {setting} to another folder.")
    return Check(
        name, "ok", f"{folder}, with {shutil.disk_usage(existing).free / 1e9:,.1f} GB free."
    )


def _config() -> Check:
    try:
        config = load_config()
    except InputError as error:
        return Check("config", "failed", str(error))
    if config == type(config)():
        return Check("config", "absent", "No settings in a callgauge.toml here.")
    return Check(
        "config",
        "ok",
        f"{count(len(config.models), 'model')}, {count(len(config.prices), 'price')}.",
    )


def _keys() -> Check:
    if found := sorted({one.key_env for one in PROVIDERS.values() if variable(one.key_env)}):
        return Check("keys", "ok", f"Set: {', '.join(found)}.")
    return Check("keys", "absent", "No provider's key is set. Servers on loopback need none.")


def _benchmark(benchmark: Benchmark) -> Iterator[Check]:
    lacking: dict[str, list[str]] = {}
    for suite in benchmark.suites:
        if need := suite.lacks():
            lacking.setdefault(need, []).append(suite.name)
    try:
        for suite in [suite for suite in benchmark.suites if not suite.lacks()][:1]:
            suite.tasks(suite.modes[0])
    except InputError as error:
        yield Check(f"{benchmark.name} data", "failed", str(error))
    else:
        yield Check(f"{benchmark.name} data", "ok", "It can be fetched, and matches its pin.")
        ready = [suite.name.partition("/")[2] for suite in benchmark.suites if not suite.lacks()]
        if ready:
            detail = f"Ready: {', '.join(ready)}." if lacking else "All are ready."
            yield Check(f"{benchmark.name} suites", "ok", detail)
    for need, suites in lacking.items():
        yield Check(some(suites), "absent", need)


def _extras() -> Iterator[Check]:
    missing: dict[str, list[str]] = {}
    for requirement in metadata.requires("callgauge") or ():
        match = re.match(r"([\w.-]+).*extra == .(\w+)", requirement)
        if match and match[2] != "dev":
            missing.setdefault(match[2], [])
            if not any(metadata.distributions(name=match[1])):
                missing[match[2]].append(match[1])
    for extra, packages in missing.items():
        cure = f"Lacks {', '.join(packages)}. {how_to_install(extra)}"
        yield Check(
            f"extra {extra}", "absent" if packages else "ok", cure if packages else "Installed."
        )
