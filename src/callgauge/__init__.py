"""Measures how well language models call tools and act as agents.

The names in `__all__` are the public API. Every submodule is internal, and may change.
"""

import lazy_loader

from callgauge.core.version import VERSION

__version__ = VERSION

# They are listed in __init__.pyi, and loaded on first use, so that `callgauge --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
