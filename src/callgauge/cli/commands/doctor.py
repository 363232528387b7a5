import sys
from typing import Any

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import Exit, print_all, print_json

_STYLES = {"ok": "green", "absent": "dim", "failed": "bold red", "error": "bold red"}


@click.command()
@click.option("--model", metavar="PROVIDER/NAME", help="The model whose endpoint to check.")
@options.server
@options.template
@options.sampling
@options.requests
@options.as_json
def doctor(as_json: bool, **given: Any) -> None:
    """Check a model's endpoint, or this machine.

    With --model, it sends about ten requests. Without, it checks folders, data, extras and keys.
    """
    from callgauge.report.terminal import plain, table

    checks = callgauge.doctor(**options.gather_sampling(given))
    if as_json:
        print_json(checks)
    else:
        listed = table("Check", "Result", "Detail")
        listed.columns[1].no_wrap = True
        for check in checks:
            listed.add_row(
                plain(check.name), plain(check.status, _STYLES[check.status]), plain(check.detail)
            )
        print_all([listed])
    statuses = {check.status for check in checks}
    sys.exit(
        Exit.INCOMPLETE
        if "error" in statuses
        else Exit.FAILED
        if "failed" in statuses
        else Exit.DONE
    )
