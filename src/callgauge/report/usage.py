"""Tokens, time and money, as a run spent them."""

from collections.abc import Iterator

from rich.console import RenderableType

from callgauge.analysis.summary import Summary
from callgauge.core.chat import Usage
from callgauge.report.terminal import dollars, plain, table


def render(summary: Summary) -> Iterator[RenderableType]:
    if not summary.usage:
        return
    used = table("Role", ">Replies", ">Tokens in", ">Tokens out", ">Median", ">95th", ">Cost")
    for role, usage in summary.usage.items():
        seconds = (f"{summary.latency[role][name]:.2f} s" for name in ("median", "p95"))
        tokens_in, tokens_out = _tokens(usage.input, usage), _tokens(usage.output, usage)
        used.add_row(role, f"{usage.replies:,}", tokens_in, tokens_out, *seconds, _cost(usage))
    total = sum(summary.usage.values(), Usage())
    if len(summary.usage) > 1:
        used.add_row("all", f"{total.replies:,}", "", "", "", "", _cost(total), style="bold")
    yield used
    for role, seconds_to in summary.first_token.items():
        figures = f"median {seconds_to['median']:.2f} s, 95th percentile {seconds_to['p95']:.2f} s"
        yield plain(f"Time to the {role}'s first token: {figures}.")
    shares = {"input were cached": total.cached, "output were reasoning": total.reasoning}
    if parts := [f"{tokens:,} tokens of {what}" for what, tokens in shares.items() if tokens]:
        yield plain(f"{'; '.join(parts)}.")


def _tokens(tokens: int | None, usage: Usage) -> str:
    return "unknown" if tokens is None else f"{'over ' if usage.uncounted else ''}{tokens:,}"


def _cost(usage: Usage) -> str:
    return ("over " if usage.cost is not None and usage.unpriced else "") + dollars(usage.cost)
