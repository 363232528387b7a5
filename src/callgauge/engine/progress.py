"""How far a run has come."""

import time
from collections.abc import Iterable

from msgspec import Struct


class Progress(Struct, frozen=True):
    run: str
    planned: int
    scored: int
    errors: int
    score: float | None
    """The mean of the episodes so far. They are played in random order, so it is a fair guess."""
    seconds_left: float | None


class Tally:
    """Counts in the event loop, and can be read from any thread."""

    def __init__(self, run: str, planned: int, earlier_scores: Iterable[float]) -> None:
        scores = list(earlier_scores)
        self._run, self._planned = run, planned
        self._earlier = self._scored = len(scores)
        self._total = sum(scores)
        self._errors = 0
        self._started = time.monotonic()

    def add(self, score: float | None) -> None:
        if score is None:
            self._errors += 1
        else:
            self._scored += 1
            self._total += score

    def progress(self) -> Progress:
        scored, errors = self._scored, self._errors
        played, left = scored + errors - self._earlier, self._planned - scored - errors
        seconds_left = (time.monotonic() - self._started) * left / played if played else None
        score = self._total / scored if scored else None
        return Progress(self._run, self._planned, scored, errors, score, seconds_left)
