"""From the SOURCE in `--template SOURCE` to a template's text."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct

from callgauge.core import jsontext
from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.core.jsontext import Json, dig
from callgauge.core.suite import content_hash
from callgauge.models import hub
from callgauge.system.text import read_text

MAX_CHARACTERS = 2**20

_CONFIG = "tokenizer_config.json"
_FILES = {
    "default": "chat_template.jinja",
    "tool_use": "additional_chat_templates/tool_use.jinja",
}


class Text(Struct, frozen=True):
    default: str
    tool_use: str = ""
    """The template for requests with tools, where a model has a second one."""
    tokens: dict[str, str] = {}
    """The tokenizer's special tokens, under the names that templates use, such as `bos_token`."""

    @property
    def hash(self) -> str:
        return content_hash(*(one.strip().encode() for one in (self.default, self.tool_use)))


def find(source: str) -> Text:
    """A file or a folder, by its absolute path, or a hub repository."""
    path = Path(source)
    if not path.is_absolute():
        if need := missing_extra("hub", "huggingface_hub"):
            raise InputError(f"A template cannot be fetched from the hub. {need}")
        return _in_checkpoint(source, partial(_on_hub, source, hub.files_of(source)))
    if path.is_dir():
        return _in_checkpoint(source, partial(_beside, path))
    if path.suffix.lower() == ".json":
        return described(_read_object(path)) or _lacking(source)
    config = _read_object(_beside(path.parent, _CONFIG))
    return Text(read_text(path, MAX_CHARACTERS), tokens=special_tokens(config))


def _on_hub(repository: str, files: list[str], name: str) -> Path | None:
    return hub.download(repository, name) if name in files else None


def _beside(folder: Path, name: str) -> Path | None:
    return folder / name if (folder / name).is_file() else None


def _in_checkpoint(source: str, file_of: Callable[[str], Path | None]) -> Text:
    """As in transformers, a file of its own comes before the tokenizer's config."""
    config = _read_object(file_of(_CONFIG))
    named = [
        {"name": name, "template": read_text(file, MAX_CHARACTERS)}
        for name, place in _FILES.items()
        if (file := file_of(place))
    ]
    if named:
        config |= {"chat_template": named}
    elif not config.get("chat_template"):
        config |= _read_object(file_of("chat_template.json"))
    return described(config) or _lacking(source)


def _lacking(source: str) -> Text:
    raise InputError(
        f"{source} holds no chat template: there is no chat_template.jinja, and no "
        f"`chat_template` in {_CONFIG}. Name the model that it was tuned from, or a .jinja file."
    )


def _read_object(file: Path | None) -> Json:
    try:
        value = jsontext.decode(read_text(file)) if file else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from error
    if not isinstance(value, dict):
        raise InputError(f"{file} is not a JSON object.")
    return value


def described(config: Json) -> Text | None:
    """The template in a tokenizer's config, or in a server's account of one."""
    given = config.get("chat_template")
    named = {"default": given, "tool_use": config.get("chat_template_tool_use")}
    if isinstance(given, list):
        named = {str(dig(one, "name")): dig(one, "template") for one in given}
    texts = {name: text for name, text in named.items() if isinstance(text, str)}
    tool_use = texts.get("tool_use", "")
    default = texts.get("default") or tool_use
    return Text(default, tool_use, special_tokens(config)) if default else None


def special_tokens(config: Json) -> dict[str, str]:
    """A token is written as its text, or as an object that holds it."""
    tokens = {
        name: dig(value, "content") or value or ""
        for name, value in config.items()
        if re.fullmatch(r"[a-z]+_token", name)
    }
    return {name: text for name, text in tokens.items() if isinstance(text, str)}
