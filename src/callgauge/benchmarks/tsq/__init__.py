"""Tool Selection Quality, after Galileo's Agent Leaderboard (MIT), and two of its sources.

Those are xLAM (Salesforce AI Research; CC-BY-4.0) and ToolACE (Team-ACE; Apache-2.0).
"""

from callgauge.benchmarks.tsq.suites import BENCHMARK, TOOLACE, XLAM

__all__ = ["BENCHMARK", "TOOLACE", "XLAM"]
