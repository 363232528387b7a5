"""Where an endpoint is, and the secrets that open it."""

import ipaddress
import json
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct

from callgauge.core.errors import InputError
from callgauge.core.text import brief

_REDACTED = "[redacted]"
_SECRET_PARAMETER = re.compile(r"key|token|secret|password|sig|auth|code", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_REFERENCE = re.compile(r"(\w+ )?\$\{?(\w+)\}?")


class Key(Struct, frozen=True):
    text: str = ""
    renew: Callable[[], Awaitable[str]] | None = None
    """Gives a valid token for each request, where tokens expire."""


def check_url(url: str) -> str:
    """A base URL is stored and shown, so one that holds a secret is refused, and not repeated."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    names = [name for name, _ in parse_qsl(url.partition("?")[2])]
    if "@" in url.partition("//")[2].partition("/")[0] or any(map(_SECRET_PARAMETER.search, names)):
        raise InputError(
            "The base URL seems to hold a password or a key, which would be stored with the run. "
            "Put it in the provider's key variable, or send it with --header."
        )
    if not is_valid or re.search(r"\s", url):
        example = "http://localhost:8000/v1"
        raise InputError(f"The base URL is not an http(s) address. Write it like {example}.")
    return url.rstrip("/")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified  # Servers print 0.0.0.0 as their address.


def variable(name: str) -> str:
    """A variable of the environment, or else of a `.env` file in the working directory."""
    if (value := os.environ.get(name)) or not name or not (file := Path(".env")).is_file():
        return (value or "").strip()

    import dotenv

    try:
        encoding = json.detect_encoding(file.read_bytes())
        return (dotenv.dotenv_values(file, encoding=encoding).get(name) or "").strip()
    except (OSError, UnicodeError) as error:
        raise InputError("Cannot read .env. Check that it is readable UTF-8 text.") from error


def find_key(name: str, is_needed: bool) -> str:
    key = variable(name)
    if is_needed and not key:
        raise InputError(
            f"No API key: set {name}, in the environment or in a .env file. "
            "(If your server needs no key, any value will do.)"
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{name} holds a character that no key has. Set it again.")
    return key


def storable_headers(headers: Mapping[str, str | None]) -> dict[str, str | None]:
    """Any header may be a secret, so only those that merely name a variable are kept."""
    return {
        name: text if _REFERENCE.fullmatch(text or "") else None for name, text in headers.items()
    }


def expand_headers(headers: Mapping[str, str | None]) -> dict[str, str]:
    return {name: _expand(name, text) for name, text in headers.items()}


def _expand(name: str, text: str | None) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise InputError("A header's name is not valid. Write headers like 'X-Team: search'.")
    if text is None:
        raise InputError(
            f"The run needs the header {brief(name)}, whose value it does not store. "
            "Give it again with --header."
        )
    value = text
    if reference := _REFERENCE.fullmatch(text):
        if not (found := variable(reference[2])):
            raise InputError(f"The header {brief(name)} needs the variable {reference[2]}.")
        value = (reference[1] or "") + found
    if not value.isprintable():
        raise InputError(f"The header {brief(name)} holds a line break or a control character.")
    return value


class Redactor:
    """Takes secrets out of what a server sends back, since servers quote the keys they refuse."""

    def __init__(self, secrets: Iterable[str]) -> None:
        words = {word for secret in secrets for word in (secret, secret.rpartition(" ")[2])}
        self._secrets = sorted((word for word in words if len(word) >= 4), key=len, reverse=True)

    def message(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _REDACTED)
        return re.sub(r"[\w-]{1,20}\*{4,}[\w-]*", _REDACTED, text)  # Such as sk-abc****wxyz.


def without_key(body: bytes, key: str) -> bytes:
    """A short key, such as "test", is a placeholder, and may well be a word in the reply."""
    return body.replace(key.encode(), _REDACTED.encode()) if len(key) >= 16 else body
