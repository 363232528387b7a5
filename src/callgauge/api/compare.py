"""Whether one run is really better than another."""

from pathlib import Path

from callgauge.analysis.comparison import Comparison, Side, compare_sides
from callgauge.analysis.summary import summarise
from callgauge.core.errors import InputError
from callgauge.engine.sampling import rank
from callgauge.runs.naming import Named, path_of
from callgauge.store import RunReader


def compare(baseline: Named, candidate: Named, *, tolerance: float | None = None) -> Comparison:
    """A paired test on the tasks that two runs share. Differences are candidate minus baseline.

    The result's `gate` fails when the candidate is shown to be worse. With a `tolerance`, such as
    0.02 for two points, it fails unless a larger drop is ruled out.
    """
    if tolerance is not None and not 0 <= tolerance < 1:
        raise InputError(
            f"--tolerance must be at least 0 and under 1, not {tolerance:g}. "
            "Write two points as 0.02."
        )
    paths = path_of(baseline), path_of(candidate)
    old, new = (_side(path, paths[0].stem == paths[1].stem) for path in paths)
    return compare_sides(old, new, tolerance, order=lambda cluster: rank(*cluster))


def _side(path: Path, is_name_shared: bool) -> Side:
    reader = RunReader(path)
    header, episodes = reader.header(), list(reader.episodes())
    summary = summarise(path.stem, header, episodes)
    name = str(path) if is_name_shared else path.stem
    return Side(name, header, episodes, summary.status == "complete", summary.warnings)
