"""All that `compare` reports. The fields of `Comparison` are its JSON output."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from callgauge.analysis.paired import Interval, Paired
from callgauge.analysis.pairing import (
    Cluster,
    Pair,
    Unit,
    by_cluster,
    changed,
    pair,
    score_of,
    units,
)
from callgauge.analysis.sequential import SequentialTest
from callgauge.analysis.spending import PerEpisode, Spending
from callgauge.core.episode import Episode
from callgauge.core.errors import CallgaugeError, InputError
from callgauge.core.run import REPLAYED, Direction, Header, ModelSpec
from callgauge.core.text import count

Gate = Literal["passed", "failed", "incomplete", "unpaired"]

_LARGE_DROP = 0.05
"""A gate that could have missed a drop of this size says so."""
_MOST_CHANGED = 0.1
"""The share of a user's suite that may have been edited between the runs that a gate compares."""


class Side(Struct, frozen=True):
    """One of the two runs."""

    name: str
    header: Header
    episodes: Sequence[Episode]
    is_complete: bool
    warnings: Sequence[str] = ()

    @property
    def stopped_early(self) -> bool:
        return bool(self.header.against and self.header.against.unplayed)


class Difference(Struct, frozen=True, kw_only=True):
    verdict: Direction
    difference: float
    """Candidate minus baseline."""
    low: float
    high: float
    baseline_score: float
    candidate_score: float
    tasks: int
    gained: int
    lost: int


class Flip(Struct, frozen=True):
    """A task whose score changed. The reason is that of the run that did worse."""

    suite: str
    task: str
    trial: int
    baseline: float
    candidate: float
    kind: str
    reason: str


class Shift(Struct, frozen=True):
    baseline: float | None
    candidate: float | None


class Comparison(Difference, frozen=True, kw_only=True):
    """The change in the mean over all shared tasks, and what lies behind it."""

    baseline: str
    candidate: str
    gate: Gate
    tolerance: float | None
    detectable: float | None
    """The least difference that a sample like this shows four times in five."""
    sample: bool
    sequential: bool
    """Whether a run stopped early, so that the overall interval is the anytime-valid one."""
    suites: dict[str, Difference]
    """Their intervals are widened for their number."""
    tags: dict[str, Difference]
    """Those of users' suites, as `SUITE/TAG`, and widened likewise."""
    cost: Shift
    """The agent's dollars an episode, on the shared tasks."""
    seconds: Shift
    warnings: list[str]
    unsound: list[str]
    """The first of the warnings: what a run's server did that makes its scores unsound."""
    flips: list[Flip]
    """Losses first."""


def compare_sides(
    baseline: Side, candidate: Side, tolerance: float | None, order: Callable[[Cluster], bytes]
) -> Comparison:
    """`order` gives a cluster's place among those that a run plays."""
    sides = (baseline, candidate)
    before, after = (units(side.header, side.episodes) for side in sides)
    edits = list(_edits(baseline, candidate))
    if not (pairs := pair(before, after)):
        raise CallgaugeError(" ".join(edits)) if edits else _nothing_shared(baseline, candidate)
    is_sequential = baseline.stopped_early or candidate.stopped_early
    paired = _paired(pairs)
    overall = _change(pairs, _anytime(pairs, order) if is_sequential else paired.interval())
    suites = _by_name(pairs, lambda one: [one.cluster[0]])
    tagged = {plan.name for plan in candidate.header.suites if plan.reports_tags}
    tags = _by_name([one for one in pairs if one.cluster[0] in tagged], _tags)
    old, new = _spending([p.baseline for p in pairs]), _spending([p.candidate for p in pairs])
    plans = [plan for side in sides for plan in side.header.suites if plan.name in suites]
    gate = "unpaired" if edits else _gate(overall, tolerance)
    unsound = [f"{side.name}: {warning}" for side in sides for warning in side.warnings]
    return Comparison(
        **asdict(overall),
        baseline=baseline.name,
        candidate=candidate.name,
        gate=gate if all(s.is_complete for s in sides) else "incomplete",
        tolerance=tolerance,
        detectable=None if is_sequential else paired.detectable(),
        sample=is_sequential or any(plan.tasks < plan.size for plan in plans),
        sequential=is_sequential,
        suites=suites,
        tags=tags,
        cost=Shift(old.cost, new.cost),
        seconds=Shift(old.seconds, new.seconds),
        unsound=unsound,
        warnings=[
            *unsound,
            *edits,
            *_state(baseline, 0 if candidate.stopped_early else len(before) - len(pairs)),
            *_state(candidate, 0 if baseline.stopped_early else len(after) - len(pairs)),
            *unlike(baseline.header, candidate.header),
            *_prompting(baseline.header, candidate.header),
            *_doubts(overall, suites | tags, tolerance),
        ],
        flips=sorted(
            (_flip(one) for one in pairs if one.difference),
            key=lambda flip: (flip.candidate > flip.baseline, flip.suite, flip.task),
        ),
    )


def unlike(baseline: Header, candidate: Header) -> Iterator[str]:
    """A sentence for each difference between the fingerprints of the suites that both have."""
    theirs = {plan.name: plan.fingerprint for plan in baseline.suites}
    found: dict[tuple[str, str, str], list[str]] = {}
    for plan in candidate.suites:
        old, new = theirs.get(plan.name, plan.fingerprint), plan.fingerprint
        for key in old | new:
            if old.get(key) != new.get(key):
                change = (key, old.get(key, "not set"), new.get(key, "not set"))
                found.setdefault(change, []).append(plan.name)
    for (key, was, now), suites in found.items():
        yield f"The fingerprints differ in {key} of {', '.join(suites)}: was {was}, now {now}."


def _prompting(*headers: Header) -> Iterator[str]:
    """Who writes the prompt can matter more than the model does."""
    agents = [header.settings.models["agent"] for header in headers]
    if any(agent.name == REPLAYED or agent.name.startswith("baseline/") for agent in agents):
        return  # A file does not say, and a baseline reads no prompt.
    old, new = map(_template, agents)
    if agents[0].hashes.get("template") != agents[1].hashes.get("template"):
        yield f"The chat templates differ: was {old}, now {new}."
    was, now = (agent.call_syntax or "the server's parser" for agent in agents)
    if was != now:
        yield f"The calls were read differently: was {was}, now {now}."


def _template(agent: ModelSpec) -> str:
    digest = agent.hashes.get("template")
    return f"{agent.template} (hash {digest})" if digest else "the server's"


def _edits(baseline: Side, candidate: Side) -> Iterator[str]:
    """A sentence for each user's suite that has changed too much for the rest to stand for it."""
    plans = (*baseline.header.suites, *candidate.header.suites)
    for suite in dict.fromkeys(plan.name for plan in plans if plan.is_editable):
        edited, shared = changed(baseline.episodes, candidate.episodes, suite)
        if edited > _MOST_CHANGED * shared:
            yield (
                f"{edited:,} of the {count(shared, 'task')} of {suite} that both runs hold "
                "changed between them, and cannot be compared. Run the baseline again on the "
                "candidate's tasks, under a new --name."
            )


def _paired(pairs: list[Pair]) -> Paired:
    episodes = sum(min(one.baseline.trials, one.candidate.trials) for one in pairs)
    return Paired.of(by_cluster(pairs).values(), episodes)


def _anytime(pairs: list[Pair], order: Callable[[Cluster], bytes]) -> Interval:
    test, differences = SequentialTest(), by_cluster(pairs)
    for cluster in sorted(differences, key=order):
        test.add(fmean(differences[cluster]))
    return test.interval()


def _by_name(pairs: list[Pair], names: Callable[[Pair], list[str]]) -> dict[str, Difference]:
    parts: dict[str, list[Pair]] = {}
    for one in pairs:
        for name in names(one):
            parts.setdefault(name, []).append(one)
    return {
        name: _change(parts[name], _paired(parts[name]).interval(tests=len(parts)))
        for name in sorted(parts)
    }


def _tags(one: Pair) -> list[str]:
    return [f"{one.cluster[0]}/{tag}" for tag in one.candidate.episodes[0].tags]


def _change(pairs: list[Pair], interval: Interval) -> Difference:
    return Difference(
        verdict=interval.verdict,
        **asdict(interval),
        baseline_score=fmean(one.baseline.score for one in pairs),
        candidate_score=fmean(one.candidate.score for one in pairs),
        tasks=len(pairs),
        gained=sum(one.difference > 0 for one in pairs),
        lost=sum(one.difference < 0 for one in pairs),
    )


def _gate(change: Difference, tolerance: float | None) -> Gate:
    is_passed = change.verdict != "worse" if tolerance is None else change.low >= -tolerance
    return "passed" if is_passed else "failed"


def _spending(played: list[Unit]) -> PerEpisode:
    spending = Spending()
    for episode in (one for unit in played for one in unit.episodes):
        spending.add(episode)
    return spending.per_episode()


def _flip(one: Pair) -> Flip:
    worse = one.candidate if one.difference < 0 else one.baseline
    episode = min(worse.episodes, key=lambda e: (score_of(e), e.task, e.trial))
    kind, reason = "", f"scored {score_of(episode):g}"
    if episode.fault:
        kind, reason = "error", episode.fault.message
    elif mistake := episode.verdict and episode.verdict.mistake:
        kind, reason = mistake.kind.value, mistake.reason
    return Flip(*episode.key, one.baseline.score, one.candidate.score, kind, reason)


def _state(side: Side, unpaired: int) -> Iterator[str]:
    errors = sum(one.is_scored and not one.verdict for one in side.episodes)
    if not side.is_complete:
        yield f"The run {side.name} is incomplete. Finish it with `callgauge resume`."
    elif errors:
        fate = "scored as 0" if side.header.errors == "zero" else "left out"
        yield f"The run {side.name} was closed with {count(errors, 'error')} {fate}."
    if unpaired:
        yield f"Left out {count(unpaired, 'task')} that only {side.name} has scored."


def _doubts(
    overall: Difference, parts: dict[str, Difference], tolerance: float | None
) -> Iterator[str]:
    if tolerance is None:
        is_open = overall.verdict == "undecided" and overall.low < -_LARGE_DROP
    else:
        is_open = overall.low < -tolerance <= overall.high
    if is_open:
        yield (
            f"The sample is too small to tell: a drop of {-100 * overall.low:.1f} points is not "
            "ruled out. Run more tasks."
        )
    worse = [name for name, change in parts.items() if change.verdict == "worse"]
    if worse and overall.verdict != "worse":
        yield f"The candidate is worse on {', '.join(worse)}, though not overall."


def _nothing_shared(baseline: Side, candidate: Side) -> CallgaugeError:
    start = f"The runs {baseline.name} and {candidate.name} share no scored task."
    old, new = ({plan.name for plan in side.header.suites} for side in (baseline, candidate))
    if not old & new:
        return InputError(f"{start} They have no suite in common; run both on the same suites.")
    for side in (baseline, candidate):
        if not side.is_complete:
            return CallgaugeError(f"{start} Finish {side.name} with `callgauge resume`.")
    return InputError(f"{start} Run both on the same tasks, in the same mode and version.")
