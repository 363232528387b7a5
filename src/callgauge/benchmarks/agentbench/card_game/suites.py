"""The games of the test and development splits."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from callgauge.benchmarks.agentbench.card_game.environment import Match, Pairing
from callgauge.benchmarks.agentbench.card_game.gold import gold_replies
from callgauge.benchmarks.agentbench.card_game.texts import PROMPTS
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.suite import Script, Task, content_hash

_SEATINGS: tuple[tuple[Literal[1, 2], int], ...] = ((1, 0), (1, 1), (2, 0), (2, 1))


class CardGameSuite(AgentBenchSuite[Pairing]):
    modes = ("prompt",)
    prompts = PROMPTS

    def tasks(self, mode: Mode) -> Sequence[Task[Pairing]]:
        return [self._task(number) for number in range(self.size)]

    def _task(self, number: int) -> Task[Pairing]:
        baseline, seat = _SEATINGS[number * len(_SEATINGS) // self.size]
        pairing = Pairing(baseline, seat, seed=f"{self.name}/{number}")
        tags = (f"baseline {baseline}", "moves second" if seat else "moves first")
        name = str(number)
        return Task(name, pairing, content_hash(msgspec.json.encode(pairing)), name, tags)

    def environment(self, task: Task[Pairing], context: Context) -> Environment:
        return Match(task.data, self.texts)

    def gold(self, task: Task[Pairing], mode: Mode) -> Script:
        return Script([Message("assistant", text) for text in gold_replies(task.data)])


SUITES = [
    CardGameSuite("card_game", "Battle two baselines with a team of four fish", 20),
    CardGameSuite("card_game_dev", "The card game's development split", 12),
]
