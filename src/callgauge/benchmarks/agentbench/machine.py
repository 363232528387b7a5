"""What `callgauge doctor` says of the sandbox and the database."""

from callgauge.benchmarks.agentbench.shell.image import IMAGE
from callgauge.core.check import Check
from callgauge.core.errors import InputError
from callgauge.models.access import variable
from callgauge.sandbox.shell import find_backend
from callgauge.sandbox.sql import INSTALL, SQLite, find_engine


def examine() -> list[Check]:
    return [_sandbox(), _database()]


def _sandbox() -> Check:
    try:
        backend = find_backend(IMAGE, variable("CALLGAUGE_SANDBOX"))
    except InputError as error:
        return Check("sandbox", "absent", str(error))
    return Check("sandbox", "ok", f"{backend.name} works. Its system takes {IMAGE.size}.")


def _database() -> Check:
    named = variable("CALLGAUGE_DATABASE")
    try:
        version = (engine := find_engine(named)).version()
    except InputError as error:  # An old server that just lies on PATH is nobody's mistake.
        return Check("database", "failed" if named else "absent", str(error))
    if isinstance(engine, SQLite):
        return Check("database", "absent", f"SQLite stands in. For a server, run: {INSTALL}")
    return Check("database", "ok", f"{version}.")
