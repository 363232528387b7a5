"""What all of BFCL's suites share."""

import copy
from typing import Self

from callgauge.benchmarks.bfcl import wheel
from callgauge.benchmarks.bfcl.requests import Asking
from callgauge.core.chat import Mode
from callgauge.core.suite import Data, Options, Suite


class BfclSuite(Suite[Data]):
    has_gold = True
    untemplated = (
        "BFCL's leaderboard writes the prompts of open-weights models itself, so this score may "
        "differ widely from theirs. --template does the same."
    )
    options = Options()

    def with_options(self, options: Options) -> Self:
        suite = copy.copy(self)
        suite.options = options
        return suite

    def fingerprint(self) -> dict[str, str]:
        return dict(wheel.FINGERPRINT)

    def asking(self, mode: Mode) -> Asking:
        return Asking(mode, self.options.templated)
