"""The library's verbs. They wire the lower layers together, and each command calls one."""

from callgauge.api.compare import compare
from callgauge.api.doctor import doctor
from callgauge.api.estimate import estimate
from callgauge.api.export import export
from callgauge.api.leaderboard import leaderboard, model_card
from callgauge.api.replay import replay
from callgauge.api.rescore import rescore
from callgauge.api.run import resume, run, run_many
from callgauge.api.suites import list_runs, list_suites
from callgauge.core.chat import Message, Reply, Request, Tool, ToolCall
from callgauge.core.environment import Context, End, Environment
from callgauge.core.errors import CallgaugeError, InputError
from callgauge.core.suite import Benchmark, Group, Script, Suite, Task, content_hash
from callgauge.core.verdict import Kind, Mistake, Verdict
from callgauge.runs.contract import check_benchmark
from callgauge.runs.results import Run, load_run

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
