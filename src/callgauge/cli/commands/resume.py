from typing import Any

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import play_and_report


@click.command()
@click.argument("run")
@click.option(
    "--base-url", metavar="URL", multiple=True, help="The new address, if the server has moved."
)
@options.requests
@options.attempt
@options.allow_code
@options.as_json
def resume(as_json: bool, **given: Any) -> None:
    """Finish a run, asking only for what it lacks.

    RUN is a run's name, or the path of its file.
    """
    play_and_report(lambda progress: [callgauge.resume(**given, progress=progress)], as_json)
