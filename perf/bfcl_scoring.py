"""Scoring BFCL's gold answers, beside its official scorer, which must agree on each category.

Usage: python perf/bfcl_scoring.py PATH/TO/bfcl

The official program (`bfcl-eval` 2026.3.23, with `soundfile`) needs an environment of its own.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import rig

import callgauge
from callgauge.interop.bfcl.exporter import export_bfcl

ROUNDS = 3
TASKS = 4441
MODEL = "openbmb/MiniCPM-SALA-FC"
"""The one name in the official registry that has the plain Chat Completions handler."""


def write_replies(run: callgauge.Run, path: Path) -> None:
    with path.open("w", encoding="utf-8") as out:
        for episode in run.episodes():
            messages = episode.transcript.messages
            said = messages if "multi_turn" in episode.suite else messages[-1:]
            replies = [
                {
                    "content": one.content,
                    "tool_calls": [
                        {"name": c.name, "arguments": c.arguments} for c in one.tool_calls
                    ],
                }
                for one in said
                if one.role == "assistant"
            ]
            line = {"suite": episode.suite, "task": episode.task, "mode": "fc", "replies": replies}
            print(json.dumps(line | {"expect": {"score": float(episode.passed)}}), file=out)


def official_accuracies(root: Path) -> dict[str, float]:
    return {
        "bfcl/" + file.name.removeprefix("BFCL_v4_").removesuffix("_score.json"): json.loads(
            file.read_text(encoding="utf-8").partition("\n")[0]
        )["accuracy"]
        for file in (root / "score").rglob("BFCL_v4_*_score.json")
    }


def main() -> None:
    if not (official := shutil.which([*sys.argv[1:], os.environ.get("BFCL_PROGRAM", "")][0])):
        sys.exit(__doc__)
    rig.compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        suites = ["bfcl/single_turn", "bfcl/multi_turn"]
        run = callgauge.run(suites, "baseline/gold", name=root / "gold.sqlite")
        assert run.summary.episodes.scored == TASKS
        export_bfcl(run, root, model=MODEL)
        write_replies(run, root / "gold.jsonl")
        evaluate = [
            official,
            "evaluate",
            "--model",
            MODEL,
            "--test-category",
            "single_turn,multi_turn",
        ]
        # Its handler wants a key to be made, and sends nothing while scoring.
        env = {"BFCL_PROJECT_ROOT": scratch, "OPENAI_API_KEY": "unused"}
        theirs, ours = [], []
        for _ in range(ROUNDS):
            theirs.append(rig.measure(evaluate, env))
            ours.append(rig.measure([rig.CALLGAUGE, "replay", str(root / "gold.jsonl")]))
        accuracies = official_accuracies(root)
    agreeing = sum(abs(run.scores[name].score - one) < 1e-9 for name, one in accuracies.items())
    ratio = rig.median(ours).cpu / rig.median(theirs).cpu
    print(f"bfcl evaluate     {rig.median(theirs)}")
    print(f"callgauge replay  {rig.median(ours)}")
    rig.report(
        (f"CPU is {ratio:.2f} of the official scorer's; at most 0.25", ratio <= 0.25),
        (f"the accuracy is the official one in {agreeing} categories; all 17", agreeing == 17),
    )


if __name__ == "__main__":
    main()
