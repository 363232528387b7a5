"""Ending a run as soon as it is known to be better or worse than a baseline."""

import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

from msgspec.structs import asdict, replace

from callgauge.analysis.comparison import unlike
from callgauge.analysis.pairing import Cluster, pair, units
from callgauge.analysis.sequential import SequentialTest
from callgauge.core.episode import Episode, Key, Transcript
from callgauge.core.errors import InputError
from callgauge.core.run import Against, Header
from callgauge.core.text import count
from callgauge.engine.loop import Job
from callgauge.engine.sampling import rank
from callgauge.runs.plan import Plan
from callgauge.store import RunReader

log = logging.getLogger(__name__)


class EarlyStop:
    """Deals out a run's jobs cluster by cluster, until the test has decided.

    The test takes the clusters in that order too, however they finish, since quick episodes are no
    fair sample. For the same reason, whatever has begun is played to its end.
    """

    def __init__(self, baseline: Path, plan: Plan) -> None:
        self._path, self._header = baseline.resolve(), plan.header
        reader = RunReader(baseline)
        theirs = reader.header()
        self._baseline = units(theirs, reader.episodes())
        self._jobs: dict[Cluster, list[Job]] = defaultdict(list)
        for job in plan.jobs():
            self._jobs[job.suite.name, job.task.cluster].append(job)
        self._order = sorted(self._jobs, key=lambda cluster: rank(*cluster))
        self._ended: dict[Cluster, dict[Key, Episode]] = defaultdict(dict)
        self._test = SequentialTest()
        self._begun = self._tested = 0
        self._check(plan.first_trial, theirs)

    def catch_up(self, episodes: Iterable[Episode], paid_for: Iterable[Key]) -> None:
        """Take in an earlier attempt at the run."""
        touched = set(paid_for)
        for episode in episodes:
            touched.add(episode.key)
            self.add(episode)
        for position, cluster in enumerate(self._order, 1):
            if any(job.key in touched for job in self._jobs[cluster]):
                self._begun = position

    def jobs(self) -> Iterator[Job]:
        for position, cluster in enumerate(self._order):
            if position >= self._begun and self._test.verdict != "undecided":
                return
            self._begun = max(self._begun, position + 1)
            yield from self._jobs[cluster]

    def add(self, episode: Episode) -> None:
        if episode.is_scored:
            kept = replace(episode, transcript=Transcript())
            self._ended[episode.suite, episode.cluster][episode.key] = kept
        while self._tested < len(self._order) and self._has_ended(self._order[self._tested]):
            if differences := self._differences(self._order[self._tested], self._header):
                self._test.add(fmean(differences))
            self._tested += 1

    def outcome(self, header: Header) -> Against:
        """Worked out afresh, since an error that the test passed over may have been mended."""
        test, tasks = SequentialTest(), 0
        for cluster in itertools.takewhile(self._has_ended, self._order):
            if differences := self._differences(cluster, header):
                test.add(fmean(differences))
                tasks += len(differences)
        left = self._order[self._begun :] if test.verdict != "undecided" else []
        unplayed = Counter(job.suite.name for c in left for job in self._jobs[c] if not job.trial)
        figures = asdict(test.interval()) if tasks else {}
        return Against(str(self._path), test.verdict, tasks, dict(unplayed), **figures)

    def _has_ended(self, cluster: Cluster) -> bool:
        return len(self._ended[cluster]) == len(self._jobs[cluster])

    def _differences(self, cluster: Cluster, header: Header) -> list[float]:
        ours = units(header, self._ended[cluster].values())
        return [one.difference for one in pair(self._baseline, ours)]

    def _check(self, jobs: list[Job], theirs: Header) -> None:
        name = self._path.stem
        known = {(cluster[0], *task) for cluster, tasks in self._baseline for task in tasks}
        alone = sum((job.suite.name, job.task.id, job.task.hash) not in known for job in jobs)
        if alone == len(jobs):
            raise InputError(
                f"The baseline {name} has a score for none of these tasks. "
                "Name the suites, --limit and --mode that it ran with."
            )
        if alone:
            log.warning("%s has no score for %s of this run.", name, count(alone, "task"))
        for difference in unlike(theirs, self._header):
            log.warning("%s", difference)
