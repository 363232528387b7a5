"""Measures how well language models call tools and act as agents.

The names in `__all__` are the public API. Every submodule is internal, and may change.
"""

from typing import TYPE_CHECKING

from callgauge.core.version import VERSION

__version__ = VERSION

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

if TYPE_CHECKING:
    from callgauge.api import (
        Benchmark,
        CallgaugeError,
        Context,
        End,
        Environment,
        Group,
        InputError,
        Kind,
        Message,
        Mistake,
        Reply,
        Request,
        Run,
        Script,
        Suite,
        Task,
        Tool,
        ToolCall,
        Verdict,
        check_benchmark,
        compare,
        content_hash,
        doctor,
        estimate,
        export,
        leaderboard,
        list_runs,
        list_suites,
        load_run,
        model_card,
        replay,
        rescore,
        resume,
        run,
        run_many,
    )
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that `callgauge --help` does not wait for the engine.
        if name not in __all__:
            raise AttributeError(f"module 'callgauge' has no attribute {name!r}")
        from callgauge import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return __all__
