"""Does the embedded Granite reproduce its row of BFCL's leaderboard? And without --template?

It takes from one to several hours. Its runs are kept in the runs folder, so it goes on where it
was stopped. Name `template` or `chat` to play only that half.
"""

import sys

from rig import report

import callgauge

MODEL = "local/granite-4.0-350m"
WAYS = {"template": "own", "chat": None}

# From HuanzhiMao/BFCL-Result, commit 6830ed1: 2025-12-16/score/ibm-granite_granite-4.0-350m.
PUBLISHED = {"irrelevance": 184 / 240, "simple_python": 332 / 400}
FAILED_IRRELEVANCE = {
    *(4, 6, 10, 11, 14, 18, 25, 26, 27, 29, 30, 32, 43, 53, 60, 65, 67, 68, 74, 86, 92, 99, 109),
    *(111, 117, 119, 124, 125, 127, 138, 139, 143, 144, 145, 152, 157, 161, 163, 165, 171, 172),
    *(173, 182, 185, 188, 203, 206, 207, 209, 213, 223, 224, 227, 228, 232, 239),
}

TOLERANCE = {"irrelevance": 0.05, "simple_python": 0.03}
LEAST_AGREEMENT = 0.9


def play(way: str, category: str) -> dict[int, bool]:
    """Whether each task passed, by its number."""
    name = f"granite-{way}-{category}"
    run = callgauge.run(f"bfcl/{category}", MODEL, template=WAYS[way], concurrency=4, name=name)
    if run.status != "complete":
        sys.exit(f"{name} is incomplete. See `callgauge show {name}`.")
    return {int(one.task.rpartition("_")[2]): one.passed for one in run.episodes()}


def main() -> None:
    targets = []
    for way in sys.argv[1:] or WAYS:
        for category, published in PUBLISHED.items():
            passed = play(way, category)
            score = sum(passed.values()) / len(passed)
            line = f"{category} by {way}: {score:.1%} of {len(passed)}, published {published:.1%}"
            found = [(line, abs(score - published) <= TOLERANCE[category])]
            if category == "irrelevance":
                same = sum(one != (n in FAILED_IRRELEVANCE) for n, one in passed.items())
                line = f"{category} by {way}: the published verdict on {same} of {len(passed)}"
                found.append((line, same / len(passed) >= LEAST_AGREEMENT))
            print(*(line for line, _ in found), sep="\n", flush=True)
            targets += found if way == "template" else []
    report(*targets)


if __name__ == "__main__":
    main()
