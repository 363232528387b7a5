"""The questions of the test and development splits."""

from collections.abc import Sequence

import msgspec

from callgauge.benchmarks.agentbench.kg import data, freebase
from callgauge.benchmarks.agentbench.kg.data import Question
from callgauge.benchmarks.agentbench.kg.environment import Exploration
from callgauge.benchmarks.agentbench.kg.texts import PROMPTS, write_action
from callgauge.benchmarks.agentbench.kg.tools import Tools
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.suite import Script, Task, content_hash

_TYPES = "its reference calls intersect variables of different types"
_ATTRIBUTE = "its reference calls use an attribute that the tools do not offer"
_ENTITY = "its reference calls start from an id that the tools refuse"
_NAMED = "its answer holds an entity of the question, which its reference calls' query leaves out"
_DEFECTS: dict[str, dict[str, tuple[int, ...]]] = {
    "std": {
        _TYPES: (7, 9, 38, 126, 143),
        _ATTRIBUTE: (22, 50, 62),
        _ENTITY: (41, 54, 73, 88, 116),
        _NAMED: (107, 148),
    },
    "dev": {_TYPES: (14, 17)},
}
"""Another route than the reference's may exist for any of these."""

_NOT_FULL = (
    "The knowledge graph ran on a file, or on an endpoint that was not seen to hold all of "
    "Freebase. Its scores are not comparable with official ones."
)


class KnowledgeGraphSuite(AgentBenchSuite[Question]):
    prompts = PROMPTS
    floor = 0.0
    journaled = ("freebase",)

    def __init__(self, name: str, about: str, size: int, split: str) -> None:
        super().__init__(name, about, size)
        self._source = data.SOURCES[f"fc/data/knowledgegraph/{split}.json"]
        self.defects = {str(n): why for why, numbers in _DEFECTS[split].items() for n in numbers}

    def lacks(self) -> str | None:
        return freebase.lacks()

    def prepare(self) -> None:
        data.ontology()
        freebase.prepare()

    def caveats(self, mode: Mode) -> Sequence[str]:
        is_partial = freebase.extent() not in (freebase.FULL, None)
        return [*super().caveats(mode), *([_NOT_FULL] if is_partial else [])]

    def tasks(self, mode: Mode) -> Sequence[Task[Question]]:
        return [
            Task(str(n), one, content_hash(msgspec.json.encode(one)), str(n), tags=(one.source,))
            for n, one in enumerate(data.questions(self._source))
        ]

    def fingerprint(self) -> dict[str, str]:
        found = super().fingerprint() | {"data": self._source.sha256[:16]}
        # A rescore needs no Freebase, and then nothing is known of it.
        return found | {"freebase": extent} if (extent := freebase.extent()) else found

    def environment(self, task: Task[Question], context: Context) -> Environment:
        async def select(query: str) -> list[str]:
            return await context.journal.once("freebase", list[str], lambda: freebase.select(query))

        tools = Tools(select, data.ontology(), task.data.entities, looks_ahead=context.mode == "fc")
        return Exploration(task.data, context.mode, self.texts, tools)

    def gold(self, task: Task[Question], mode: Mode) -> Script:
        actions = task.data.actions
        made = sum(not action.startswith(("get_relations", "get_attributes")) for action in actions)
        answer = Message("assistant", f"Final Answer: #{made - 1}")
        return Script([*(write_action(action, mode) for action in actions), answer])


SUITES = [
    KnowledgeGraphSuite("kg", "Answer questions by exploring Freebase", 150, "std"),
    KnowledgeGraphSuite("kg_dev", "The knowledge graph's development split", 20, "dev"),
]
