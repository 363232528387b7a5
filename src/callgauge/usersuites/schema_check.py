"""Checking values against the whole of a tool's JSON Schema, which is too slow for every run."""

from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError, best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from callgauge.core.jsontext import Json
from callgauge.core.text import shorten
from callgauge.usersuites.shapes import Shape


class SchemaCheck:
    def __init__(self) -> None:
        self._defects: dict[str, str | None] = {}
        self._validators: dict[int, Any] = {}

    def defect(self, schema: Json) -> str | None:
        """Why it is not a JSON Schema, if it is not."""
        if (key := repr(schema)) not in self._defects:
            try:
                validator_for(schema, Draft202012Validator).check_schema(schema)
                self._defects[key] = None
            except SchemaError as error:
                self._defects[key] = f"at {error.json_path}, {shorten(error.message)}"
        return self._defects[key]

    def complaint(self, value: Any, shape: Shape) -> str | None:
        if value is None or not (whole := self._validator(shape.root)):
            return None
        if type(value) is dict:  # Null stands for an argument that is left out.
            value = {k: v for k, v in value.items() if v is not None or k in shape.required}
        try:
            error = best_match(whole.evolve(schema=shape.schema).iter_errors(value))
        except (Unresolvable, RecursionError):
            return None
        return shorten(error.message) if error else None

    def _validator(self, root: Json) -> Any:
        if id(root) not in self._validators:
            kind = validator_for(root, Draft202012Validator)
            # With an empty registry, a `$ref` to some address is never fetched.
            made = None if self.defect(root) else kind(root, registry=Registry())
            self._validators[id(root)] = root, made
        return self._validators[id(root)][1]
