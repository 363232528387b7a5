"""The embedded model: llama.cpp in a child process. Its packages are in the extra `local`."""

from callgauge.models.local.grammar import ToolsByGrammar
from callgauge.models.local.process import serve

__all__ = ["ToolsByGrammar", "serve"]
