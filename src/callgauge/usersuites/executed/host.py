"""The process that holds one episode's Python tools. It is run as a script, to start quickly.

It writes a line of JSON with the tools, and then one for each call that it reads.
"""

import dataclasses
import functools
import importlib.machinery
import importlib.util
import inspect
import json
import os
import re
import sys
import textwrap
import traceback
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec

_SECTION = re.compile(r"^(Args|Arguments|Returns|Raises):\s*$", re.MULTILINE)
_ARGUMENT = re.compile(r"^(\w+)(?: \(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_EMPTY = inspect.Parameter.empty


class _Unfit(Exception):
    """The file's functions cannot be tools."""


class _Tool:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self._function = name, function
        hints = typing.get_type_hints(function, include_extras=True)
        fields: list[Any] = []
        self._mutable: dict[str, Any] = {}
        """The defaults that msgspec takes only from a factory."""
        self._adapters: dict[str, Any] = {}
        """For the parameters that pydantic must check."""
        for one in inspect.signature(function).parameters.values():
            if (
                one.kind not in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
                or one.name not in hints
            ):
                raise _Unfit(
                    f"cannot be used: the parameter `{one.name}` of `{name}` needs a name and a "
                    "type. If the function is not a tool, start its name with an underscore."
                )
            fields.append(self._field(one.name, hints[one.name], one.default))
        self._arguments = msgspec.defstruct(
            f"{name}.arguments", fields, kw_only=True, forbid_unknown_fields=True
        )

    def _field(self, name: str, hint: Any, default: Any) -> tuple[Any, ...]:
        if hasattr(field := default, "is_required"):  # pydantic's `Field`.
            hint, default = Annotated[hint, field], field.get_default(call_default_factory=True)
            default = _EMPTY if field.is_required() else default
        if isinstance(default, list | dict | set | bytearray | msgspec.Struct):
            self._mutable[name] = default
            default = msgspec.field(default_factory=lambda: self._mutable[name])
        return name, self._type(name, hint), *(() if default is _EMPTY else (default,))

    def _type(self, name: str, hint: Any) -> Any:
        """The hint as msgspec reads it. A text in `Annotated` is a description."""
        notes = typing.get_args(hint)[1:] if typing.get_origin(hint) is Annotated else ()
        if _has_limits(hint):
            import pydantic

            self._adapters[name] = adapter = pydantic.TypeAdapter(hint)
            hint = Annotated[Any, msgspec.Meta(extra_json_schema=_shared(adapter.json_schema()))]
        for text in (note for note in notes if type(note) is str):
            hint = Annotated[hint, msgspec.Meta(description=text)]
        return hint

    def _read(self, arguments: dict[str, Any]) -> dict[str, Any]:
        given = msgspec.convert(arguments, self._arguments, dec_hook=_to_model)
        values = msgspec.structs.asdict(given)
        for name in self._adapters.keys() & arguments.keys():
            values[name] = _validated(self._adapters[name], name, values[name])
        _fill(values)
        return values

    def document(self) -> dict[str, Any]:
        try:
            definitions = msgspec.json.schema(self._arguments, schema_hook=_model_schema)["$defs"]
        except (TypeError, AttributeError) as error:
            raise _Unfit(
                f"cannot be used: a type in `{self.name}` is not JSON ({error})."
            ) from None
        schema = definitions.pop(self._arguments.__name__)
        del schema["title"]
        for name, default in self._mutable.items():
            schema["properties"][name]["default"] = _plain(default)
        summary, *parts = _SECTION.split(inspect.getdoc(self._function) or "")
        for title, section in zip(parts[::2], parts[1::2], strict=True):
            described = _ARGUMENT.findall(textwrap.dedent(section)) if title[0] == "A" else []
            for name, words in described:
                schema["properties"].get(name, {}).setdefault(
                    "description", " ".join(words.split())
                )
        definitions |= _MODEL_DEFINITIONS
        schema |= {"$defs": definitions} if "$ref" in json.dumps(schema) else {}
        return {"name": self.name, "description": summary.strip(), "parameters": schema}

    def answer(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            values = self._read(arguments)
        except (ValueError, OverflowError) as error:
            return {"refusal": f"Invalid arguments: {error}"}
        try:
            result = self._function(**values)
            result = _runner().run(result) if inspect.iscoroutine(result) else result
        except (ValueError, LookupError) as error:
            is_bare = isinstance(error, KeyError) or not str(error)
            return {"refusal": f"{type(error).__name__}: {error}" if is_bare else str(error)}
        try:
            return {"result": _plain(result)}
        except (TypeError, AttributeError):
            return {"failure": f"returned something that is not JSON ({type(result).__name__})."}


def _validated(adapter: Any, name: str, value: Any) -> Any:
    import pydantic

    try:
        return adapter.validate_json(json.dumps(value), strict=True)
    except pydantic.ValidationError as error:
        raise ValueError(f"{error.errors()[0]['msg']} - at `$.{name}`") from None


def _has_limits(hint: Any) -> bool:
    """Whether it holds a note of pydantic's, such as `Field(gt=0)`, which msgspec would ignore."""
    inner = typing.get_args(hint)
    notes = inner[1:] if typing.get_origin(hint) is Annotated else ()
    owners = {type(note).__module__.partition(".")[0] for note in notes}
    return bool(owners & {"pydantic", "annotated_types"}) or any(map(_has_limits, inner))


# A type that msgspec does not know may be a pydantic model.
_MODEL_DEFINITIONS: dict[str, Any] = {}


def _model_schema(model: Any) -> dict[str, Any]:
    return _shared(model.model_json_schema())


def _shared(schema: dict[str, Any]) -> dict[str, Any]:
    _MODEL_DEFINITIONS.update(schema.pop("$defs", {}))
    return schema


def _to_model(model: Any, value: Any) -> Any:
    return model.model_validate(value)


def _from_model(value: Any) -> Any:
    return value.model_dump(mode="json")


def _plain(value: Any) -> Any:
    return msgspec.to_builtins(value, str_keys=True, enc_hook=_from_model)


def _fill(value: Any) -> None:
    """msgspec leaves a dataclass's defaults on its class, and then misses them in a result."""
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if hasattr(value, field.name):
                object.__setattr__(value, field.name, inner := getattr(value, field.name))
                _fill(inner)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _fill(item)


def _load(file: Path) -> dict[str, _Tool]:
    sys.path.insert(0, str(file.parent))
    name = f"{file.stem}_tools" if file.stem in sys.modules else file.stem
    loader = importlib.machinery.SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    own = [
        key
        for key, value in vars(module).items()
        if inspect.isroutine(value)
        and getattr(value, "__module__", None) == name
        and not key.startswith("_")
    ]
    found = {key: getattr(module, key) for key in getattr(module, "__all__", own)}
    if not (
        tools := {key: _Tool(key, one) for key, one in found.items() if inspect.isroutine(one)}
    ):
        raise _Unfit("defines no function whose name starts with a letter.")
    return tools


def _failure(error: BaseException) -> dict[str, str]:
    if isinstance(error, _Unfit):
        return {"failure": str(error)}
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename[0] != "<"]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
    where = "" if frames[-1].filename == __file__ else place
    return {"failure": f"raised {type(error).__name__}: {str(error)[:300]}{where}."}


@functools.cache
def _runner() -> Any:
    """All coroutines share one loop, and a file without any does not wait for asyncio to load."""
    import asyncio

    return asyncio.Runner()


def main(file: Path) -> None:
    # What the tools print or read must not mix with the conversation.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        tools = _load(file)
        documents = [tool.document() for tool in tools.values()]
        print(json.dumps({"tools": documents}), file=answers, flush=True)
        for name, arguments in map(json.loads, requests):
            print(json.dumps(tools[name].answer(arguments)), file=answers, flush=True)
    except BaseException as error:
        print(json.dumps(_failure(error)), file=answers, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
