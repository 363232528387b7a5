import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import print_all, print_json


@click.command()
@options.as_json
def suites(as_json: bool) -> None:
    """List the benchmarks, groups and suites, their options, and what this machine lacks."""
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
    takers = table("--set", "Suites", "About")
    for option in dict.fromkeys(option for one in found for option in one.options):
        default = f" The default is {option.default}." if option.default else ""
        cells = (
            f"{option.name}={'|'.join(option.choices) or '...'}",
            some([one.name for one in found if option in one.options]),
            f"{option.about}.{default}",
        )
        takers.add_row(*map(plain, cells))
    needs = (plain(f"\n{some(names)}: {need}") for need, names in lacking.items())
    print_all([listed, "", takers, *needs])
