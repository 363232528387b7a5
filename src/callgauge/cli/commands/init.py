import shlex

import click

import callgauge


@click.command()
@click.argument("file", default="suite.yaml")
def init(file: str) -> None:
    """Write an example of a suite with your own tools and tasks.

    FILE is suite.yaml by default. A JSON Schema for editors is written beside it.
    """
    from callgauge.api.init import SCHEMA_FILE

    callgauge.init(file)
    print(f"Wrote {file}, and {SCHEMA_FILE} for your editor. Next:")
    print(f"  callgauge check {shlex.quote(file)}")
    print(f"  callgauge run {shlex.quote(file)} --model PROVIDER/NAME")
