"""How much of what an endpoint offers a run uses, and how its cost grows with its size."""

import math

import rig


def slow_endpoint() -> tuple[str, bool]:
    # Start-up is what a run of one task takes: loading the program and the data, and the report.
    with rig.mock() as url:
        one_task = [rig.run_callgauge(url, "--task", "simple_python_0") for _ in range(3)]
    with rig.mock("--latency", "1") as url:
        run = rig.median([rig.run_callgauge(url, "--concurrency", "512") for _ in range(3)])
    start_up, ideal = rig.median(one_task).wall, math.ceil(rig.TASKS / 512)
    print(f"latency 1 s, 512 at once  {run}; ideal {ideal} s, start-up {start_up:.2f} s")
    excess = (run.wall - start_up) / ideal - 1
    return f"wall time is {excess:.1%} over the ideal, after start-up; at most 15%", excess <= 0.15


def limited_endpoint() -> tuple[str, bool]:
    with rig.mock("--max-inflight", "32", "--latency", "0.2") as url:
        run = rig.run_callgauge(url)  # It exits 0 only if no episode ended in an error.
        refused = rig.mock_stats(url)["throttled"]
    print(f"32 places, latency 0.2 s  {run}; {refused} requests refused")
    share = rig.TASKS * 0.2 / 32 / run.wall
    return f"{share:.1%} of the possible throughput, with no error; at least 80%", share >= 0.8


def ten_trials() -> list[tuple[str, bool]]:
    with rig.mock() as url:
        one = rig.median([rig.run_callgauge(url, "--concurrency", "64") for _ in range(3)])
        ten = rig.run_callgauge(url, "--concurrency", "64", "--trials", "10")
    print(f"one trial                 {one}\nten trials                {ten}")
    cpu, memory = ten.cpu / one.cpu, ten.megabytes / one.megabytes
    return [
        (f"ten trials take {cpu:.1f} times the CPU; at most 10", cpu <= 10),
        (f"ten trials take {memory:.2f} times the memory; under 1.5", memory < 1.5),
    ]


if __name__ == "__main__":
    rig.compile_package()
    rig.report(slow_endpoint(), limited_endpoint(), *ten_trials())
