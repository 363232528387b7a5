"""The benchmarks, and finding their suites by name."""

from callgauge.benchmarks.catalog import all_benchmarks, find_groups, find_suite, find_suites

__all__ = ["all_benchmarks", "find_groups", "find_suite", "find_suites"]
