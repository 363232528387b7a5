from typing import Any

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import print_all, print_json


@click.command()
@click.option(
    "--model",
    metavar="PROVIDER/NAME",
    required=True,
    help="A local/ model, or one whose server gives the log-probabilities of a prompt.",
)
@options.server
@click.option(
    "--limit", type=int, metavar="N", default=100, show_default=True, help="N texts of each set."
)
@options.requests
@options.as_json
def contamination(as_json: bool, **given: Any) -> None:
    """Look for signs that a model was trained on BFCL.

    It compares how well the model predicts the older, non-live tasks and the newer, live ones.
    """
    from callgauge.report import contamination as report

    with report.progress() as watcher:
        result = callgauge.contamination(**given, progress=watcher)
    if as_json:
        print_json(result)
    else:
        print_all(report.render(result.text, result.non_live, result.live, result.char_nll_change))
