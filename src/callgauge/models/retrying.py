"""Asking again when the model has not answered, and knowing when to give up."""

import asyncio
import random
import time

from callgauge.core.chat import Model, Reply, Request
from callgauge.core.errors import FatalRequestError, RequestError
from callgauge.core.text import count
from callgauge.models.transient import TransientError

FIRST_WAIT = 0.25
LONGEST_WAIT = 8.0
MAX_TOTAL_WAIT = 600.0
OUTAGE_FAILURES = 20
"""At a fault rate of one in two, this many in a row come once in a million requests."""
WRONG_URL_SECONDS = 2.0


class Retrying:
    """Retries each request a bounded number of times, and watches them all for an outage."""

    def __init__(self, model: Model, max_retries: int) -> None:
        self._model = model
        self._max_retries = max_retries
        self._patience = min(sum(map(_backoff, range(min(max_retries, 100)))), MAX_TOTAL_WAIT)
        self._is_there = False
        self._failures = 0
        self._failing_since = 0.0

    async def complete(self, request: Request) -> Reply:
        attempts, waited = 0, 0.0
        while True:
            try:
                reply = await self._model.complete(request)
            except TransientError as error:
                self._watch(error)
                wait = _wait(error, attempts)
                attempts, waited = attempts + 1, waited + wait
                if attempts > self._max_retries or waited > MAX_TOTAL_WAIT:
                    raise RequestError(f"{error} ({count(attempts, 'attempt')})") from error
                await asyncio.sleep(wait)
            else:
                self._is_there, self._failures = True, 0
                return reply

    def _watch(self, error: TransientError) -> None:
        """Stop the run when the failure is the endpoint's and not this one request's."""
        if not self._failures:
            self._failing_since = time.monotonic()
        self._failures += 1
        seconds, asked = time.monotonic() - self._failing_since, error.wait or 0.0
        if asked > MAX_TOTAL_WAIT:
            raise FatalRequestError(f"{error} The server asks for a pause of {asked:,.0f} s.")
        self._is_there |= not error.no_server
        if not self._is_there and seconds >= WRONG_URL_SECONDS:
            raise FatalRequestError(str(error))
        # A server that names its wait gets a few such waits: a limit by the minute is no outage.
        if self._failures >= OUTAGE_FAILURES and seconds >= max(self._patience, 4 * asked):
            raise FatalRequestError(
                f"The last {self._failures} attempts all failed, over {seconds:.0f} s. "
                f"Check the server. The latest: {error}"
            )


def _backoff(attempt: int) -> float:
    return min(FIRST_WAIT * 2.0 ** min(attempt, 16), LONGEST_WAIT)


def _wait(error: TransientError, attempt: int) -> float:
    """Jitter keeps requests that failed together from coming back together."""
    if error.wait is not None:
        return error.wait * random.uniform(1, 1.1)
    return _backoff(attempt) * random.uniform(0.75, 1)
