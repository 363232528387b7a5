"""The commands. Each one parses, calls the library and prints.

They import the library inside their functions, which keeps `--help` quick.
"""

from callgauge.cli.app import main

__all__ = ["main"]
