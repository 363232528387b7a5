"""How many tasks `run --against` needs, on the verdicts of 71 real models, for every pair."""

import itertools
import json
import random
import statistics

import rig

from callgauge.analysis.sequential import SequentialTest

BANDS = {"under 2": (0, 2), "2 to 5": (2, 5), "5 to 10": (5, 10), "over 10": (10, 101)}
ORDERS = 5


def play(differences: list[int]) -> tuple[int, str]:
    test = SequentialTest()
    for used, difference in enumerate(differences, 1):
        test.add(difference)
        if test.verdict != "undecided":
            return used, test.verdict
    return len(differences), test.verdict


def main() -> None:
    models = json.loads((rig.SHARED / "samples" / "bfcl-v1-verdicts.json").read_text())["models"]
    verdicts = [
        [int(v) for _, text in sorted(one.items()) for v in text] for one in models.values()
    ]
    rng, tasks = random.Random(0), len(verdicts[0])
    needed: dict[str, list[int]] = {band: [] for band in BANDS}
    decided = wrong = 0
    for baseline, candidate in itertools.combinations(verdicts, 2):
        differences = [new - old for old, new in zip(baseline, candidate, strict=True)]
        gap = 100 * sum(differences) / tasks
        band = next(name for name, (low, high) in BANDS.items() if low <= abs(gap) < high)
        for _ in range(ORDERS):
            rng.shuffle(differences)
            used, verdict = play(differences)
            needed[band].append(used)
            decided += verdict != "undecided"
            wrong += (verdict == "better" and gap <= 0) or (verdict == "worse" and gap >= 0)
    saving = {band: tasks / statistics.median(used) for band, used in needed.items()}
    print(f"{len(verdicts)} models, {tasks} tasks, {ORDERS} orders a pair")
    for band, used in needed.items():
        median = statistics.median(used)
        print(f"{band:>8} points: {len(used) // ORDERS:4} pairs, median {median:4.0f} tasks")
    rig.report(
        (f"{saving['5 to 10']:.1f} times fewer at 5 to 10; at least 4", saving["5 to 10"] >= 4),
        (f"{saving['over 10']:.1f} times fewer beyond; at least 20", saving["over 10"] >= 20),
        (f"{wrong} of {decided} decisions are wrong; under 1%", wrong < decided / 100),
    )


if __name__ == "__main__":
    main()
