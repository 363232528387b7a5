import asyncio
import os
import sys
from pathlib import Path

import psutil
import pytest

from callgauge.system.child import Child, Died, error_log, last_error
from callgauge.system.sync import drive
from tests.support.processes import wait_until_gone


@pytest.fixture(params=[asyncio.run, drive])
def run(request):
    """On the standard event loop, which a cluster's workers have, and on a run's own."""
    return request.param


def shell(script, **options):
    return Child.start("sh", "-c", script, **options)


def test_values_go_both_ways_and_ctrl_c_would_miss_it(run):
    async def main():
        async with await shell("echo $$; cat") as child:
            pid = await child.receive(20)
            assert os.getsid(pid) == pid
            child.send({"text": "Grüße\n"})
            return await child.receive(20)

    assert run(main()) == {"text": "Grüße\n"}


def test_a_death_gives_the_status_and_the_last_error(run):
    async def main():
        code = "print(end='[1, '); raise KeyError('gone')"
        async with await Child.start(sys.executable, "-c", code) as child:
            with pytest.raises(Died) as caught:
                await child.receive(20)
            child.send("nobody reads this")
            return caught.value.status, last_error(child.log), child.is_alive

    assert run(main()) == (1, "KeyError: 'gone'", False)


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("sleep 60", TimeoutError),
        ("echo nonsense", ValueError),
        ("yes 1 | tr -d '\\n'", ValueError),
        ("printf '%9000s\\n' | tr ' ' '['", ValueError),
    ],
)
def test_silence_and_unreadable_lines_are_told_apart(run, script, error):
    async def main():
        async with await shell(script, limit=10_000) as child:
            await child.receive(0.1 if error is TimeoutError else 20)

    with pytest.raises(error):
        run(main())


@pytest.mark.parametrize("ending", ["wait", "read line"])
def test_what_it_started_ends_too_whether_it_hangs_or_exits(run, ending):
    async def main():
        async with await shell(f"sleep 60 >/dev/null & echo $!; {ending}", grace=0.2) as child:
            return psutil.Process(await child.receive(20))

    wait_until_gone([run(main())])


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("echo 1; read line; sleep 0.1; touch done", {"grace": 20}),
        ("trap 'touch done; exit' TERM; echo 1; while :; do sleep 0.05; done", {"cleans_up": True}),
    ],
)
def test_it_may_clean_up_first(run, script, options):
    async def main():
        async with await shell(script, **options) as child:
            await child.receive(20)

    run(main())
    assert Path("done").exists()


@pytest.mark.parametrize(
    ("text", "cue", "line"),
    [
        ("", "", ""),
        ("error count: 0\nGoodbye.\n\n", "", "Goodbye."),
        ("OSError: a\n  KeyError: b\nmcp.ToolError: c\nShutting down", "", "KeyError: b"),
        ("Starting\n[ERROR] No room\n[ERROR] Aborting", "(?i)error", "[ERROR] No room"),
        ("Starting\nKilled", "error", "Killed"),
    ],
)
def test_the_line_that_says_why(text, cue, line):
    with error_log() as log:
        log.write(text)
        assert last_error(log, cue) == line
