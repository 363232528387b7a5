"""Our own cost on BFCL's single-turn tasks, beside a client that only sends and stores."""

import sys

import rig

from callgauge.benchmarks.bfcl.wheel import SOURCE
from callgauge.sources import fetch

ROUNDS = 15


def main() -> None:
    rig.compile_package()
    wheel = str(fetch(SOURCE))
    floor, ours, prompted, streamed = [], [], [], []
    with rig.mock() as url:
        # In turns, so that a change in the machine's load falls on all alike.
        for _ in range(ROUNDS):
            floor.append(rig.measure([sys.executable, rig.tool("bare_client.py"), wheel, url]))
            ours.append(rig.run_callgauge(url, "--concurrency", "64"))
            prompted.append(rig.run_callgauge(url, "--concurrency", "64", "--mode", "prompt"))
            streamed.append(rig.run_callgauge(url, "--concurrency", "64", "--stream"))
        assert rig.mock_stats(url)["answered"] == 4 * ROUNDS * rig.TASKS
    bare, full = rig.median(floor), rig.median(ours)
    usage = rig.median([rig.measure([rig.CALLGAUGE, "--help"]) for _ in range(ROUNDS)])
    print(f"bare client       {bare}")
    print(f"callgauge         {full}")
    print(f"  in prompt mode  {rig.median(prompted)}")
    print(f"  with --stream   {rig.median(streamed)}")
    streaming = rig.median(streamed).cpu / full.cpu
    print(f"callgauge --help  {usage}")
    rig.report(
        (
            f"CPU is {full.cpu / bare.cpu:.2f} times the bare client's; at most 2",
            full.cpu <= 2 * bare.cpu,
        ),
        (f"streaming takes {streaming:.2f} times the CPU; at most 1.5", streaming <= 1.5),
        (f"peak memory is {full.megabytes:.0f} MB; at most 150", full.megabytes <= 150),
        (f"--help takes {usage.wall:.2f} s; under 0.3", usage.wall < 0.3),
    )


if __name__ == "__main__":
    main()
