from typing import Any

import click

from callgauge.cli import options
from callgauge.cli.output import play_and_report


@click.command()
@click.argument("suites", metavar="SUITE...", nargs=-1, required=True)
@click.option(
    "--model",
    metavar="PROVIDER/NAME",
    required=True,
    help="Such as openai/gpt-4.1-mini, local/SmolLM2-360M-Instruct or baseline/silent.",
)
@click.option("--base-url", metavar="URL", help="Its server, such as http://localhost:8000/v1.")
@click.option(
    "--mode",
    type=click.Choice(["fc", "prompt"]),
    help="Native tool calls, or calls written in the text. [default: the suite's own]",
)
@click.option(
    "--task", "tasks", metavar="ID", multiple=True, help="Only this task; may be repeated."
)
@click.option("--limit", type=int, metavar="N", help="N tasks a suite, the same for every model.")
@click.option("--trials", type=int, metavar="K", default=1, help="How often to play each task.")
@click.option("--user-model", metavar="M", help="The simulated user, for suites that have one.")
@click.option("--judge-model", metavar="M", help="The judge, for suites that have one.")
@options.prompts
@click.option("--search", metavar="BACKEND", help="For web search: `serpapi`, or a SearXNG URL.")
@options.sampling
@options.attempt
@click.option("--name", metavar="RUN", help="The run's name. If it exists, it is resumed.")
@options.as_json
def run(as_json: bool, **given: Any) -> None:
    """Run a model on some suites.

    SUITE is a suite, a group or a benchmark; `callgauge suites` lists them.
    """
    from callgauge import api
    from callgauge.api.arguments import SAMPLING

    sampling = {name: value for name in SAMPLING if (value := given.pop(name)) is not None}
    play_and_report(
        lambda progress: api.run(**given, sampling=sampling, progress=progress), as_json
    )
