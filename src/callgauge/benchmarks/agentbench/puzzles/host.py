"""The second model, which answers the questions and says which points they have found."""

from collections.abc import Sequence

import msgspec

from callgauge.benchmarks.agentbench.dialogue import in_turns
from callgauge.benchmarks.agentbench.prompts import Texts
from callgauge.benchmarks.agentbench.puzzles.puzzle import Puzzle
from callgauge.core.chat import Request
from callgauge.core.environment import SupportModel


def is_yes(answer: str) -> bool:
    return answer.startswith(("Yes", "yes"))


def is_no(answer: str) -> bool:
    return answer.startswith(("No", "no"))


class Host:
    def __init__(self, model: SupportModel, puzzle: Puzzle, texts: Texts) -> None:
        self._model, self._texts = model, texts
        fields = msgspec.structs.asdict(puzzle)
        self._briefing = [text.format(**fields) for text in texts["briefing"]]

    async def answer(self, question: str, known: Sequence[str]) -> str:
        ask = self._texts["question"].format
        recap = [ask(question=" ".join(known)), "Yes."] if known else []
        return await self._converse(*self._briefing, *recap, ask(question=question))

    async def restate(self, question: str, is_true: bool) -> str:
        template = self._texts["restate" if is_true else "negate"]
        return await self._converse(template.format(question=question))

    async def merge(self, facts: Sequence[str]) -> str:
        if len(facts) == 1:
            return facts[0]
        return await self._converse(self._texts["merge"].format(facts=" ".join(facts)))

    async def finds(self, point: str, fact: str) -> bool:
        return is_yes(await self._converse(self._texts["compare"].format(point=point, fact=fact)))

    async def _converse(self, *turns: str) -> str:
        request = Request(tuple(in_turns(*turns)), sampling={"temperature": 0})
        return await self._model.insist(request, lambda text: text.strip() or None, "an answer")
