"""The program: its commands, and how it starts and ends."""

import io
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from callgauge.cli import replay, resume, run, runs, show, suites
from callgauge.cli.output import Exit
from callgauge.core.errors import CallgaugeError, InputError
from callgauge.core.version import VERSION

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 done; 1 an expectation failed; 2 bad input; 3 incomplete, and resumable.",
)
for command in (run.run, resume.resume, show.show, replay.replay, runs.runs, suites.suites):
    app.command()(command)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"callgauge {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Measure how well language models call tools and act as agents."""


def main() -> None:
    _set_up_process()
    try:
        app(prog_name="callgauge")
    except CallgaugeError as error:
        from callgauge.report.terminal import safe

        print(f"Error: {safe(str(error))}", file=sys.stderr)
        sys.exit(Exit.BAD_INPUT if isinstance(error, InputError) else Exit.INCOMPLETE)


def _set_up_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                errors="backslashreplace"
            )  # Tasks hold any script; terminals may not.
    log = logging.getLogger("callgauge")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.DEBUG if os.environ.get("CALLGAUGE_DEBUG") else logging.INFO)
    # A scheduler's SIGTERM gets the same orderly stop as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
