"""Upstream files: pinned by hash, fetched on first use, and usable offline afterwards."""

from callgauge.sources.cache import Source, cache_folder, cached, fetch, mirror_folder, within_reach
from callgauge.sources.origins import Download, derived, github
from callgauge.sources.wheels import Wheel

__all__ = [
    "Download",
    "Source",
    "Wheel",
    "cache_folder",
    "cached",
    "derived",
    "fetch",
    "github",
    "mirror_folder",
    "within_reach",
]
