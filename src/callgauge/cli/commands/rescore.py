import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import callgauge
from callgauge.cli import options
from callgauge.cli.output import Exit, print_all, print_json

if TYPE_CHECKING:
    from rich.console import RenderableType

    from callgauge.api.rescore import Rescored

_SHOWN_CHANGES = 20


@click.command()
@click.argument("run")
@click.option("--judge-model", metavar="M", help="Ask this judge anew, in place of the run's.")
@click.option("--judge-base-url", metavar="URL", help="Its server.")
@options.as_json
def rescore(run: str, judge_model: str | None, judge_base_url: str | None, as_json: bool) -> None:
    """Score a stored run again, without asking the model.

    The new verdicts replace the old ones in RUN, and what changed is reported.
    """
    result = callgauge.rescore(run, judge_model=judge_model, judge_base_url=judge_base_url)
    if as_json:
        print_json(result)
    else:
        print_all(_render(result))
    if result.unjudged:
        sys.exit(Exit.INCOMPLETE)


def _render(result: "Rescored") -> Iterator["RenderableType"]:
    from callgauge.core.text import count
    from callgauge.report.terminal import percent, plain, table

    changed = count(len(result.changes), "verdict") if result.changes else "no verdict"
    yield plain(
        f"{result.run}: {count(result.rescored, 'episode')} scored again, {changed} changed."
    )
    for reason, number in result.kept.items():
        yield plain(f"{number:,} kept as before: for each, {reason}.", "yellow")
    if result.unjudged:
        failed = f"The judge failed on {count(result.unjudged, 'episode')}, now without a score."
        yield plain(f"{failed} Ask again with: callgauge resume {result.run}", "yellow")
    scores = table("Suite", ">Before", ">After")
    for name, pair in result.scores.items():
        if pair["before"] != pair["after"]:
            scores.add_row(plain(name), percent(pair["before"]), percent(pair["after"]))
    changes = table("Task", ">Score", ">Strict", "Reason")
    for one in result.changes[:_SHOWN_CHANGES]:
        moves = (_move(one.before, one.after), _move(one.strict_before, one.strict_after))
        changes.add_row(plain(one.task), *moves, plain(one.reason or ""))
    for part in (scores, changes):
        if part.rows:
            yield from ("", part)
    if len(result.changes) > _SHOWN_CHANGES:
        yield f"... and {len(result.changes) - _SHOWN_CHANGES:,} more."


def _move(before: float | None, after: float | None) -> str:
    return " to ".join("none" if score is None else f"{score:g}" for score in (before, after))
