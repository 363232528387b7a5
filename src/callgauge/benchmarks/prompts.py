"""Choosing between a benchmark's official prompts and the project's own."""

import functools
import logging
from typing import Literal, get_args

from callgauge.core.errors import InputError
from callgauge.core.suite import Option
from callgauge.sources import Source, fetch, within_reach

log = logging.getLogger(__name__)

Origin = Literal["official", "builtin"]

WHICH_PROMPTS = Option(
    "prompts",
    "The benchmark's own or callgauge's. By default the former, if they can be had",
    get_args(Origin),
    in_fingerprint=False,
)


@functools.cache
def choose(
    wanted: str | None, benchmark: str, sources: tuple[Source, ...], past_mirror: bool = False
) -> Origin:
    """Without a wish, the official ones in `sources` are tried once a process.

    What a mirror lacks is only looked for at its origin with `past_mirror`.
    """
    if wanted == "builtin" or not (wanted or past_mirror or all(map(within_reach, sources))):
        return "builtin"
    try:
        for source in sources:
            fetch(source)
    except InputError as error:
        if wanted:
            raise InputError(f"{error} Or use --prompts builtin.") from error
        log.warning("Using built-in prompts for %s, for want of its own. %s", benchmark, error)
        return "builtin"
    return "official"
