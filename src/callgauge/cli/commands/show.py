import click

from callgauge.cli import options
from callgauge.cli.output import print_all, print_json, print_summary


@click.command()
@click.argument("run")
@click.option("--task", metavar="ID", help="This task's transcript, expected call and difference.")
@click.option("--failures", is_flag=True, help="Every episode that failed or has no score.")
@options.as_json
def show(run: str, task: str | None, failures: bool, as_json: bool) -> None:
    """Show a run's scores, or single episodes.

    RUN is a run's name, or the path of its file.
    """
    from msgspec.structs import asdict

    from callgauge import api
    from callgauge.report import episode as report

    loaded = api.load_run(run)
    if task is None and not failures:
        print_summary(loaded, as_json)
        return
    episodes = (
        one for one in loaded.episodes(task) if not failures or (one.is_scored and not one.passed)
    )
    if as_json:
        print_json(asdict(loaded.summary) | {"selected": list(episodes)})
    elif task is None:
        print_all([report.failures(episodes)])
    else:
        print_all([part for one in episodes for part in ("", *report.render(one))][1:])
