"""The arguments that several commands share."""

import json
from typing import Annotated, Any, Literal

from typer import Argument, Option

from callgauge.core.errors import InputError

RunName = Annotated[str, Argument(metavar="RUN", help="A run's name, or the path of its file.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Concurrency = Annotated[
    int | None,
    Option(metavar="N", help="The most requests in flight. By default the run finds the limit."),
]
MaxRetries = Annotated[
    int | None, Option(metavar="N", help="Further attempts at a request that fails. [default: 8]")
]
Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="The time limit of one attempt. [default: 600]")
]
Errors = Annotated[
    Literal["zero", "skip"] | None,
    Option(help="Close the run although some requests fail: score them 0, or leave them out."),
]
Headers = Annotated[
    list[str] | None,
    Option(
        "--header",
        metavar="'NAME: VALUE'",
        help="An extra HTTP header; may be repeated. '$VAR' as the value names a variable.",
    ),
]


def parse_headers(lines: list[str] | None) -> dict[str, str]:
    pairs = [line.partition(":") for line in lines or ()]
    if not all(colon for _, colon, _ in pairs):
        raise InputError("A --header has no colon. Write it like 'X-Team: search'.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def parse_object(flag: str, text: str | None) -> dict[str, Any]:
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"{flag} must be a JSON object, such as '{{\"top_k\": 20}}'.")
    return value
