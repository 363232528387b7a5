"""BFCL's single-turn tasks, asked and scored, beside the official harness.

python perf/official.py PATH/TO/bfcl

The argument is the program of the package bfcl-eval 2026.3.23, in an environment of its own.
"""

import sys
import tempfile

import rig

ROUNDS = 3
MODEL = "openbmb/MiniCPM-SALA-FC"
"""The official tool takes only names that it knows. This one has its plain chat handler."""


def official(program: str, url: str) -> rig.Cost:
    what = ["--model", MODEL, "--test-category", "single_turn"]
    with tempfile.TemporaryDirectory() as root:
        env = {"BFCL_PROJECT_ROOT": root, "OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        steps = [
            rig.measure([program, "generate", *what, "--num-threads", "64"], env),
            rig.measure([program, "evaluate", *what], env),
        ]
    cpu, wall = sum(step.cpu for step in steps), sum(step.wall for step in steps)
    return rig.Cost(cpu, wall, max(step.megabytes for step in steps))


def main(program: str) -> None:
    rig.compile_package()
    theirs, ours = [], []
    with rig.mock() as url:
        for _ in range(ROUNDS):
            theirs.append(official(program, url))
            ours.append(rig.run_callgauge(url, "--concurrency", "64"))
        assert rig.mock_stats(url)["answered"] == 2 * ROUNDS * rig.TASKS
    print(f"bfcl generate, evaluate  {rig.median(theirs)}")
    print(f"callgauge run            {rig.median(ours)}")
    ratio = rig.median(theirs).cpu / rig.median(ours).cpu
    rig.report((f"the official harness takes {ratio:.1f} times the CPU; at least 10", ratio >= 10))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
