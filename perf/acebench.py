"""The cost of replaying a right answer to each of ACEBench's English tasks, start-up included."""

import gzip
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rig

from callgauge.benchmarks import find_suites

ROUNDS = 7
OFFICIAL_SECONDS = 2.0
"""The CPU time of upstream's `eval_main.py` on the same tasks."""


def gold_lines() -> Iterator[dict[str, Any]]:
    for found in find_suites(["acebench/en/normal", "acebench/en/special"]):
        suite = found.configure(options={"prompts": "builtin"})
        for task in suite.tasks("prompt"):
            script = suite.gold(task, "prompt")
            assert script
            replies = [{"content": message.content} for message in script.agent]
            yield {"suite": suite.name, "task": task.id, "mode": "prompt", "replies": replies}


def agent_lines() -> list[dict[str, Any]]:
    """Agent tasks have no gold policy, so a passing vector stands in for each."""
    with gzip.open(rig.SHARED / "conformance" / "acebench-agent.jsonl.gz") as stream:
        lines = [
            line for line in map(json.loads, stream) if line["suite"].startswith("acebench/en")
        ]
    lines.sort(key=lambda line: (line["expect"]["score"], line["origin"] == "gold"))
    return list({line["task"]: line for line in lines}.values())


def main() -> None:
    rig.compile_package()
    os.environ.setdefault("CALLGAUGE_MIRROR", str(rig.SHARED / "datasets"))
    lines = [*gold_lines(), *agent_lines()]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "gold.jsonl")
        file.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="ascii")
        command = [rig.CALLGAUGE, "replay", str(file), "--prompts", "builtin", "--json"]
        costs = [rig.measure(command) for _ in range(ROUNDS)]
    passed = sum(json.loads(line)["score"] for line in costs[0].output.splitlines())
    cost = rig.median(costs)
    print(f"callgauge replay  {cost}  {passed:,.0f} of {len(lines):,} pass")
    text = f"CPU is {cost.cpu:.2f} s; under the official scorer's {OFFICIAL_SECONDS}"
    rig.report((text, cost.cpu < OFFICIAL_SECONDS))


if __name__ == "__main__":
    main()
