"""ACEBench's categories as suites, and its official aggregation."""

from collections.abc import Iterator, Sequence

from callgauge.benchmarks.acebench import gold, prompts, requests, special, tasks, upstream
from callgauge.benchmarks.acebench.agent import Agent, SimulatedUser
from callgauge.benchmarks.acebench.disputes import DISPUTES
from callgauge.benchmarks.acebench.environment import Normal, Special
from callgauge.benchmarks.acebench.prompts import Prompts
from callgauge.benchmarks.acebench.tasks import Category, Lines
from callgauge.benchmarks.acebench.upstream import LANGUAGES, Language
from callgauge.benchmarks.acebench.world import World
from callgauge.benchmarks.prompts import WHICH_PROMPTS
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.suite import (
    Benchmark,
    Group,
    Published,
    Script,
    Suite,
    Task,
    content_hash,
)

SCORER = "1"
"""Raise this with any change that can alter a request or a verdict."""

_SINGLE = "single call"
CATEGORIES = (
    Category("normal_single_turn_single_function", (100, 100), _SINGLE, "One call"),
    Category("normal_single_turn_parallel_function", (100, 100), "parallel", "Several calls"),
    Category(
        "normal_multi_turn_user_adjust", (123, 116), "multi-turn", "The user amends a request"
    ),
    Category("normal_multi_turn_user_switch", (100, 101), "multi-turn", "The user changes topic"),
    Category("normal_similar_api", (50, 50), "selection", "Functions that are much alike"),
    Category("normal_preference", (50, 50), _SINGLE, "Values from the user's profile"),
    Category("normal_atom_bool", (50, 50), _SINGLE, "Boolean arguments"),
    Category("normal_atom_enum", (50, 50), _SINGLE, "Arguments from a fixed set"),
    Category("normal_atom_number", (50, 50), _SINGLE, "Numeric arguments"),
    Category("normal_atom_list", (50, 50), _SINGLE, "List arguments"),
    Category("normal_atom_object_deep", (50, 50), _SINGLE, "Nested object arguments"),
    Category("normal_atom_object_short", (50, 50), _SINGLE, "Flat object arguments"),
    Category("special_incomplete", (50, 50), "missing parameter", "The request lacks a value"),
    Category("special_error_param", (50, 50), "abstention", "The request has an invalid value"),
    Category("special_irrelevant", (50, 50), "abstention", "No function fits"),
    Category("agent_multi_step", (20, 20), "agentic", "Several steps on a simulated phone"),
    Category("agent_multi_turn", (30, 30), "agentic", "Phone and travel, with a simulated user"),
)

WEIGHTS = {"normal": 0.578, "special": 0.2676, "agent": 0.1545}
"""The square roots of 700, 150 and 50 as shares, rounded as upstream rounds them."""

_NAME_IS_CUT = "The checker cuts the number off the function's name, so no call can match."
DEFECTS = {
    "acebench/en/normal_preference": {
        "normal_preference_40": "The checker takes a list of strings for one of dicts, "
        "so only a call that leaves it out passes."
    },
    "acebench/zh/normal_similar_api": {
        "normal_similar_api_2": _NAME_IS_CUT,
        "normal_similar_api_22": _NAME_IS_CUT,
    },
    "acebench/zh/normal_atom_object_short": {
        "normal_atom_object_short_1": "The answer lacks a parameter that the schema requires."
    },
}

_NAMES = {"en": "English", "zh": "Chinese"}
_NATIVE = "ACEBench has no official native mode, so scores in fc mode are not comparable with it."
_BUILT_IN = "ACEBench ran on built-in prompts, so its scores are not comparable with official ones."


class _Suite(Suite[Lines]):
    modes = ("prompt", "fc")
    floor = 0.0
    takes = (WHICH_PROMPTS,)

    def __init__(self, category: Category, language: Language) -> None:
        self.category = category
        self.language = language
        self.name = f"acebench/{language}/{category.name}"
        self.about = category.about
        self.size = category.sizes[LANGUAGES.index(language)]
        self.capability = category.capability
        self.by_cluster = category.has_dialogues
        self.needs = ("user",) if category.name == "agent_multi_turn" else ()
        self.defects = DEFECTS.get(self.name, {})
        self.disputes = DISPUTES.get(self.name, {})

    def caveats(self, mode: Mode) -> Sequence[str]:
        if mode == "fc":
            return [_NATIVE]
        return [_BUILT_IN] if prompts.origin_for(self.option("prompts")) == "builtin" else []

    def tasks(self, mode: Mode) -> Sequence[Task[Lines]]:
        loaded = tasks.load(self.category, self.language)
        self._prompts(mode)  # Whatever must be fetched is fetched before an episode needs it.
        return loaded

    def fingerprint(self) -> dict[str, str]:
        hashes = (upstream.pins()[file].encode() for file in self.category.files(self.language))
        origin = prompts.origin_for(self.option("prompts"))
        return {"data": content_hash(*hashes), "prompts": origin, "scorer": SCORER}

    def _prompts(self, mode: Mode) -> Prompts:
        """There are no official prompts for native calls."""
        origin = prompts.origin_for(self.option("prompts")) if mode == "prompt" else "builtin"
        return prompts.load(origin, self.language, mode)


class OneReplySuite(_Suite):
    has_gold = True

    def environment(self, task: Task[Lines], context: Context) -> Environment:
        problem, mode = tasks.decode(task.data), context.mode
        request = requests.single(self.category, problem, self._prompts(mode), mode)
        kind = Special if self.category.group == "special" else Normal
        return kind(self.category, problem, mode, request)

    def gold(self, task: Task[Lines], mode: Mode) -> Script:
        problem = tasks.decode(task.data)
        if self.category.group == "normal":
            return Script([gold.reply(self.category, problem, mode)])
        return Script(
            [Message("assistant", special.gold(self.category.name, problem.ground_truth))]
        )


class AgentSuite(_Suite):
    def tasks(self, mode: Mode) -> Sequence[Task[Lines]]:
        upstream.initial_state()
        return super().tasks(mode)

    def fingerprint(self) -> dict[str, str]:
        return super().fingerprint() | {"state": upstream.INITIAL_STATE.sha256}

    def environment(self, task: Task[Lines], context: Context) -> Environment:
        problem, texts = tasks.decode(task.data), self._prompts(context.mode)
        classes, config = problem.involved_classes, problem.initial_config
        world = World(self.language, classes, config, upstream.initial_state())
        user = None
        if self.needs:
            assert context.user, "the planner refuses a run without a user"
            user = SimulatedUser(context.user, problem, texts, self.language)
        return Agent(problem, world, texts, context.mode, user)


def _groups(language: Language) -> Iterator[Group]:
    """Normal, Special and Agent, and then the language's overall score."""
    prefix, parts = f"acebench/{language}", {}
    for part in WEIGHTS:
        names = [f"{prefix}/{one.name}" for one in CATEGORIES if one.group == part]
        about = f"Mean of the {len(names)} {part.title()} categories in {_NAMES[language]}"
        parts[part] = Group.mean(f"{prefix}/{part}", about, *names)
    about = f"The official overall score in {_NAMES[language]}"
    yield from parts.values()
    yield Group.weighted(prefix, about, *((parts[part], WEIGHTS[part]) for part in WEIGHTS))


def _published(language: Language, *figures: float) -> dict[str, float]:
    names = [f"acebench/{language}/{part}" for part in WEIGHTS] + [f"acebench/{language}"]
    return dict(zip(names, figures, strict=True))


_GROUPS = {group.name: group for language in LANGUAGES for group in _groups(language)}
_OVERALL = Group.mean(
    "acebench", "Mean of English and Chinese", _GROUPS["acebench/en"], _GROUPS["acebench/zh"]
)

BENCHMARK = Benchmark(
    "acebench",
    "ACEBench: Normal, Special and Agent tasks, in English and Chinese",
    suites=[
        (AgentSuite if category.group == "agent" else OneReplySuite)(category, language)
        for language in LANGUAGES
        for category in CATEGORIES
    ],
    groups=[*_GROUPS.values(), _OVERALL],
    published=[
        Published(
            "gpt-4o-2024-11-20",
            _published("en", 0.825, 0.927, 0.560, 0.811)
            | _published("zh", 0.927, 0.933, 0.715, 0.896)
            | {"acebench": 0.854},
            f"The English, Chinese and combined boards of {upstream.REPOSITORY} (docs/script.js). "
            "They predate the pinned commit, at which English scores run higher.",
        )
    ],
)
