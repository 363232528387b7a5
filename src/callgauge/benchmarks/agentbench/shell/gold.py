"""An agent that runs the task's example script, and answers with the output."""

import shlex

from callgauge.benchmarks.agentbench.dialogue import calling
from callgauge.benchmarks.agentbench.shell.actions import HEADING
from callgauge.benchmarks.agentbench.shell.tasks import Problem
from callgauge.core.chat import Message, Mode, Request
from callgauge.core.suite import Script
from callgauge.sandbox.shell.supervisor import ENVIRONMENT


def play(problem: Problem, mode: Mode) -> Script:
    if problem.match is not None:
        return Script([_answer(mode, problem.match)])
    assert problem.example
    script = problem.example.code
    if problem.comparator:
        # The script takes the shell's place, so it sees the same processes as in the check.
        settings = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
        command = shlex.join(["env", "-i", *settings, *problem.checks[0].command("")])
        script = f"cd; stty -onlcr; exec {command} </dev/null 2>/dev/null"

    def repeat_output(request: Request) -> Message:
        output = request.messages[-1].content.partition(HEADING)[2].strip()
        # The paper's protocol reads one line, and a chore may print several.
        return _answer(mode, output if problem.comparator else " ".join(output.split()))

    return Script([_bash(mode, script), repeat_output])


def _bash(mode: Mode, script: str) -> Message:
    if mode == "prompt":
        return Message("assistant", f"Act: bash\n\n```bash\n{script}\n```")
    return calling("bash_action", script=script)


def _answer(mode: Mode, text: str) -> Message:
    if mode == "prompt":
        return Message("assistant", f"Act: answer({text})")
    return calling("answer_action", answer=text)
