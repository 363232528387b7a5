"""The full shop's two splits, and the sample, as suites."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from callgauge.benchmarks.agentbench.dialogue import calling
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.benchmarks.agentbench.webshop import files, nouns
from callgauge.benchmarks.agentbench.webshop.environment import Shopping
from callgauge.benchmarks.agentbench.webshop.products import Goal, official_order
from callgauge.benchmarks.agentbench.webshop.prompts import PROMPTS, TOOL_FILE
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.core.suite import Option, Script, Task, content_hash
from callgauge.sources import mirror_folder

if TYPE_CHECKING:  # It imports the extra's packages.
    from callgauge.benchmarks.agentbench.webshop.catalogue import Catalogue

_NO_MODEL = f"Its reward needs spaCy's model {nouns.MODEL} (450 MB). Run: {nouns.CURE}"
_NO_DATA = (
    "It needs the shop's files (5.7 GB, and 2 GB for their index), named with --data FOLDER. Run: "
    f"hf download {files.HUB_DATA_SET} {' '.join(files.OFFICIAL)} --repo-type dataset "
    "--local-dir FOLDER"
)
_SAMPLED = (
    "WebShop's sample has 1,000 of the 1.18 million products and other goals than the test split, "
    "so its score is not comparable with official ones."
)
_OTHER_FILES = "WebShop's files are not the official ones, so its score is not comparable."


class ShopSuite(AgentBenchSuite[Goal]):
    prompts = PROMPTS
    tool_file = TOOL_FILE
    floor = 0.0

    @abstractmethod
    def _open(self) -> "Catalogue":
        """The first time, this builds the index."""

    @abstractmethod
    def _goals(self) -> dict[int, Goal]: ...

    def lacks(self) -> str | None:
        extra = missing_extra("webshop", "nltk", "numpy", "regex", "spacy", size="240 MB")
        return _sentences(extra, None if nouns.version() else _NO_MODEL)

    def prepare(self) -> None:
        nouns.load()

    def tasks(self, mode: Mode) -> Sequence[Task[Goal]]:
        self.check_machine()
        self.tools(mode)
        return [
            Task(str(number), goal, content_hash(ascii(goal).encode()), cluster=str(number))
            for number, goal in self._goals().items()
        ]

    def fingerprint(self) -> dict[str, str]:
        data = content_hash(*(sha256.encode() for sha256 in self._open().sources.values()))
        tagger = f"{nouns.MODEL} {nouns.version()}"
        return super().fingerprint() | {"data": data, "tagger": tagger}

    def environment(self, task: Task[Goal], context: Context) -> Environment:
        return Shopping(self._open(), task.data, context.mode, self.texts, self.tools(context.mode))


class FullShop(ShopSuite):
    has_gold = False
    takes = (
        *AgentBenchSuite.takes,
        Option("data", "Your copy of WebShop", is_path=True, in_fingerprint=False),
    )

    def __init__(self, name: str, about: str, ids: range) -> None:
        super().__init__(name, about, len(ids))
        self._ids = ids

    def lacks(self) -> str | None:
        return _sentences(super().lacks(), None if self._folder() else _NO_DATA)

    def caveats(self, mode: Mode) -> Sequence[str]:
        is_official = self._open().sources == files.OFFICIAL
        return [*super().caveats(mode), *([] if is_official else [_OTHER_FILES])]

    def _folder(self) -> Path | None:
        data, mirror = self.option("data"), mirror_folder()
        places = [data and Path(data), mirror and mirror / files.HUB_DATA_SET]
        whole = (p for p in places if p and all((p / name).is_file() for name in files.OFFICIAL))
        return next(whole, None)

    def _open(self) -> "Catalogue":
        from callgauge.benchmarks.agentbench.webshop import catalogue

        if not (folder := self._folder()):
            raise InputError(f"{self.name} cannot run. {_NO_DATA}")
        return catalogue.full(folder)

    def _goals(self) -> dict[int, Goal]:
        if len(goals := self._open().goals()) < self._ids.stop:
            raise InputError(
                f"{self.name} needs {self._ids.stop} goals, and the files in {self._folder()} have "
                f"{len(goals)}. For the first 1,000 products, run agentbench/webshop_sample."
            )
        order = official_order(len(goals))
        return {number: goals[order[number]] for number in self._ids}


class SampleShop(ShopSuite):
    by_name_only = True
    caveat = _SAMPLED

    def gold(self, task: Task[Goal], mode: Mode) -> Script:
        goal = task.data
        title = self._open().product(goal.asin).title.replace("[", " ").replace("]", " ")
        clicks = [goal.asin, *goal.options, "buy now"]
        return Script([reply("search", title, mode), *(reply("click", c, mode) for c in clicks)])

    def _open(self) -> "Catalogue":
        from callgauge.benchmarks.agentbench.webshop import catalogue

        return catalogue.sample()

    def _goals(self) -> dict[int, Goal]:
        return dict(enumerate(self._open().goals()))


def reply(verb: str, argument: str, mode: Mode) -> Message:
    if mode == "prompt":
        return Message("assistant", f"Action:\n{verb}[{argument}]")
    return calling(f"{verb}_action", **{"keywords" if verb == "search" else "value": argument})


def _sentences(*needs: str | None) -> str | None:
    """On lines of their own, since each ends in a command."""
    return "\n".join(filter(None, needs)) or None


SUITES = [
    FullShop("webshop", "Find and buy a product among 1.18 million", range(200)),
    FullShop("webshop_dev", "WebShop's development split", range(200, 280)),
    SampleShop(
        "webshop_sample", "WebShop with 1,000 products; not comparable with official scores", 13
    ),
]
