import sys
from typing import TYPE_CHECKING, Any

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import Exit, print_json, print_summary

if TYPE_CHECKING:
    from callgauge.api.replay import Replayed

_SHOWN_LINES = 20


@click.command()
@click.argument("file")
@click.option("--name", metavar="RUN", help="Also store the results as a run.")
@options.suite_options
@options.allow_code
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each line.")
def replay(file: str, name: str | None, as_json: bool, **given: Any) -> None:
    """Score replies that were made elsewhere.

    FILE is JSON Lines, plain or gzip. A line has `suite`, `task`, `mode` and `replies`.
    """
    results = callgauge.replay(file, name=name, **given)
    if as_json:
        for result in results:
            print_json(result, indent=None)
    elif name is None:
        _print_totals(results)
    else:
        print_summary(callgauge.load_run(name), as_json=False)
    unmet = [f"{one.id}: {'; '.join(one.unmet)}" for one in results if one.unmet]
    errors = [f"{one.id}: {one.reason}" for one in results if one.score is None]
    _complain("Expectation not met", unmet)
    _complain("No score", errors)
    sys.exit(Exit.FAILED if unmet else Exit.INCOMPLETE if errors else Exit.DONE)


def _print_totals(results: list["Replayed"]) -> None:
    from callgauge.core.text import count
    from callgauge.report.terminal import percent, safe

    failed = [one for one in results if one.kind]
    for one in failed[:_SHOWN_LINES]:
        print(safe(f"{one.id}: {str(one.kind).replace('_', ' ')}: {one.reason}"))
    if len(failed) > _SHOWN_LINES:
        print(
            f"... and {len(failed) - _SHOWN_LINES:,} more failures; --json or --name has them all."
        )
    scores = [one.score for one in results if one.score is not None]
    mean = percent(sum(scores) / len(scores) if scores else None)
    print(f"{count(len(results), 'line')}, {scores.count(1):,} passed, mean score {mean}.")


def _complain(heading: str, lines: list[str]) -> None:
    from callgauge.core.text import count
    from callgauge.report.terminal import safe

    if lines:
        click.echo(f"{heading} in {count(len(lines), 'line')}:", err=True)
    for line in lines[:_SHOWN_LINES]:
        click.echo(f"  {safe(line)}", err=True)
