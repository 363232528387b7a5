from contextlib import suppress

import click


@click.command()
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port on 127.0.0.1. [default: 7575, or any if that is taken]",
)
@click.option("--open", "opens", is_flag=True, help="Also open it in your browser.")
def view(runs: tuple[str, ...], port: int | None, opens: bool) -> None:
    """Browse the leaderboard and every episode, also of runs in progress."""
    from callgauge.api.view import Viewer
    from callgauge.report.web.server import listen

    with listen(Viewer(runs).routes(), port) as server, suppress(KeyboardInterrupt):
        click.echo(f"Serving {server.url} until Ctrl-C")
        if opens:
            click.launch(server.url)
        server.serve_forever()
