"""A model in its role for one episode."""

from callgauge.core.chat import Model, Reply, Request, Role, Usage
from callgauge.core.episode import Fault
from callgauge.core.errors import FatalRequestError, RequestError
from callgauge.core.journal import Journal


class Unanswered(RequestError):
    """A failed request, with the role that is to blame."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Seat:
    """Passes each reply through the journal, and adds up what the replies took."""

    def __init__(self, role: Role, model: Model, journal: Journal) -> None:
        self._role = role
        self._model = model
        self._journal = journal
        self.usage = Usage()

    async def complete(self, request: Request) -> Reply:
        reply = await self._journal.once(self._role, Reply, lambda: self._ask(request))
        self.usage += reply.usage
        return reply

    async def _ask(self, request: Request) -> Reply:
        try:
            reply = await self._model.complete(request)
        except RequestError as error:
            is_fatal = isinstance(error, FatalRequestError)
            raise Unanswered(Fault(self._role, str(error), is_fatal)) from error
        if reply.failure and self._role != "agent":
            # The agent is not to blame. Raised before the journal keeps it, so a resume asks again.
            raise Unanswered(Fault(self._role, f"The model gave no answer ({reply.failure})."))
        return reply
