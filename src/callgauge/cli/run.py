from typing import Annotated, Literal

from typer import Argument, Option

from callgauge.cli import options
from callgauge.cli.output import play_and_report


def run(
    suites: Annotated[
        list[str], Argument(metavar="SUITE...", help="Suites, groups or benchmarks; see `suites`.")
    ],
    model: Annotated[
        str,
        Option(
            metavar="PROVIDER/NAME",
            help="Such as openai/gpt-4.1-mini, local/SmolLM2-360M-Instruct or baseline/silent.",
        ),
    ],
    base_url: Annotated[
        str | None,
        Option(metavar="URL", help="The model's server, such as http://localhost:8000/v1."),
    ] = None,
    mode: Annotated[
        Literal["fc", "prompt"] | None,
        Option(help="Native tool calls, or calls written in the text. [default: the suite's own]"),
    ] = None,
    task: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this task; may be repeated.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(metavar="N", help="A sample of N tasks a suite, the same for every model."),
    ] = None,
    trials: Annotated[int, Option(metavar="K", help="How often to play each task.")] = 1,
    user_model: Annotated[
        str | None, Option(metavar="M", help="The simulated user, for suites that have one.")
    ] = None,
    judge_model: Annotated[
        str | None, Option(metavar="M", help="The judge, for suites that have one.")
    ] = None,
    temperature: Annotated[
        float | None, Option(metavar="T", help="Replaces the suite's temperature.")
    ] = None,
    top_p: Annotated[float | None, Option(metavar="P", help="Nucleus sampling.")] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="The output limit of one reply.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="The model's sampling seed.")] = None,
    reasoning_effort: Annotated[
        str | None, Option(metavar="LEVEL", help="Passed to the model as it is.")
    ] = None,
    extra_body: Annotated[
        str | None, Option(metavar="JSON", help="Extra fields for each request's body.")
    ] = None,
    header: options.Headers = None,
    concurrency: options.Concurrency = None,
    max_retries: options.MaxRetries = None,
    timeout: options.Timeout = None,
    errors: options.Errors = None,
    name: Annotated[
        str | None, Option(metavar="RUN", help="The run's name. If it exists, it is resumed.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a model on some suites."""
    from callgauge import api

    sampling = {
        "temperature": temperature,
        "top_p": top_p,
        "max_tokens": max_tokens,
        "seed": seed,
        "reasoning_effort": reasoning_effort,
    }
    play_and_report(
        lambda progress: api.run(
            suites,
            model,
            base_url=base_url,
            mode=mode,
            tasks=task or (),
            limit=limit,
            trials=trials,
            user_model=user_model,
            judge_model=judge_model,
            sampling={key: value for key, value in sampling.items() if value is not None},
            extra_body=options.parse_object("--extra-body", extra_body),
            headers=options.parse_headers(header),
            concurrency=concurrency,
            max_retries=max_retries,
            timeout=timeout,
            errors=errors,
            name=name,
            progress=progress,
        ),
        as_json,
    )
