"""The tutorials, followed as a reader would.

A block marked `sh` is run, and each command must exit 0 unless it ends in `# exits N`. A block
marked `shell` needs something of the reader's, so only its flags are checked. A block after the
words "as `NAME`:" is a file to save.
"""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from callgauge.cli.app import app
from tests.support import ROOT, cli

TUTORIALS = ROOT / "docs" / "tutorials"
BLOCK = re.compile(r"(?:as\s`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
FIXTURES = {"run bfcl/": "bfcl", "--model local/": "small_model"}
"""These skip a page with such a command, on a machine that cannot download what it needs."""


def run(line):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "callgauge"
    stated = re.search(r"# exits (\d)$", line)
    cli(*arguments, code=int(stated[1]) if stated else 0)


def check_flags(line):
    if line.startswith("callgauge "):
        _, name, *arguments = shlex.split(line, comments=True)
        app.get_command(click.Context(app), name).make_context(name, arguments)


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(path.name for path in TUTORIALS.glob("*.md")))
def test_a_tutorial_works_as_written(page, request):
    blocks = BLOCK.findall((TUTORIALS / page).read_text("utf-8"))
    commands = "".join(text for _, language, text in blocks if language == "sh")
    for words, fixture in FIXTURES.items():
        if words in commands:
            request.getfixturevalue(fixture)
    shutil.copytree(ROOT / "examples", "examples")
    for name, language, text in blocks:
        if name:
            Path(name).write_text(text, "utf-8")
        elif step := {"sh": run, "shell": check_flags}.get(language):
            for line in text.splitlines():
                step(line)
    assert len(list(Path("runs").glob("*.sqlite"))) == commands.count("--name ") > 0
