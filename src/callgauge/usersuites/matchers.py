"""Expected values. One is JSON data, with a `Matcher` wherever more than one value will do."""

import json
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from msgspec import UNSET, Struct

from callgauge.calls.pairing import Pairs, pair
from callgauge.core.jsontext import Json
from callgauge.core.text import code, shorten
from callgauge.core.verdict import Kind, Mistake
from callgauge.usersuites import texts
from callgauge.usersuites.patterns import is_found, text_matching
from callgauge.usersuites.shapes import ANYTHING, Shape


class Matcher(Struct, frozen=True, omit_defaults=True, kw_only=True, tag_field="$", tag=True):
    """Its name and fields are part of a task's hash, so they can never change."""

    example: Any = UNSET

    def accepts(self, given: Any, shape: Shape) -> bool:
        raise NotImplementedError

    def made_up(self, shape: Shape) -> Any:
        raise NotImplementedError


class Anything(Matcher, frozen=True):
    def accepts(self, given: Any, shape: Shape) -> bool:
        return not any(_misfits(given, shape))

    def made_up(self, shape: Shape) -> Any:
        return shape.sample()

    def __str__(self) -> str:
        return "anything"


class OneOf(Matcher, frozen=True):
    options: Sequence[Any]

    def accepts(self, given: Any, shape: Shape) -> bool:
        return any(matches(option, given, shape) for option in self.options)

    def made_up(self, shape: Shape) -> Any:
        return example(self.options[0], shape)

    def __str__(self) -> str:
        return " or ".join(map(describe, self.options))


class Omissible(Matcher, frozen=True):
    value: Any

    def accepts(self, given: Any, shape: Shape) -> bool:
        return given is None or matches(self.value, given, shape)

    def made_up(self, shape: Shape) -> Any:
        return example(self.value, shape)

    def __str__(self) -> str:
        return f"{describe(self.value)} or nothing"


class Pattern(Matcher, frozen=True):
    pattern: str

    def accepts(self, given: Any, shape: Shape) -> bool:
        return type(given) is str and is_found(self.pattern, given)

    def made_up(self, shape: Shape) -> Any:
        return text_matching(self.pattern)

    def __str__(self) -> str:
        return f"text like /{self.pattern}/"


class Near(Matcher, frozen=True):
    value: float
    within: float

    def accepts(self, given: Any, shape: Shape) -> bool:
        if not (type(given) is int or (type(given) is float and math.isfinite(given))):
            return False
        # In decimals, as they were written: in floats, 1.1 is not within 0.1 of 1.
        return abs(Decimal(str(given)) - Decimal(str(self.value))) <= Decimal(str(self.within))

    def made_up(self, shape: Shape) -> Any:
        return self.value

    def __str__(self) -> str:
        return f"{self.value} ± {self.within}"


class Contains(Matcher, frozen=True):
    part: str | list[Any] | Json

    def accepts(self, given: Any, shape: Shape) -> bool:
        if isinstance(part := self.part, str):
            return type(given) is str and texts.contains(given, part)
        if isinstance(part, list):
            has_part = type(given) is list and _has_items(given, part, shape)
        else:
            has_part = type(given) is dict and all(
                _key_matches(part, given, k, shape) for k in part
            )
        return has_part and not any(self.misfits(given, shape))

    def misfits(self, given: Any, shape: Shape) -> Iterator["_Misfit"]:
        """In what it leaves open. The rest may be a `$literal`, which no schema applies to."""
        for misfit in _misfits(given, shape):
            if not misfit.steps:
                continue
            step = misfit.steps[0]
            if isinstance(self.part, list):
                if not any(matches(one, given[step], shape[step]) for one in self.part):
                    yield misfit
            elif step not in self.part or step not in given:
                yield misfit

    def made_up(self, shape: Shape) -> Any:
        rest = shape.sample() if isinstance(self.part, dict) else None
        own = example(self.part, shape)
        return rest | own if isinstance(rest, dict) else own

    def __str__(self) -> str:
        return f"{'text with' if isinstance(self.part, str) else 'at least'} {describe(self.part)}"


class AnyOrder(Matcher, frozen=True):
    items: list[Any]

    def accepts(self, given: Any, shape: Shape) -> bool:
        is_alike = type(given) is list and len(given) == len(self.items)
        return is_alike and _has_items(given, self.items, shape)

    def made_up(self, shape: Shape) -> Any:
        return example(self.items, shape)

    def __str__(self) -> str:
        return f"{describe(self.items)} in any order"


class _Misfit(Struct, frozen=True):
    """A place where a value lacks a required key, has an unknown one, or is of another type."""

    steps: tuple[Any, ...]
    kind: Kind
    wanted: str
    given: Any = UNSET


def _misfits(given: Any, shape: Shape, *steps: str | int) -> Iterator[_Misfit]:
    if not (shape.schema and shape.is_binding):
        return
    if not (shape.is_nullable if given is None else shape.admits(given)):
        yield _Misfit(steps, Kind.WRONG_ARGUMENT, " or ".join(sorted(shape.types)), given)
    elif type(given) is list:
        for position, item in enumerate(given):
            yield from _misfits(item, shape[position], *steps, position)
    elif type(given) is dict:
        missing = (key for key in shape.required if key not in given)
        yield from (_Misfit((*steps, key), Kind.MISSING_ARGUMENT, "a value") for key in missing)
        for key, item in given.items():
            if not shape.knows(key):
                yield _Misfit((*steps, key), Kind.EXTRA_ARGUMENT, "nothing", item)
            elif item is not None or key not in shape.optional:
                yield from _misfits(item, shape[key], *steps, key)


def matches(expected: Any, given: Any, shape: Shape = ANYTHING) -> bool:
    """The shape says which keys are optional, and what may stand where a matcher leaves it open."""
    if isinstance(expected, Matcher):
        return expected.accepts(given, shape)
    if type(expected) is dict:
        return type(given) is dict and all(
            _key_matches(expected, given, key, shape) for key in expected | given
        )
    if type(expected) is list:
        is_alike = type(given) is list and len(given) == len(expected)
        return is_alike and all(matches(one, given[n], shape[n]) for n, one in enumerate(expected))
    if type(expected) is type(given) is str:
        return texts.is_same(expected, given)
    return bool(expected == given) and (type(expected) is bool) == (type(given) is bool)


def _key_matches(expected: Json, given: Json, key: str, shape: Shape) -> bool:
    """An optional key may be left out, null or its default: whichever is expected."""
    wanted, value = expected.get(key, UNSET), given.get(key, UNSET)
    forms = [value]
    if key in shape.optional:
        default = shape[key].schema.get("default")
        if value is UNSET or value is None or matches(default, value):
            is_value_needed = type(wanted) is Anything
            forms = [UNSET, *(v for v in (None, default) if v is not None or not is_value_needed)]
    if wanted is UNSET or (type(wanted) is Omissible and UNSET in forms):
        return UNSET in forms
    return any(form is not UNSET and matches(wanted, form, shape[key]) for form in forms)


def difference(
    expected: Any, given: Any, owner: str, shape: Shape = ANYTHING, trail: str = ""
) -> Mistake | None:
    """The innermost place where a value of `owner` is not as expected."""
    if matches(expected, given, shape):
        return None
    inner = next(filter(None, _inner_differences(expected, given, owner, shape, trail)), None)
    reason = f"expected {show(expected)} for {_where(trail, owner)}, got {show(given)}"
    return inner or Mistake(Kind.WRONG_ARGUMENT, reason)


def _inner_differences(
    expected: Any, given: Any, owner: str, shape: Shape, trail: str
) -> Iterator[Mistake | None]:
    misfits: Iterator[_Misfit] = iter(())
    if type(expected) is Omissible:
        yield from _inner_differences(expected.value, given, owner, shape, trail)
    elif type(expected) is Anything:
        misfits = _misfits(given, shape)
    elif type(expected) is Contains and type(expected.part) is type(given):
        if isinstance(part := expected.part, dict) and isinstance(given, dict):
            yield from (_key_difference(part, given, key, owner, shape, trail) for key in part)
        misfits = expected.misfits(given, shape)
    elif type(expected) is type(given) is list and len(expected) == len(given):
        for n, one in enumerate(expected):
            yield difference(one, given[n], owner, shape[n], _further(trail, n))
    elif type(expected) is type(given) is dict:
        for key in expected | given:
            yield _key_difference(expected, given, key, owner, shape, trail)
    for one in misfits:
        where = _where(_further(trail, *one.steps), owner)
        got = "none" if one.given is UNSET else show(one.given)
        yield Mistake(one.kind, f"expected {one.wanted} for {where}, by its schema, got {got}")


def _key_difference(
    expected: Json, given: Json, key: str, owner: str, shape: Shape, trail: str
) -> Mistake | None:
    if _key_matches(expected, given, key, shape):
        return None
    where = _where(inner := _further(trail, key), owner)
    if key not in expected:
        return Mistake(Kind.EXTRA_ARGUMENT, f"expected no {where}, got {show(given[key])}")
    if key in given and (given[key] is not None or key not in shape.optional):
        return difference(expected[key], given[key], owner, shape[key], inner)
    return Mistake(Kind.MISSING_ARGUMENT, f"expected {show(expected[key])} for {where}, got none")


def _further(trail: str, *steps: str | int) -> str:
    for step in steps:
        trail += f"[{step}]" if type(step) is int else f".{step}" if trail else str(step)
    return trail


def _where(trail: str, owner: str) -> str:
    return f"{code(trail)} of {owner}" if trail else owner


def example(expected: Any, shape: Shape = ANYTHING) -> Any:
    """A value that matches."""
    if isinstance(expected, Matcher):
        return expected.made_up(shape) if expected.example is UNSET else expected.example
    if type(expected) is dict:
        return {
            key: example(value, shape[key])
            for key, value in expected.items()
            if type(value) is not Omissible or value.example is not UNSET
        }
    if type(expected) is list:
        return [example(item, shape[position]) for position, item in enumerate(expected)]
    return expected


def exactness(expected: Any) -> int:
    """The more it pins down, the higher. That decides between expected calls that both fit."""
    if isinstance(expected, dict | list):
        return sum(map(exactness, expected.values() if type(expected) is dict else expected))
    return 0 if type(expected) is Anything else 1 if isinstance(expected, Matcher) else 2


def describe(expected: Any) -> str:
    if isinstance(expected, Matcher):
        return str(expected)
    if type(expected) is dict:
        return f"{{{', '.join(f'{describe(k)}: {describe(v)}' for k, v in expected.items())}}}"
    if type(expected) is list:
        return f"[{', '.join(map(describe, expected))}]"
    # A model may have written half a character, which cannot be stored.
    return json.dumps(expected, ensure_ascii=False).encode(errors="replace").decode()


def show(value: Any) -> str:
    return shorten(describe(value))


def _has_items(given: list[Any], wanted: list[Any], shape: Shape) -> bool:
    """Each wanted item needs one of its own."""
    table = [[n for n, item in enumerate(given) if matches(one, item, shape[n])] for one in wanted]
    pairs: Pairs = {}
    return all(pair(row, table, pairs) for row in range(len(wanted)))
