"""The readers of the upstream files that two benchmarks share."""
