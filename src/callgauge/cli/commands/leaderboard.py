from pathlib import Path

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import print_all, print_json, use_utf8


@click.command()
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option("--by", metavar="COLUMN", help="Rank by a benchmark, capability, group or suite.")
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="Print a table for a model card, with the official figures of this benchmark, group or "
    "suite. Repeat it for more columns.",
)
@click.option("--html", type=Path, metavar="DIR", help="Also write a static site, DIR/index.html.")
@click.option("--markdown", is_flag=True, help="Print Markdown.")
@click.option("--csv", is_flag=True, help="Print CSV, a line for each score of each run.")
@options.as_json
def leaderboard(
    runs: tuple[str, ...],
    by: str | None,
    columns: tuple[str, ...],
    html: Path | None,
    markdown: bool,
    csv: bool,
    as_json: bool,
) -> None:
    """Rank runs, by default all that are stored."""
    from callgauge.report import document
    from callgauge.report import leaderboard as report
    from callgauge.report.terminal import safe
    from callgauge.store.output import write_text

    if markdown + csv + as_json > 1:
        raise click.UsageError("Choose one of --markdown, --csv and --json.")
    if columns:
        if by or html:
            raise click.UsageError("--column ranks nothing, so it goes without --by and --html.")
        _print_card(runs, columns, markdown, csv, as_json)
        return
    board = callgauge.leaderboard(runs, by=by)
    if html:
        from callgauge.report.web import page

        write_text(html / "index.html", [page.site(board)])
        click.echo(safe(f"Wrote {html / 'index.html'}"), err=True)
    if as_json:
        print_json(board)
    elif csv:
        use_utf8()
        print(report.as_csv(board), end="")
    elif not board.rows:
        print("There is nothing to rank yet. `callgauge run` makes a run.")
    elif markdown:
        print(document.as_markdown(report.sections(board)))
    else:
        print_all(document.in_terminal(report.sections(board)))


def _print_card(
    runs: tuple[str, ...], columns: tuple[str, ...], markdown: bool, csv: bool, as_json: bool
) -> None:
    from callgauge.api.leaderboard import official_figures
    from callgauge.report import card, document

    if markdown or csv:
        use_utf8()
        print(
            callgauge.model_card(runs, columns=columns, format="csv" if csv else "markdown"),
            end="",
        )
    elif as_json:
        print_json(official_figures(runs, columns))
    else:
        print_all(document.in_terminal(card.sections(official_figures(runs, columns))))
