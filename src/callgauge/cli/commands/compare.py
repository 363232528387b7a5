import sys
from pathlib import Path

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import Exit, print_all, print_json, warn


@click.command()
@click.argument("baseline")
@click.argument("candidate")
@click.option(
    "--gate",
    is_flag=True,
    help="Exit 1 if the candidate is worse, and 3 if a run is incomplete or many tasks changed.",
)
@click.option(
    "--tolerance",
    type=float,
    metavar="X",
    help="A stricter gate: pass only if a drop of more than X is ruled out. 0.02 is two points.",
)
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option("--junit", type=Path, metavar="FILE", help="Also write JUnit XML, for CI.")
@options.as_json
def compare(
    baseline: str,
    candidate: str,
    gate: bool,
    tolerance: float | None,
    markdown: bool,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Test whether one run is really better than another.

    BASELINE and CANDIDATE are runs' names, or the paths of their files.
    """
    from callgauge.report import comparison, document
    from callgauge.store.output import write_text

    if markdown and as_json:
        raise click.UsageError("Choose one of --markdown and --json.")
    result = callgauge.compare(baseline, candidate, tolerance=tolerance)
    gate = gate or tolerance is not None
    if junit:
        write_text(junit, [comparison.as_junit(result)])
    if as_json:
        print_json(result)
    elif markdown:
        print(document.as_markdown(comparison.sections(result, gate)))
    else:
        print_all(document.in_terminal(comparison.sections(result, gate)))
    warn(result.warnings if as_json or markdown else ())
    if gate and result.gate != "passed":
        sys.exit(Exit.FAILED if result.gate == "failed" else Exit.INCOMPLETE)
