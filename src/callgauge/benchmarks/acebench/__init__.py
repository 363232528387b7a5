"""ACEBench, in English and Chinese (Chen et al., 2025; MIT)."""

from callgauge.benchmarks.acebench.suites import BENCHMARK

__all__ = ["BENCHMARK"]
