from typing import Annotated

from typer import Option

from callgauge.cli import options
from callgauge.cli.output import play_and_report


def resume(
    run: options.RunName,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The new address, if the same server has moved.")
    ] = None,
    header: options.Headers = None,
    concurrency: options.Concurrency = None,
    max_retries: options.MaxRetries = None,
    timeout: options.Timeout = None,
    errors: options.Errors = None,
    as_json: options.AsJson = False,
) -> None:
    """Finish a run, asking only for what it lacks."""
    from callgauge import api

    play_and_report(
        lambda progress: api.resume(
            run,
            base_url=base_url,
            headers=options.parse_headers(header),
            concurrency=concurrency,
            max_retries=max_retries,
            timeout=timeout,
            errors=errors,
            progress=progress,
        ),
        as_json,
    )
