"""The problems, with the project's own scripts in place of upstream's script files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct

from callgauge.benchmarks.agentbench import upstream
from callgauge.benchmarks.agentbench.shell.comparators import BY_FILE, Comparator
from callgauge.benchmarks.agentbench.shell.image import INSTALL_NPM
from callgauge.core.chat import Mode
from callgauge.core.jsontext import Json
from callgauge.core.suite import Task, content_hash
from callgauge.sources import Source

PINS = upstream.pinned(Path(__file__).with_name("upstream.sha256"))

_DATA = "data/os_interaction/data"
_FILES = {
    "init/stock-log.sh": "stock-log.sh",
    "init/nested_folders.sh": "nested-folders.sh",
    "example/0.sh": "calc-example.sh",
    "checking/1.sh": "count-check.sh",
    "example/1.sh": "count-example.sh",
    "checking/2.sh": "date-check.sh",
    "example/2.sh": "date-example.sh",
}
_CALC_CASES = {"checking/0.sh": range(30), "check/0.sh": (*range(8), *range(24, 30))}
_HIGH_DESCRIPTOR = re.compile(r"(?<=echo )\d{4,}(?=>)")


class Program(Struct, frozen=True):
    code: str
    language: str = "bash"

    def command(self, *arguments: str) -> list[str]:
        if self.language == "python":
            return ["python3", "-c", self.code, *arguments]
        return ["bash", "-c", self.code, *(("--", *arguments) if arguments else ())]


class Problem(Struct, frozen=True):
    description: str
    setup: tuple[Program, ...] = ()
    start: str = ""
    """Typed into the agent's shell, so that its folder, variables and user stay."""
    match: str | None = None
    checks: tuple[Program, ...] = ()
    """Each gets the answer, and the output of those before it."""
    comparator: Comparator | None = None
    """If set, the one check prints the truth, and this holds the answer against it."""
    example: Program | None = None

    @property
    def is_volatile(self) -> bool:
        """Whether its truth follows the host's free memory."""
        return any("$(free " in check.code for check in self.checks)


def sources(is_dev: bool, mode: Mode) -> list[Source]:
    """The paper's version has its own copy of one file, whose descriptions are vaguer."""
    names = [n for n in PINS if n.startswith(f"fc/{_DATA}") and n.endswith("/dev.json") == is_dev]
    version = "fc" if mode == "fc" else "paper"
    return [PINS.get(version + name.removeprefix("fc"), PINS[name]) for name in names]


def load(is_dev: bool, mode: Mode) -> Iterator[Task[Problem]]:
    for source in sources(is_dev, mode):
        path, found = PurePosixPath(source.path), json.loads(upstream.read(source))
        prefix = "dev-001" if is_dev else f"std-00{path.parent.name}"
        for position, entry in enumerate(found if isinstance(found, list) else [found]):
            name = f"{prefix}-{path.stem}-{position:05d}"
            played = portable(entry)
            yield Task(
                name, read_problem(played, mode), content_hash(msgspec.json.encode(played)), name
            )


def portable(entry: Json) -> Json:
    """The entry with a set-up that does not depend on the host's limit on open files.

    `echo 123321>file` opens that descriptor and leaves an empty file. Docker allows so high a
    number, but many hosts do not, and no sandbox can exceed its host. A low one does the same.
    """
    if "create" not in entry:
        return entry
    return entry | {"create": json.loads(_HIGH_DESCRIPTOR.sub("9", json.dumps(entry["create"])))}


def read_problem(entry: Json, mode: Mode) -> Problem:
    create, evaluation = entry.get("create"), entry["evaluation"]
    create = create if isinstance(create, dict) else {}
    # The paper's version looks for the image under another key, and so never has npm.
    setup = [Program(INSTALL_NPM)] if create.get("local") == "packages" and mode == "fc" else []
    setup += map(_program, _listed(create.get("init", [])))
    example = _program(evaluation["example"]) if evaluation.get("example") else None
    checks = _listed(evaluation.get("check", []))
    last = checks[-1].get("file") if checks and isinstance(checks[-1], dict) else None
    comparator = BY_FILE.get(last or "")
    return Problem(
        description=entry["description"],
        setup=tuple(setup),
        start=_program(entry["start"]).code if entry.get("start") else "",
        match=evaluation.get("match"),
        checks=tuple(
            _program(evaluation["example"] if check is None else check)
            for check in (checks[:-1] if comparator else checks)
        ),
        comparator=comparator,
        example=example,
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _program(script: str | Json) -> Program:
    if isinstance(script, str):
        return Program(script)
    if "file" not in script:
        return Program(script["code"], script.get("language", "bash"))
    if numbers := _CALC_CASES.get(script["file"]):
        lines = _script("calc-cases.txt").splitlines()
        cases = "\n".join(lines[number] for number in numbers)
        return Program(f"cases='{cases}'\n{_script('calc-check.sh')}")
    return Program(_script(_FILES[script["file"]]))


def _script(name: str) -> str:
    return (Path(__file__).with_name("scripts") / name).read_text("utf-8")
