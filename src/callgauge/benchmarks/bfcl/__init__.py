"""The Berkeley Function Calling Leaderboard, v4 (Patil et al., UC Berkeley; Apache-2.0)."""

from callgauge.benchmarks.bfcl.suites import BENCHMARK

__all__ = ["BENCHMARK"]
