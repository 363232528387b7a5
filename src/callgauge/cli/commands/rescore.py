from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from callgauge.cli import options
from callgauge.cli.output import print_all, print_json

if TYPE_CHECKING:
    from rich.console import RenderableType

    from callgauge.api.rescoring import Rescored

_SHOWN_CHANGES = 20


@click.command()
@click.argument("run")
@options.as_json
def rescore(run: str, as_json: bool) -> None:
    """Score a stored run again, without asking the model.

    The new verdicts replace the old ones in RUN, and what changed is reported.
    """
    from callgauge import api

    result = api.rescore(run)
    if as_json:
        print_json(result)
    else:
        print_all(_render(result))


def _render(result: "Rescored") -> Iterator["RenderableType"]:
    from callgauge.core.text import count
    from callgauge.report.terminal import percent, plain, table

    changed = count(len(result.changes), "verdict") if result.changes else "no verdict"
    yield plain(
        f"{result.run}: {count(result.rescored, 'episode')} scored again, {changed} changed."
    )
    for reason, number in result.kept.items():
        yield plain(f"{number:,} kept as before: for each, {reason}.", "yellow")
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
