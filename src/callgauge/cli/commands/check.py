import sys
from typing import NoReturn

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import Exit, print_json


@click.command()
@click.argument("file")
@options.allow_code
@options.as_json
def check(file: str, allow_code: bool, as_json: bool) -> None:
    """Validate a suite file, and confirm that its expectations can be met.

    No model is asked. It exits 2 for a mistake in FILE, and 1 if a task fails its own expectations.

    Given an installed benchmark's name instead, it checks that this keeps the plug-in contract.
    """
    from callgauge.benchmarks.catalog import is_file
    from callgauge.core.text import count
    from callgauge.report.terminal import safe

    if not is_file(file):
        _check_benchmark(file, as_json)
    result = callgauge.check(file, allow_code=allow_code)
    if as_json:
        print_json(result)
    else:
        for line in (*result.problems, *(f"Note: {note}" for note in result.notes)):
            print(safe(line))
        found = count(len(result.problems), "problem") if result.problems else "no problem"
        print(safe(f"{result.name}: {count(result.tasks, 'task')}, {found}."))
    sys.exit(Exit.FAILED if result.problems else Exit.DONE)


def _check_benchmark(name: str, as_json: bool) -> NoReturn:
    from callgauge.report.terminal import safe

    checks = callgauge.check_benchmark(name)
    if as_json:
        print_json(checks)
    for one in () if as_json else checks:
        print(safe(f"{one.status:7}{one.name}. {one.detail}"))
    sys.exit(Exit.FAILED if any(one.status == "failed" for one in checks) else Exit.DONE)
