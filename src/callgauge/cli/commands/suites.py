import click

from callgauge.cli import options
from callgauge.cli.output import print_all, print_json


@click.command()
@options.as_json
def suites(as_json: bool) -> None:
    """List the benchmarks, groups and suites."""
    from callgauge import api
    from callgauge.report.terminal import plain, table

    found = api.list_suites()
    if as_json:
        print_json(found)
        return
    listed = table("Name", ">Tasks", "About")
    listed.columns[0].no_wrap = True
    for one in found:
        style = "" if one.kind == "suite" else "bold"
        listed.add_row(plain(one.name, style), f"{one.tasks:,}", plain(one.about))
    print_all([listed])
