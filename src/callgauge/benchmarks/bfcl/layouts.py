"""Function documents as the text of a prompt. Each space is as in the official prompts."""

import json
from collections.abc import Iterator, Sequence

import msgspec

from callgauge.benchmarks.bfcl.formats import Layout
from callgauge.core.jsontext import Json

_PYTHON_TYPES = {"string": "str", "number": "float", "integer": "int", "boolean": "bool"}


def write(functions: Sequence[Json], layout: Layout) -> str:
    if layout == "json":
        # The same text as json.dumps(indent=4), whose indenting is ten times slower.
        return msgspec.json.format(json.dumps(functions), indent=4)
    if layout == "xml":
        return "\n".join(_text(_xml_function(function)) for function in functions)
    return "\n\n".join(f"{_text(_docstring(function))}\n\n\n" for function in functions)


def _text(lines: Iterator[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _description(schema: Json) -> str:
    choices = f" Enum values: {schema['enum']}." if "enum" in schema else ""
    return f"{schema.get('description', '')}{choices}"


def _docstring(function: Json) -> Iterator[str]:
    yield from (f"# Function: {function['name']}", '    """', f"    {function['description']}", "")
    if function["parameters"].get("properties"):
        yield "    Args:"
        yield from _arguments(function["parameters"], " " * 8)
    yield '    """'


def _arguments(owner: Json, indent: str) -> Iterator[str]:
    for name, schema in owner.get("properties", {}).items():
        default = f", default={schema['default']!r}" if "default" in schema else ""
        yield f"{indent}{name} ({_annotation(schema)}{default}): {_description(schema)}"
        yield from _arguments(schema, indent + " " * 4)


def _annotation(schema: Json) -> str:
    match schema:
        case {"type": "array" | "list" | "tuple", "items": items}:
            return f"list[{_annotation(items)}]"
        case {"type": "object" | "dict", "additionalProperties": values}:
            return f"dict[str, {_annotation(values)}]"
        case {"type": "object"}:
            return "dict"
    kind: str = schema.get("type", "string")
    return _PYTHON_TYPES.get(kind, kind)


def _xml_function(function: Json) -> Iterator[str]:
    yield f'<function name="{function["name"]}">'
    yield f"  <desc>{function['description']}</desc>"
    yield from _xml_parameters(function["parameters"], "  ")
    yield "</function>"


def _xml_parameters(owner: Json, indent: str) -> Iterator[str]:
    yield f"{indent}<params>"
    for name, schema in owner["properties"].items():
        is_required = "required" not in owner or name in owner["required"]
        fields = {"name": name, "type": _xml_type(schema), "required": json.dumps(is_required)}
        if "default" in schema:
            fields["default"] = repr(schema["default"])
        attributes = " ".join(f'{key}="{value}"' for key, value in fields.items())
        yield f"{indent}  <param {attributes.replace(',', '')}>"  # Also those inside a default.
        yield f"{indent}    <desc>{_description(schema)}</desc>"
        if "properties" in schema:
            yield from _xml_parameters(schema, indent + " " * 4)
        yield f"{indent}  </param>"
    yield f"{indent}</params>"


def _xml_type(schema: Json) -> str:
    kind: str = schema.get("type", "string")
    match schema:
        case {"items": {"type": inner}}:
            return f"{kind}[{inner}]"
        case {"additionalProperties": values}:
            return f"{kind}[{values.get('type', 'string')}]"
    return kind
