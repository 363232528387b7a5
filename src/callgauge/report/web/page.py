"""The one HTML file. It loads nothing, so it works from a disk as well as from a server."""

import base64
import hashlib
from importlib.resources import files

import jinja2
import msgspec

from callgauge.analysis.leaderboard import Leaderboard
from callgauge.core.version import VERSION
from callgauge.report.terminal import percent

_BOARD = ("elements", "words", "charts", "board", "context")
_VIEWER = ("runs", "episode", "comparison")


def site(board: Leaderboard) -> str:
    """Scores alone: no transcript, address or header is published."""
    return _page(_BOARD, board)


def viewer() -> str:
    return _page((*_BOARD, *_VIEWER), None)


def _page(scripts: tuple[str, ...], board: Leaderboard | None) -> str:
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in (*scripts, "app"))])
    style = _asset("style.css")
    # Only our own script may run, so markup that slipped into the page could do nothing.
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    ) + ("" if board else "; connect-src 'self'")
    template = jinja2.Environment(autoescape=True).from_string(_asset("page.html"))
    template.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    data = msgspec.to_builtins(board)
    return template.render(
        board=data, script=script, style=style, policy=policy, version=VERSION, percent=percent
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
