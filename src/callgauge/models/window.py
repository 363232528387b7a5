"""How many requests an endpoint seems able to take at once."""

import math
from statistics import fmean, geometric_mean

START = 8
CEILING = 512
LONE_REFUSAL = 8
"""A refusal after this many answers is ignored. Shared servers refuse a few requests whatever the
load, while a real limit at once refuses the next request too."""
LONE_FAILURE = 2
"""The same for a bare 503 or a timeout, which more often has nothing to do with load."""
SLOW = 3.0
"""A server that never refuses queues instead. Replies this many times slower than usual may show
that, and then more requests would only wait there."""
QUEUEING = 1.35
"""In a queue, half as many requests again make replies at least this many times slower."""
ROUNDS_BETWEEN_TRIALS = 20


class Window:
    def __init__(self, concurrency: int | None, timeout: float = math.inf) -> None:
        self._is_fixed = concurrency is not None
        self._ceiling = concurrency or CEILING
        self._timeout = timeout
        self._size = float(concurrency or START)
        self._double_until = float(self._ceiling)
        self._peak = self._size
        self._answers = 0
        self._last_refusals = {True: -LONE_REFUSAL, False: -LONE_REFUSAL}
        """After how many answers each came, by whether the server said that it was busy."""
        self._first_seconds: list[float] = []
        self._usual = 0.0
        self._slow: list[float] = []
        """The seconds of the latest replies, if they were all slow."""
        self._trial: tuple[int, float] | None = None
        """The size before it was doubled for a trial, and the seconds that replies took then."""
        self._replies_before_trial = 0

    @property
    def size(self) -> int:
        return int(self._size)

    def answered(self, seconds: float, level: int, was_full: bool) -> None:
        """`level` is how many requests were in flight with this one when it was sent."""
        self._answers += 1
        if len(self._first_seconds) < START:
            self._first_seconds.append(seconds)
            self._usual = fmean(self._first_seconds)
        if not was_full or (not self._is_fixed and self._may_be_queued(seconds, level)):
            return
        # Double with each round of replies until refused. After that, probe gently: one more place
        # every second round, and at most one in 50 replies.
        step = 1 if self._size < self._double_until else 1 / max(2 * self._size, 50)
        self._size = min(self._size + step, self._ceiling)

    def refused(self, is_busy: bool = True) -> None:
        """One refusal is one request too many, so a burst of them lands right on the limit."""
        since, self._last_refusals[is_busy] = (
            self._answers - self._last_refusals[is_busy],
            self._answers,
        )
        is_alone = since >= (LONE_REFUSAL if is_busy else LONE_FAILURE)
        if is_alone or self._size == 1:
            return
        if self._double_until:
            self._peak, self._double_until = self._size, 0
        self._size, self._trial = max(self._size - 1, 1), None
        if self._size == 1:  # A quota ran dry. When it is back, return quickly, and to less.
            self._double_until = self._peak / 2

    def _may_be_queued(self, seconds: float, level: int) -> bool:
        if seconds > 0.75 * self._timeout:
            self._size = max(self._size - 1, 1)
        # At worst the server takes one request at a time. Even then none should time out.
        if seconds * (self._size + 1) / level > self._timeout / 3:
            return True
        if self._trial:
            self._judge_trial(seconds, level, *self._trial)
            return True
        if seconds <= SLOW * self._usual:
            self._slow.clear()
            return False
        self._note_slow(seconds)
        return True

    def _note_slow(self, seconds: float) -> None:
        """The tasks may simply have become longer. Twice the requests will tell."""
        self._replies_before_trial -= 1
        if self._replies_before_trial >= 0 or self._size >= self._double_until:
            return
        self._slow.append(seconds)
        if len(self._slow) >= self._size and 2 * self._size <= self._ceiling:
            self._trial = (self.size, geometric_mean(self._slow[len(self._slow) // 2 :]))
            self._size, self._slow = 2 * self._size, []

    def _judge_trial(self, seconds: float, level: int, size: int, before: float) -> None:
        if level >= 1.5 * size:
            self._slow.append(max(seconds, 1e-6))
        if len(self._slow) < START:
            return
        if geometric_mean(self._slow) < QUEUEING * before:
            self._usual = before
        else:
            self._size, self._replies_before_trial = size, ROUNDS_BETWEEN_TRIALS * size
        self._trial, self._slow = None, []
