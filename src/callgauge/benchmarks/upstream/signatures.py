"""Tool schemas from the signatures and docstrings of methods, which are parsed and never run.

They come out as pydantic and docstring-parser write them, for the few types that tau-bench uses.
"""

import ast
import inspect
import re
import textwrap

from callgauge.core.jsontext import Json

_SCALARS: dict[str, Json] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "dict": {"additionalProperties": True, "type": "object"},
}
_SECTION = re.compile(r"^(Args|Returns|Raises):\s*$", re.MULTILINE)

_Types = dict[str, ast.expr | ast.ClassDef]


def tools(code: bytes, decorator: str, types_code: bytes = b"") -> list[Json]:
    """The methods with that decorator. `types_code` defines the aliases and models they name."""
    types: _Types = {}
    for statement in ast.parse(types_code).body:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                types[name] = value
            case ast.ClassDef(name):
                types[name] = statement
    return [
        {"type": "function", "function": _function(node, types)}
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(one).startswith(f"{decorator}(") for one in node.decorator_list)
    ]


def _function(method: ast.FunctionDef, types: _Types) -> Json:
    summary, *parts = _SECTION.split(ast.get_docstring(method) or "")
    first_line, _, rest = summary.partition("\n")
    described = _arguments(dict(zip(parts[::2], parts[1::2], strict=True)).get("Args", ""))
    writer = _Writer(types)
    fields = [(one.arg, one.annotation, described[one.arg]) for one in method.args.args[1:]]
    parameters = writer.object("parameters", fields)
    definitions = {"$defs": dict(sorted(writer.models.items()))} if writer.models else {}
    return {
        "name": method.name,
        "description": f"{first_line}\n\n{rest.strip()}".strip(),
        "parameters": definitions | parameters,
    }


def _arguments(section: str) -> dict[str, str]:
    entries = re.split(r"\n(?=\S)", textwrap.dedent(section).strip())
    pairs = (entry.partition(":") for entry in entries)
    return {name: inspect.cleandoc(text) for name, _, text in pairs}


class _Writer:
    def __init__(self, types: _Types) -> None:
        self._types = types
        self.models: Json = {}

    def object(self, title: str, fields: list[tuple[str, ast.expr | None, str]]) -> Json:
        properties = {}
        for name, annotation, description in fields:
            words = {"description": description, "title": name.replace("_", " ").title()}
            properties[name] = dict(sorted((self._schema(annotation) | words).items()))
        required = {"required": list(properties)} if properties else {}
        return {"properties": properties, **required, "title": title, "type": "object"}

    def _schema(self, node: ast.expr | ast.ClassDef | None) -> Json:
        match node:
            case ast.Name(name):
                return _SCALARS.get(name) or self._schema(self._types[name])
            case ast.Subscript(ast.Name("List"), item):
                return {"items": self._schema(item), "type": "array"}
            case ast.Subscript(ast.Name("Literal"), values):
                return {"enum": list(ast.literal_eval(values)), "type": "string"}
            case ast.BinOp(left, ast.BitOr(), right):
                return {"anyOf": [self._schema(left), self._schema(right)]}
            case ast.ClassDef(name, body=body):
                fields = [_field(one) for one in body if isinstance(one, ast.AnnAssign)]
                self.models[name] = self.object(name, fields)
                return {"$ref": f"#/$defs/{name}"}
        raise LookupError("a parameter has a type without a schema")


def _field(statement: ast.AnnAssign) -> tuple[str, ast.expr | None, str]:
    keywords = statement.value.keywords if isinstance(statement.value, ast.Call) else []
    description = next(word.value for word in keywords if word.arg == "description")
    return ast.unparse(statement.target), statement.annotation, ast.literal_eval(description)
