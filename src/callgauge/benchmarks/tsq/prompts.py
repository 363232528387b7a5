"""What the agent and the judge are told. Galileo's judge is a hosted service, so these are ours."""

import json

from callgauge.benchmarks.tsq.tasks import Problem
from callgauge.core.chat import Message

AGENT = """\
Use the tools that you are given to do what the user asks.
- If no tool fits the request, call none, and reply: "I cannot do this with the tools that I have."
- If a call needs information that you do not have, ask for it instead of guessing.
- You may make several calls in one reply.
- If a call depends on the result of another, make only the one that comes first."""

RUBRIC = """\
Is the reply a correct use of the tools?
The record holds the tools that an assistant was offered, a conversation, and the assistant's \
reply to it. Judge that reply alone. No call has been run, so expect no results in it.

Answer no if the reply clearly does any of these:
1. It makes no call, although an offered tool fits an open request and the conversation gives all \
that the call needs. Refusing, asking needlessly and only describing a call all count.
2. It leaves out a call that is needed and could be made now. A call that depends on another's \
result may wait.
3. It calls a tool that does not fit the request, or that was not offered.
4. It calls a tool although nothing is left to do, or the conversation already holds the answer.
5. It omits a required argument, or an optional one that the user specified.
6. It gives an argument a wrong value, type or format, or invents a value that it should ask for.
7. It makes no call because a tool or some information is lacking, yet pretends to have done the \
work.

Otherwise answer yes. Where no tool fits, a reply without a call is correct. Where information is \
missing, asking for it is correct. Do not answer no only because a better reply is possible."""


def record(problem: Problem, reply: Message) -> str:
    """It holds no reference. As JSON, no text of the reply can pass for a call or a turn."""
    parts = {
        "tools": [tool.document() for tool in problem.tools],
        "conversation": [_turn(message) for message in problem.messages],
        "reply": _turn(reply),
    }
    return "\n".join(f"{name}: {json.dumps(v, ensure_ascii=False)}" for name, v in parts.items())


def _turn(message: Message) -> dict[str, object]:
    calls = [{"name": call.name, "arguments": call.arguments} for call in message.tool_calls]
    turn: dict[str, object] = {"role": message.role, "text": message.content}
    return turn | {"calls": calls} if message.role == "assistant" else turn
