import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import print_all, print_json


@click.command()
@options.as_json
def runs(as_json: bool) -> None:
    """List the stored runs."""
    from callgauge.report.runs import render

    summaries = [run.summary for run in callgauge.list_runs()]
    if as_json:
        print_json(summaries)
    elif summaries:
        print_all(render(summaries))
    else:
        print("No runs yet. For a first one: callgauge run bfcl/simple --model baseline/gold")
