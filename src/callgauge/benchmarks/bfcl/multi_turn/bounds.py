"""Refusing the calls on which a simulator would work for hours. The model sees an error."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

MAX_PRECISION = 1_000
MAX_DIGITS = 4_300
MAX_ENTRIES = 20_000

# Python's own words, which is how upstream's call ends once the number has been worked out.
_UNPRINTABLE = (
    f"Exceeds the limit ({MAX_DIGITS} digits) for integer string conversion; "
    "use sys.set_int_max_str_digits() to increase the limit"
)


def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    if not (check := _CHECKS.get(function.__name__)):
        return function
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*values: Any, **named: Any) -> Any:
        try:
            arguments = signature.bind(*values, **named).arguments
        except TypeError:
            pass  # The function says so in its own words.
        else:
            check(arguments)
        return function(*values, **named)

    return call


def _power(arguments: dict[str, Any]) -> None:
    match arguments:
        case {"base": int(base), "exponent": int(exponent)}:
            if base and (base.bit_length() - 1) * exponent > 4 * MAX_DIGITS:
                raise ValueError(_UNPRINTABLE)


def _precision(arguments: dict[str, Any]) -> None:
    if any(isinstance(value, str) and len(value) > 100 for value in arguments.values()):
        raise ValueError("a number in a string can have at most 100 characters")
    try:
        digits = int(arguments["precision"])
    except (TypeError, ValueError):
        return
    if digits > MAX_PRECISION:
        raise ValueError(f"the precision can be at most {MAX_PRECISION}")


def _rounding(arguments: dict[str, Any]) -> None:
    match arguments:
        case {"number": int(), "decimal_places": int(places)} if places < -MAX_DIGITS:
            raise ValueError(f"decimal_places can be no less than -{MAX_DIGITS}")


def _tree(arguments: dict[str, Any]) -> None:
    """Copies share their subdirectories, so a few of them can double a tree again and again."""
    waiting = [arguments["self"]._navigate_to_directory(arguments.get("path"))]
    entries = 0
    while waiting:
        contents = getattr(waiting.pop(), "contents", {})
        waiting += contents.values()
        entries += len(contents)
        if entries > MAX_ENTRIES:
            raise ValueError(f"the directory holds more than {MAX_ENTRIES} entries")


_CHECKS = {
    "power": _power,
    "logarithm": _precision,
    "square_root": _precision,
    "round_number": _rounding,
    "find": _tree,
    "du": _tree,
}
