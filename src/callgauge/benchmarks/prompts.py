"""Choosing between a benchmark's official prompts and the project's own."""

import functools
import logging
from typing import Literal

from callgauge.core.errors import InputError
from callgauge.sources import Source, fetch, within_reach

log = logging.getLogger(__name__)

Origin = Literal["official", "builtin"]


@functools.cache
def choose(
    wanted: Origin | None, benchmark: str, sources: tuple[Source, ...], past_mirror: bool = False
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
