"""Operators on literals, such as `1/2` or `[0] * 3`, at a bounded cost and without `eval`."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from callgauge.calls.call import MAX_CHARACTERS, MAX_DEPTH, TooLarge, Unreadable, too_deep

MAX_BITS = 10_000
"""Of an integer. Python refuses to print one that is much longer."""

_BINARY: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.MatMult: operator.matmul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}
_CONTAINERS = {ast.List: list, ast.Tuple: tuple, ast.Set: set}
_SEQUENCES = (str, bytes, list, tuple)


class Calculator:
    """Works out the expressions of one reply, whose results share one allowance of size."""

    def __init__(self) -> None:
        self._allowance = MAX_CHARACTERS

    def work_out(self, node: ast.expr | None, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise too_deep()

        def inner(child: ast.expr | None) -> Any:
            return self.work_out(child, depth + 1)

        match node:
            case ast.Constant(value):
                return check_constant(value)
            case ast.UnaryOp(op, operand):
                return _UNARY[type(op)](inner(operand))
            case ast.BinOp(left, op, right):
                return self._apply(op, inner(left), inner(right))
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return _CONTAINERS[type(node)](inner(item) for item in items)
            case ast.Dict(keys, values):
                return {inner(key): inner(value) for key, value in zip(keys, values, strict=True)}
        raise Unreadable("an operator is applied to something other than literals")

    def _apply(self, op: ast.operator, left: Any, right: Any) -> Any:
        if _least_bits(op, left, right) > MAX_BITS:
            raise _too_many_bits()
        self._allowance -= _cost(op, left, right)
        if self._allowance < 0:
            raise TooLarge(f"its arithmetic makes more than {MAX_CHARACTERS:,} items")
        return check_constant(_BINARY[type(op)](left, right))


def check_constant(value: Any) -> Any:
    if isinstance(value, int) and value.bit_length() > MAX_BITS:
        raise _too_many_bits()
    return value


def _too_many_bits() -> TooLarge:
    return TooLarge(f"it holds an integer of more than {MAX_BITS:,} bits")


def _least_bits(op: ast.operator, left: Any, right: Any) -> int:
    """A lower bound on the result's length, for the two operators that can make it enormous."""
    if not (isinstance(left, int) and isinstance(right, int) and left):
        return 0
    if isinstance(op, ast.Pow):
        return (left.bit_length() - 1) * right
    return right if isinstance(op, ast.LShift) else 0


def _cost(op: ast.operator, left: Any, right: Any) -> int:
    """About how large the result will be, known before it is made."""
    if isinstance(op, ast.Mult):
        for items, times in ((left, right), (right, left)):
            if isinstance(items, _SEQUENCES) and isinstance(times, int):
                return _size(items) * max(times, 1)
    if isinstance(op, ast.Mod) and isinstance(left, str | bytes):
        return _formatted_size(str(left), right)
    return _size(left) + _size(right)


def _formatted_size(template: str, values: Any) -> int:
    fields = re.findall(r"%(?:\([^%]*\))?([-+ #.*\d]*)", template)
    if "*" in "".join(fields):  # A width that is taken from the values could be anything.
        return MAX_CHARACTERS + 1
    widths = sum(int(digits[:9]) for digits in re.findall(r"[1-9]\d*", " ".join(fields)))
    return len(template) + widths + len(fields) * _size(values)


def _size(value: Any) -> int:
    if isinstance(value, str | bytes):
        return 1 + len(value)
    if isinstance(value, list | tuple | set):
        return 1 + sum(map(_size, value))
    if isinstance(value, dict):
        return 1 + sum(map(_size, value.items()))
    return 1 + value.bit_length() // 32 if isinstance(value, int) else 1
