"""What all of BFCL's suites share."""

from callgauge.benchmarks.bfcl import wheel
from callgauge.benchmarks.bfcl.requests import Asking
from callgauge.core.chat import Mode
from callgauge.core.suite import Data, Suite


class BfclSuite(Suite[Data]):
    has_gold = True
    untemplated = (
        "BFCL's leaderboard writes the prompts of open-weights models itself, so this score may "
        "differ widely from theirs. --template does the same."
    )

    def fingerprint(self) -> dict[str, str]:
        return dict(wheel.FINGERPRINT)

    def asking(self, mode: Mode) -> Asking:
        return Asking(mode, self.run_setup.templated)
