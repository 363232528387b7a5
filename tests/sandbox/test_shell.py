"""The contract of a shell sandbox. To try another backend: CALLGAUGE_SANDBOX=docker pytest FILE

Whatever tests a limit is itself bounded, so that a broken limit cannot hurt the machine.
"""

import asyncio
import os
import resource
import socket

import pytest

from callgauge.core.errors import RequestError
from callgauge.sandbox.shell import Broken, Limits, open_sandbox
from tests.support.processes import is_alive, named, offspring

pytestmark = pytest.mark.slow

SMALL = Limits(seconds=20, memory=128 << 20, disk=16 << 20, processes=32, output=4096)
BRIEF = Limits(seconds=1, output=4096)


@pytest.fixture
def inside(shell_backend):
    def run(work, limits=SMALL):
        async def in_a_sandbox():
            async with open_sandbox(shell_backend, limits) as sandbox:
                return await work(sandbox)

        return asyncio.run(in_a_sandbox())

    return run


@pytest.fixture
def typed(inside):
    """What each script prints, typed one after the other into one shell."""

    def run(*scripts, limits=SMALL):
        async def work(sandbox):
            return [(await sandbox.type(script)).output.decode() for script in scripts]

        return inside(work, limits)

    return run


def test_the_shell_keeps_its_folder_variables_and_user(typed):
    su = "useradd -m -s /bin/bash jo && su - jo\nwhoami"
    seen = typed("cd /tmp; x=7", "echo $PWD $x", su, "whoami", "exit", "whoami")
    assert seen == ["", "/tmp 7\r\n", "jo\r\n", "jo\r\n", "logout\r\n", "root\r\n"]


def test_a_script_arrives_as_it_was_written_and_all_of_its_output_comes_back(typed):
    document = "cat <<END\na\tb\n\né中\nEND"
    loop = "for n in 1 2; do\nsleep 0.1; echo $n\ndone\nprintf last"
    prompt = "PS1='$ '; echo 'root@host:~# '; echo after"
    assert typed(document, loop, prompt, f"echo {'x' * 9000} | wc -c") == [
        "a\tb\r\n\r\né中\r\n",
        "1\r\n2\r\nlast",
        "root@host:~# \r\nafter\r\n",
        "9001\r\n",
    ]


def test_commands_share_the_shell_s_files_and_processes_but_not_its_variables(inside):
    async def work(sandbox):
        await sandbox.run(["bash", "-c", "sleep 60 & echo made > file"])
        seen = await sandbox.type("export x=1; cat file; pgrep -c sleep")
        script = 'echo "$PWD [$x] $1"; echo complaint >&2; exit 3'
        quiet = await sandbox.run(["bash", "-c", script, "--", "$(id)"])
        return seen.output, quiet, await sandbox.run(["bash", "-c", script], with_errors=True)

    seen, quiet, loud = inside(work)
    assert seen == b"made\r\n1\r\n"
    assert (quiet.output, quiet.status) == (b"/root [] $(id)\n", 3)
    assert loud.output.endswith(b"complaint\n")


def test_what_the_background_prints_comes_with_the_next_script(inside):
    wait = "until [ -e %s ]; do sleep 0.05; done"

    async def work(sandbox):
        await sandbox.type(f"( ({wait % 'go'}; echo late; touch said) & )")
        await sandbox.run(["sh", "-c", f"touch go; {wait % 'said'}"])
        return (await sandbox.type("echo now")).output

    assert inside(work) == b"late\r\nnow\r\n"


def test_a_command_that_cannot_be_started_fails(inside):
    async def work(sandbox):
        commands = (["no-such-program"], ["echo", "a\0b"], ["echo", "x" * 300_000])
        return [(await sandbox.run(command)).status for command in commands]

    assert inside(work) == [127] * 3


def test_after_the_shell_has_exited_only_commands_run(inside):
    async def work(sandbox):
        assert (await sandbox.type("sleep 60 & echo bye; exit")).output.count(b"bye") == 1
        with pytest.raises(Broken, match="has exited"):
            await sandbox.type("ls")
        return (await sandbox.run(["true"])).status

    assert inside(work) == 0


@pytest.mark.parametrize(
    "script",
    [
        "while ((SECONDS < 30)); do :; done",
        "timeout --foreground 30 yes",
        "echo 'open",
        "sh",
        "dpkg -l",
    ],
)
def test_a_script_without_end_is_interrupted(inside, script):
    async def work(sandbox):
        return await sandbox.type(script), await sandbox.type("echo alive")

    endless, after = inside(work, BRIEF)
    assert endless.status is None
    assert (len(endless.output) == BRIEF.output) == ("yes" in script)
    assert after.output == b"alive\r\n"


def test_a_pager_does_not_wait_over_a_few_lines(inside):
    outcome = inside(lambda sandbox: sandbox.type("dpkg -l bash"))
    assert outcome.status == 0 and b"GNU Bourne" in outcome.output


def test_a_command_without_end_is_killed(inside):
    async def work(sandbox):
        endless = await sandbox.run(["timeout", "--foreground", "30", "yes"])
        await asyncio.sleep(0.2)
        return endless, await sandbox.run(["pgrep", "-r", "R,S", "yes"])

    endless, search = inside(work, BRIEF)
    assert (endless.status, len(endless.output), search.status) == (None, BRIEF.output, 1)


@pytest.mark.parametrize("file", ["/root/big", "/tmp/big", "/dev/shm/big", "/dev/big"])
def test_the_disk_fills_up(typed, file):
    _, size = typed(f"head -c 40M /dev/zero > {file}", f"cat {file} 2>/dev/null | wc -c")
    assert int(size) <= SMALL.disk


def test_one_process_cannot_take_more_memory_than_all_may(typed):
    [seen] = typed('python3 -c \'x = b"x" * (300 << 20); print("got", "it")\'')
    assert "got it" not in seen


def test_many_processes_cannot_either(inside):
    hog = "python3 -c 'import time; x = b\"x\" * (60 << 20); time.sleep(10)'"
    script = f"for n in 1 2 3 4 5; do {hog} & done; sleep 5; echo $(pgrep -fc 'time.sleep') left"
    try:
        assert b"5 left" not in inside(lambda sandbox: sandbox.type(script)).output
    except Broken as error:
        assert "memory" in str(error)


def test_too_many_processes_end_or_fail(inside):
    forks = "import os, time\nfor _ in range(200): os.fork() or os.execlp('sleep', 's', '10')"
    command = ["python3", "-c", f"{forks}\ntime.sleep(5)"]

    async def work(sandbox):
        outcome = await sandbox.run(command)
        await asyncio.sleep(0.5)
        await sandbox.run(["true"])
        return outcome

    try:
        assert inside(work).status != 0
    except Broken as error:
        assert "processes" in str(error) or "started" in str(error)


def test_nothing_of_the_host_shows(typed, tmp_path, monkeypatch):
    (marker := tmp_path / "marker").write_text("host")
    monkeypatch.setenv("A_SECRET", "hunter2")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        file, variables, network, processes = typed(
            f"cat {marker}",
            "env; tr '\\0' '\\n' < /proc/1/environ",
            f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}",
            "ps -e -o args",
        )
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "No such file" in file
    assert "HOME=/root" in variables and "hunter2" not in variables
    assert "refused" in network
    assert len(processes.splitlines()) == 4  # The heading, the supervisor, the shell and ps.


def test_removing_everything_hurts_neither_a_neighbour_nor_the_next(shell_backend, typed, tmp_path):
    (marker := tmp_path / "marker").touch()

    async def work():
        async with (
            open_sandbox(shell_backend, Limits()) as one,
            open_sandbox(shell_backend, Limits()) as other,
        ):
            await one.type("echo private > /tmp/mine")
            assert (await other.run(["test", "-e", "/tmp/mine"])).status == 1
            # The guard keeps this harmless even if the sandbox were none.
            guard = f"[ ! -e {marker} -a $HOSTNAME = sandbox ]"
            await one.type(f"{guard} && rm -rf --no-preserve-root / 2>/dev/null")
            return await one.run(["ls"]), await other.run(["ls", "/etc/passwd"])

    ruined, neighbour = asyncio.run(work())
    assert (ruined.status, neighbour.status) == (127, 0)
    assert typed("ls /etc/passwd") == ["/etc/passwd\r\n"]


def test_its_occupant_cannot_end_the_supervisor(typed):
    assert typed("kill -9 1; kill -INT 1; pkill -9 python3", "echo alive")[1] == "alive\r\n"


def test_no_process_outlives_it(inside):
    async def work(sandbox):
        await sandbox.type("setsid nohup sleep 60 >/dev/null 2>&1 & sleep 0.2")
        return offspring(os.getpid())

    before = set(offspring(os.getpid()))
    started = set(inside(work)) - before
    assert started
    assert not any(map(is_alive, started))


def test_a_sandbox_that_is_killed_from_outside_is_no_fault_of_its_occupant(inside):
    before = set(offspring(os.getpid()))

    async def work(sandbox):
        started = set(offspring(os.getpid())) - before
        for process in named(started, "bwrap", "docker", "podman"):
            process.kill()
        await asyncio.sleep(0.3)
        await sandbox.type("true")

    with pytest.raises(RequestError, match="has stopped"):
        inside(work)


def test_a_low_soft_limit_on_open_files_stays_outside(typed):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
    try:
        assert typed("echo 4000>/made && echo opened")[0].split() == ["opened"]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
