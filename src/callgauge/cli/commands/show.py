import click

import callgauge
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

    from callgauge.report import episode as report
    from callgauge.store import RunReader

    loaded = callgauge.load_run(run)
    if task is None and not failures:
        print_summary(loaded, as_json)
        return
    episodes = (
        one for one in loaded.episodes(task) if not failures or (one.is_scored and not one.passed)
    )
    plans = {plan.name: plan for plan in RunReader(loaded.path).header().suites}
    if as_json:
        marks = {
            "defects": {name: plan.defects for name, plan in plans.items() if plan.defects},
            "disputes": {name: plan.disputes for name, plan in plans.items() if plan.disputes},
        }
        print_json(asdict(loaded.summary) | marks | {"selected": list(episodes)})
    elif task is None:
        print_all(report.failures(episodes, plans))
    else:
        parts = [part for one in episodes for part in ("", *report.render(one, plans[one.suite]))]
        print_all(parts[1:])
