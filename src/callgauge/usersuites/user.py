"""The simulated user."""

from callgauge.core.chat import Message, Request
from callgauge.core.environment import SupportModel

STOP = "###STOP###"

_GREETING = "Hello! How can I help you?"
_SAMPLING = {"temperature": 0.0, "max_tokens": 4000}
_INSTRUCTIONS = """\
You play a user who is talking to an assistant. This is your situation:

{situation}

Write only the user's next message, briefly. Give a detail when you are asked for it, and invent \
none. When the assistant has done all that you want, or cannot, reply with {stop} alone."""


class SimulatedUser:
    def __init__(self, model: SupportModel, situation: str, opening: str | None) -> None:
        self._model = model
        system = Message("system", _INSTRUCTIONS.format(situation=situation, stop=STOP))
        self._heard = [system]
        """Only what was spoken, with the roles swapped."""
        if opening is not None:
            self._heard += [Message("user", _GREETING), Message("assistant", opening)]

    async def answer(self, text: str = _GREETING) -> str:
        self._heard.append(Message("user", text if text.strip() else "(no reply)"))
        request = Request(tuple(self._heard), sampling=_SAMPLING)
        # A user who leaves before asking for anything has not tested the agent.
        is_first = len(self._heard) == 2
        said = await self._model.insist(
            request,
            lambda one: None if is_first and STOP in one else one.strip() or None,
            "a message",
        )
        self._heard.append(Message("assistant", said))
        return said
