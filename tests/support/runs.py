"""Run files with the episodes that a test wants, made by the real writer."""

from callgauge.core.chat import Message, Tool, ToolCall, Usage
from callgauge.core.episode import Ending, Episode, Fault, Transcript
from callgauge.core.run import Header, ModelSpec, Settings, SuitePlan
from callgauge.core.verdict import Kind, Mistake, Verdict
from callgauge.store import RunWriter, run_path

HOSTILE = (
    '=1+1</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1">'
    "\x1b]0;title\x07\x1b[31m[bold red]x[/] | `a` **b** [c](http://127.0.0.1/) @team\n# d ]]>\uffff"
)


def episode(suite, number, score, trial=0, text="Hello.", cost=None, seconds=1.0, **fields):
    """A score of None is an error."""
    task = fields.pop("task", f"{suite.rpartition('/')[2]}_{number}")
    mistake = None if score == 1 else Mistake(Kind.WRONG_ARGUMENT, f"got {text}")
    call = ToolCall("greet", f'{{"words": "{text}"}}')
    usual = {
        "task_hash": "hash",
        "cluster": task,
        "ending": Ending.ERROR if score is None else Ending.FINISHED,
        "verdict": None if score is None else Verdict(score, mistake=mistake, expected="greet()"),
        "fault": Fault("agent", text) if score is None else None,
        "usage": {"agent": Usage(1, seconds, cost=cost, unpriced=int(cost is None))},
        "transcript": Transcript(
            (Message("user", f"Question {number}?"), Message("assistant", text, (call,))),
            (Tool("greet", text, {}),),
        ),
    }
    return Episode(suite=suite, task=task, trial=trial, mode="fc", **usual | fields)


def played(scores, suite="toy/many", **fields):
    return [episode(suite, number, score, **fields) for number, score in enumerate(scores)]


def passing(passed, of, **fields):
    return played([1.0] * passed + [0.0] * (of - passed), **fields)


def header(episodes, model="openai/m", plan=None, **fields):
    """`plan` has the fields that all suites' plans differ in from the usual."""
    plans = []
    for suite in dict.fromkeys(one.suite for one in episodes):
        own = [one for one in episodes if one.suite == suite and one.is_scored]
        tasks = len({one.task for one in own})
        usual = {"size": tasks, "tasks": tasks, "episodes": len(own), "fingerprint": {"data": "1"}}
        plans.append(SuitePlan(suite, ("fc",), **usual | (plan or {})))
    settings = Settings(tuple(one.name for one in plans), {"agent": ModelSpec(model)})
    created = fields.pop("created", "2026-01-01T00:00:00+00:00")
    return Header(created, "0", settings, tuple(plans), **fields)


def store(name, episodes, **fields):
    with RunWriter(run_path(name)) as writer:
        writer.set_header(header(episodes, **fields))
        writer.add(episodes)
    return writer.path
