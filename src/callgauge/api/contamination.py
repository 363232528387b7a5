"""Whether a model knows BFCL's older tasks better than its newer ones."""

from collections.abc import Callable
from typing import Unpack

from msgspec import Struct

from callgauge.analysis import perplexity
from callgauge.analysis.perplexity import Change, Fit, Scored
from callgauge.benchmarks.bfcl.benchmark import LIVE, NON_LIVE
from callgauge.core.errors import InputError
from callgauge.core.run import ModelSpec, RunLimits
from callgauge.engine.batch import play_all
from callgauge.engine.sampling import sample
from callgauge.interop.bfcl import texts
from callgauge.models import logprobs
from callgauge.runs import arguments
from callgauge.runs.arguments import ModelOptions
from callgauge.store.config import load_config
from callgauge.system.sync import drive


class Contamination(Struct, frozen=True):
    model: str
    text: str
    """Which text was scored."""
    non_live: Fit
    live: Fit
    char_nll_change: Change
    """Live minus non-live. Above zero, the older set is the more familiar one."""


def contamination(
    model: str,
    *,
    limit: int = 100,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Unpack[ModelOptions],
) -> Contamination:
    """Score `limit` texts of the non-live set and of the live set, the same for every model.

    `progress` is called a few times a second, with the texts that are done and their total.
    """
    if type(limit) is not int or limit < 1:
        raise InputError(f"--limit must be a whole number from 1 up, not {limit!r}.")
    arguments.check_options(options, ModelOptions)
    config = load_config()
    spec = arguments.model_spec(model, options, config)
    limits = arguments.limits(options, *arguments.usual_limits(model, config))
    older, newer = (
        [task.data for task in sample(group.name, list(texts.of(group)), limit)]
        for group in (NON_LIVE, LIVE)
    )
    wanted = list(dict.fromkeys(older + newer))
    scored: dict[str, Scored] = {}
    drive(_score(spec, limits, wanted, scored), lambda: progress(len(scored), len(wanted)))
    before, after = [scored[text] for text in older], [scored[text] for text in newer]
    fits = perplexity.fit(before), perplexity.fit(after)
    return Contamination(model, texts.DESCRIPTION, *fits, perplexity.change(before, after))


async def _score(
    spec: ModelSpec, limits: RunLimits, wanted: list[str], scored: dict[str, Scored]
) -> None:
    async def score(text: str) -> None:
        scored[text] = len(text), await scorer.logprobs(text)

    async with logprobs.connect(spec, limits) as scorer:
        await play_all(wanted, score, scorer.width)
