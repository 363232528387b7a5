"""tau-bench's retail and airline domains (Yao, Barres et al., Sierra Research; MIT)."""

from callgauge.benchmarks.tau.suites import BENCHMARK

__all__ = ["BENCHMARK"]
