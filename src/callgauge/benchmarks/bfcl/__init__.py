"""The Berkeley Function Calling Leaderboard, v4 (Patil et al., UC Berkeley; Apache-2.0).

Each family of suites has a folder. Its `suites.py` imports the rest only when a task is played, so
that no run waits for the families that it does not use.
"""

from callgauge.benchmarks.bfcl.benchmark import BENCHMARK

__all__ = ["BENCHMARK"]
