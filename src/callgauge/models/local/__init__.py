"""The embedded model: llama.cpp in a child process. Its packages are in the extra `local`."""

from callgauge.models.local.opening import open_local, slots
from callgauge.models.local.process import serve

__all__ = ["open_local", "serve", "slots"]
