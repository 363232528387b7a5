"""The library's verbs. They wire the lower layers together, and each command calls one."""

from callgauge.api.checkup import doctor
from callgauge.api.comparing import compare
from callgauge.api.contract import check_benchmark
from callgauge.api.estimating import estimate
from callgauge.api.exporting import export
from callgauge.api.listing import list_runs, list_suites
from callgauge.api.ranking import leaderboard, model_card
from callgauge.api.replaying import replay
from callgauge.api.rescoring import rescore
from callgauge.api.results import Run, load_run
from callgauge.api.running import resume, run, run_many
from callgauge.core.chat import Message, Reply, Request, Tool, ToolCall
from callgauge.core.environment import Context, End, Environment
from callgauge.core.errors import CallgaugeError, InputError
from callgauge.core.suite import Benchmark, Group, Script, Suite, Task, content_hash
from callgauge.core.verdict import Kind, Mistake, Verdict

__all__ = [
    "Benchmark",
    "CallgaugeError",
    "Context",
    "End",
    "Environment",
    "Group",
    "InputError",
    "Kind",
    "Message",
    "Mistake",
    "Reply",
    "Request",
    "Run",
    "Script",
    "Suite",
    "Task",
    "Tool",
    "ToolCall",
    "Verdict",
    "check_benchmark",
    "compare",
    "content_hash",
    "doctor",
    "estimate",
    "export",
    "leaderboard",
    "list_runs",
    "list_suites",
    "load_run",
    "model_card",
    "replay",
    "rescore",
    "resume",
    "run",
    "run_many",
]
