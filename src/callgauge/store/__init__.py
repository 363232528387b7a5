"""The files that users keep: run files, and replies made elsewhere."""

from callgauge.store.paths import all_runs, find_run, run_path
from callgauge.store.reader import RunReader
from callgauge.store.writer import RunWriter

__all__ = ["RunReader", "RunWriter", "all_runs", "find_run", "run_path"]
