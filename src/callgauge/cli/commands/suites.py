import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import print_all, print_json


@click.command()
@options.as_json
def suites(as_json: bool) -> None:
    """List the benchmarks, groups and suites, and what this machine lacks for any."""
    from callgauge.core.text import some
    from callgauge.report.terminal import plain, table

    found = callgauge.list_suites()
    if as_json:
        print_json(found)
        return
    listed = table("Name", ">Tasks", "Ready", "About")
    listed.columns[0].no_wrap = True
    for one in found:
        style = "" if one.kind == "suite" else "bold"
        ready = "" if one.kind != "suite" else "no" if one.needs else "yes"
        listed.add_row(plain(one.name, style), f"{one.tasks:,}", ready, plain(one.about))
    lacking: dict[str, list[str]] = {}
    for one in found:
        if one.needs:
            lacking.setdefault(one.needs, []).append(one.name)
    print_all([listed, *(plain(f"\n{some(names)}: {need}") for need, names in lacking.items())])
