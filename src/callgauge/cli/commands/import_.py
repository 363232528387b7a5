from typing import Any

import click

from callgauge.cli import options
from callgauge.cli.output import print_json


@click.group(name="import")
def import_() -> None:
    """Turn another tool's results into runs."""


@import_.command()
@click.argument("folder", metavar="DIR")
@click.option("--name", metavar="RUN", help="The run's name. [default: the model's folder's]")
@click.option(
    "--mode",
    type=click.Choice(["fc", "prompt"]),
    help="How the model made its calls. [default: fc if the files hold native calls]",
)
@click.option(
    "--errors",
    type=click.Choice(["zero", "skip"]),
    help="Close a run that has failed requests: score them 0, or leave them out.",
)
@options.as_json
def bfcl(as_json: bool, **given: Any) -> None:
    """Import the results of BFCL's official tool, as a run for each model.

    DIR is its `result` folder, the folder above that, or one model's folder.
    """
    from callgauge.api.bfcl_import import import_bfcl
    from callgauge.core.text import count
    from callgauge.report.terminal import safe

    runs = import_bfcl(**given)
    if as_json:
        print_json([run.summary for run in runs])
        return
    for run in runs:
        counts = run.summary.episodes
        errors = f", {count(counts.errors, 'error')} without a score" if counts.errors else ""
        print(safe(f"{run.name}: {count(counts.scored, 'task')} scored{errors}."))
    print("`callgauge show RUN` has the scores.")
