"""Wire formats. They absorb differences of transport, and never repair the model's output."""

from callgauge.models.wire.aliases import Aliases
from callgauge.models.wire.api import Api
from callgauge.models.wire.notes import annotate

__all__ = ["Aliases", "Api", "annotate"]
