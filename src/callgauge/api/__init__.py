"""The library's verbs. They wire the lower layers together, and each command calls one."""

from callgauge.api.checkup import doctor
from callgauge.api.comparing import compare
from callgauge.api.estimating import estimate
from callgauge.api.exporting import export
from callgauge.api.listing import list_runs, list_suites
from callgauge.api.ranking import leaderboard
from callgauge.api.replaying import replay
from callgauge.api.rescoring import rescore
from callgauge.api.results import Run, load_run
from callgauge.api.running import resume, run, run_many
from callgauge.core.errors import CallgaugeError, InputError

__all__ = [
    "CallgaugeError",
    "InputError",
    "Run",
    "compare",
    "doctor",
    "estimate",
    "export",
    "leaderboard",
    "list_runs",
    "list_suites",
    "load_run",
    "replay",
    "rescore",
    "resume",
    "run",
    "run_many",
]
