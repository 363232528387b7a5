"""What has been run."""

import logging

from callgauge.core.errors import InputError
from callgauge.runs.results import Run
from callgauge.store import all_runs

log = logging.getLogger(__name__)


def list_runs() -> list[Run]:
    """The runs in the runs folder, oldest first. An unreadable file gets a logged warning."""
    runs = []
    for path in all_runs():
        try:
            runs.append(Run(path))
        except InputError as error:
            log.warning("%s", error)
    return sorted(runs, key=lambda run: run.summary.created)
