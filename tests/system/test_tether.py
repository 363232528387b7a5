import subprocess
from subprocess import PIPE

import psutil
import pytest

from callgauge.system.tether import tethered
from tests.support.processes import wait_until_gone


def started(script, grace=0):
    command = tethered("sh", "-c", script, grace=grace)
    return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True)


def test_the_program_has_all_of_its_input_and_gives_its_status():
    with started("cat; exit 7", grace=30) as process:
        assert process.communicate("one\ntwo\n")[0] == "one\ntwo\n"
    assert process.returncode == 7


@pytest.mark.parametrize(("ending", "status"), [("wait", 137), ("read line; exit 0", 0)])
def test_its_children_end_too_whether_it_hangs_or_ends(ending, status):
    with started(f"sleep 60 & echo $!; {ending}", grace=0 if status else 30) as process:
        child = psutil.Process(int(process.stdout.readline()))
    assert process.returncode == status
    wait_until_gone([child])


def test_a_request_to_end_is_passed_on():
    with started("trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done") as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(20) == 5
