"""The puzzles of the test and development splits."""

from collections.abc import Sequence

import msgspec

from callgauge.benchmarks.agentbench.puzzles import puzzle
from callgauge.benchmarks.agentbench.puzzles.environment import Inquiry
from callgauge.benchmarks.agentbench.puzzles.puzzle import Puzzle
from callgauge.benchmarks.agentbench.puzzles.texts import PROMPTS
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.extras import missing_extra
from callgauge.core.suite import Script, Task, content_hash

_NO_HOST = "It needs a second model as the host. Name one with --user-model."
_OTHER_HOST = (
    "The paper's puzzles were hosted by gpt-3.5-turbo-0613. "
    "Scores with another host are not comparable with its figures."
)


class PuzzleSuite(AgentBenchSuite[Puzzle]):
    modes = ("prompt",)
    uses = ("user",)
    prompts = PROMPTS
    caveat = _OTHER_HOST

    def __init__(self, name: str, about: str, size: int, file: str) -> None:
        super().__init__(name, about, size)
        self._source = puzzle.SOURCES[f"paper/data/lateralthinkingpuzzle/{file}.xlsx"]
        if file == "standard":
            self.defects = {"27": "its 5 blank lines count as key points, which nobody can find"}
            self.partial_credit = {"27": 6 / 11}

    def lacks(self) -> str | None:
        needs = (
            _NO_HOST if self.run_setup.absent else None,
            missing_extra("agentbench", "openpyxl"),
        )
        return " ".join(filter(None, needs)) or None

    def tasks(self, mode: Mode) -> Sequence[Task[Puzzle]]:
        self.check_machine()
        return [
            Task(str(number), one, content_hash(msgspec.json.encode(one)), cluster=str(number))
            for number, one in enumerate(puzzle.load(self._source))
        ]

    def fingerprint(self) -> dict[str, str]:
        return super().fingerprint() | {"data": self._source.sha256[:16]}

    def environment(self, task: Task[Puzzle], context: Context) -> Environment:
        assert context.user
        return Inquiry(task.data, self.texts, context.user)

    def gold(self, task: Task[Puzzle], mode: Mode) -> Script:
        """Ask each point. The scripted host confirms it, restates it, and finds it."""
        points = task.data.points
        answers = (text for point in points for text in ("Yes.", point, "Yes."))
        return Script(
            [Message("assistant", _question(task.data, point)) for point in points],
            [Message("assistant", text) for text in answers],
        )


def _question(one: Puzzle, point: str) -> str:
    question = f"{point} Is that so?"
    while one.is_told(question):
        question += " Yes or no?"
    return question


SUITES = [
    PuzzleSuite("puzzles", "Lateral thinking puzzles, hosted by the --user-model", 50, "standard"),
    PuzzleSuite("puzzles_dev", "The puzzles' development split", 20, "dev"),
]
