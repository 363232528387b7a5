"""The library's verbs. They wire the lower layers together, and each command calls one."""

from callgauge.api.listing import list_runs, list_suites
from callgauge.api.replaying import replay
from callgauge.api.results import Run, load_run
from callgauge.api.running import resume, run
from callgauge.core.errors import CallgaugeError, InputError

__all__ = [
    "CallgaugeError",
    "InputError",
    "Run",
    "list_runs",
    "list_suites",
    "load_run",
    "replay",
    "resume",
    "run",
]
