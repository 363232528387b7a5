"""The data that a Python file holds as literals. The file is parsed, and never run."""

import ast
import contextlib
from collections.abc import Iterable, Iterator
from typing import Any


def constants(code: bytes | str) -> dict[str, Any]:
    """The literals that a module assigns to names at its top level."""
    assigned = _assignments(ast.parse(code).body)
    return {target.id: value for target, value in assigned if isinstance(target, ast.Name)}


def attributes(code: bytes | str, class_name: str) -> dict[str, Any]:
    """The literals that a class's `__init__` assigns to attributes of `self`."""
    owner = _definition(class_name, ast.parse(code).body)
    found = {}
    for target, value in _assignments(_definition("__init__", owner.body).body):
        match target:
            case ast.Attribute(ast.Name("self"), name):
                found[name] = value
    return found


def _definition(name: str, body: Iterable[ast.stmt]) -> ast.ClassDef | ast.FunctionDef:
    for statement in body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef) and statement.name == name:
            return statement
    raise LookupError(f"{name} is not defined")


def _assignments(body: Iterable[ast.stmt]) -> Iterator[tuple[ast.expr, Any]]:
    for statement in body:
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                with contextlib.suppress(ValueError):  # It is computed, so it is no literal.
                    yield target, ast.literal_eval(value)
