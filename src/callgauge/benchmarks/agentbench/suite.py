"""What the suites of all environments have in common."""

import copy
from collections.abc import Sequence
from typing import Self

from callgauge.benchmarks.agentbench.prompts import Prompts, Texts
from callgauge.benchmarks.prompts import Origin, choose
from callgauge.core.chat import Mode
from callgauge.core.suite import Data, Options, Suite

_BUILT_IN = "AgentBench ran with built-in prompts in place of the official ones."


class AgentBenchSuite(Suite[Data]):
    """A subclass adds its data and its `scorer` to the fingerprint, and may extend the rest."""

    capability = "agentic"
    prompts: Prompts
    options = Options()
    mode: Mode | None = None
    """Set by `in_mode`, since the two protocols' scores must never be ranked together."""

    def with_options(self, options: Options) -> Self:
        suite = copy.copy(self)
        suite.options = options
        return suite

    def in_mode(self, mode: Mode) -> Self:
        suite = copy.copy(self)
        suite.mode = mode
        return suite

    @property
    def origin(self) -> Origin:
        return choose(self.options.prompts, "AgentBench", self.prompts.sources)

    @property
    def texts(self) -> Texts:
        return self.prompts.load(self.origin)

    def caveats(self, mode: Mode) -> Sequence[str]:
        return [_BUILT_IN] if self.origin == "builtin" else []

    def fingerprint(self) -> dict[str, str]:
        protocol = {"fc": "fc", "prompt": "paper", None: "mixed"}[self.mode]
        return {"prompts": self.origin, "protocol": protocol}
