"""BFCL's wheel, and the fingerprint of the suites that come from it."""

from callgauge.benchmarks.upstream.bfcl_wheel import SOURCE, constants, lines, read

__all__ = ["FINGERPRINT", "SCORER", "SOURCE", "constants", "lines", "read"]

SCORER = "1"
"""Raise this with any change that can alter a request or a verdict."""

FINGERPRINT = {"data": SOURCE.sha256, "prompts": "official", "scorer": SCORER}
