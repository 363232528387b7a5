"""Process 1 of a sandbox. It starts everything else, which so shares one table of processes.

It reads a request from each line of its input, and writes a line in answer. Nothing inside can
signal process 1, and all that it needs is loaded before the first command can remove it.
"""

import contextlib
import json
import os
import re
import select
import signal
import time
from typing import Any

ENVIRONMENT = {
    "HOME": "/root",
    "HOSTNAME": "sandbox",
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
}

# Readline switches bracketed paste on when it waits for a line, and off when it has one. That
# marks the end of a command whatever the prompt is, also in the shell that `su` starts.
_WAITING, _BUSY = b"\x1b[?2004h", re.compile(rb"\x1b\[\?2004l\r")
_PASTE = b"\x1b[200~%b\x1b[201~\r"
_CONTINUATION = b"> "
_LOOK_BACK = 4096


class Capture:
    """The start of some output, read until a deadline."""

    def __init__(self, seconds: float, most: int) -> None:
        self.deadline, self._most = time.monotonic() + seconds, most
        self.output = bytearray()

    def left(self) -> float:
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def keep(self, data: bytes) -> None:
        self.output += data[: self._most - len(self.output)]


def _execute(command: list[str], environment: dict[str, str]) -> None:
    """In a new child: become the command, as if nothing had come before it."""
    try:
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.chdir(environment["HOME"])
        os.execvpe(command[0], command, environment)
    finally:
        os._exit(127)


def run(command: list[str], with_errors: bool, capture: Capture) -> int:
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.setsid()
        os.dup2(writing, 1)
        os.dup2(writing if with_errors else 2, 2)
        _execute(command, ENVIRONMENT)
    # Both ends stay open: what the command leaves in the background may still write.
    try:
        while not (ended := _reap(child)):
            if select.select([reading], [], [], min(capture.left(), 0.005))[0]:
                capture.keep(os.read(reading, 1 << 16))
    except TimeoutError:
        os.killpg(child, signal.SIGKILL)
        raise
    if select.select([reading], [], [], 0)[0]:
        capture.keep(os.read(reading, 1 << 20))
    return os.waitstatus_to_exitcode(ended[0])


def _reap(wanted: int = 0) -> list[int]:
    """Collect the orphans that have ended. Gives the status of `wanted`, if it is among them."""
    statuses = []
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses += [ended[1]] if ended[0] == wanted else []
    return statuses


class Terminal:
    """A login shell, into which a script is typed line by line."""

    def __init__(self) -> None:
        self._pid, self._terminal = os.forkpty()
        if not self._pid:
            _execute(["/bin/bash", "--login"], ENVIRONMENT | {"TERM": "xterm"})
        os.set_blocking(self._terminal, False)
        self._unread = self._unsent = b""
        self._is_waiting = self.has_exited = False

    def type(self, script: bytes, capture: Capture) -> None:
        try:
            if self._is_waiting:  # What has come since the prompt is from the background.
                self._unread = b""
                self._exchange(0)
                capture.keep(self._unread)
            else:
                self._await_prompt(capture)
            for line in script.split(b"\n"):
                self._enter(line, capture)
            if self._is_unfinished():  # An open quote, say: no prompt would ever come.
                raise TimeoutError
        except EOFError:
            capture.keep(self._unread)
            self.has_exited = True
        except TimeoutError:
            self._interrupt(capture)
            raise

    def _enter(self, line: bytes, capture: Capture) -> None:
        # Pasted, a tab is a tab and completes nothing.
        self._unsent, self._is_waiting = _PASTE % line, False
        while not (busy := _BUSY.search(self._unread)):
            self._unread = self._unread[-_LOOK_BACK:]  # The prompt and the echo are no output.
            self._exchange(capture.left())
        self._unread = self._unread[busy.end() :]
        self._await_prompt(capture)

    def _await_prompt(self, capture: Capture) -> None:
        while _WAITING not in self._unread:
            capture.keep(self._unread[: -len(_WAITING)])
            self._unread = self._unread[-len(_WAITING) :]
            self._exchange(capture.left())
        output, _, self._unread = self._unread.partition(_WAITING)
        capture.keep(output)
        self._is_waiting = True

    def _is_unfinished(self) -> bool:
        if not self._unread:
            self._exchange(0.5)
        return self._unread == _CONTINUATION

    def _interrupt(self, capture: Capture) -> None:
        capture.keep(b"" if self._is_waiting else self._unread)
        with contextlib.suppress(OSError):
            job = os.tcgetpgrp(self._terminal)
            # Readline overlooks one that comes just before it waits, until the next key is pressed.
            for _ in range(2):
                self._unread, self._unsent, self._is_waiting = b"", b"\x03", False
                self._settle()
            # It may be deaf to Ctrl-C, or have left a pager behind that would eat the next script.
            is_the_shell = self._is_waiting and job == os.tcgetpgrp(self._terminal)
            if job not in (0, self._pid) and not is_the_shell:
                os.killpg(job, signal.SIGKILL)
                self._settle()

    def _settle(self) -> None:
        with contextlib.suppress(TimeoutError, EOFError):
            # Readline may show two prompts before it settles, so the last one counts.
            dropped = Capture(1, 0)
            while True:
                self._await_prompt(dropped)

    def _exchange(self, seconds: float) -> None:
        writers = [self._terminal] if self._unsent else []
        readable, writable, _ = select.select([self._terminal], writers, [], min(seconds, 0.5))
        try:
            if writable:
                self._unsent = self._unsent[os.write(self._terminal, self._unsent[:1024]) :]
            if readable:
                self._unread += os.read(self._terminal, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            raise EOFError from None
        # A job in the background keeps the terminal open after the shell has gone.
        if not (readable or writable) and not os.path.exists(f"/proc/{self._pid}/cwd"):
            raise EOFError


class Supervisor:
    def __init__(self) -> None:
        self._terminal: Terminal | None = None

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        capture = Capture(request["seconds"], request["output"])
        try:
            result = self._serve(request, capture)
        except TimeoutError:
            result = {"is_late": True}
        except OSError as error:
            result = {"trouble": f"nothing more can be started ({error.strerror})"}
        _reap()
        return result | {"output": capture.output.hex()}

    def _serve(self, request: dict[str, Any], capture: Capture) -> dict[str, Any]:
        if "command" in request:
            return {"status": run(request["command"], request["with_errors"], capture)}
        self._terminal = self._terminal or Terminal()
        if self._terminal.has_exited:
            return {"trouble": "the shell has exited"}
        self._terminal.type(request["script"].encode(errors="replace"), capture)
        return {}


def _allow_open_files() -> None:
    """As many as the host allows, up to Docker's usual limit, whatever the soft limit was."""
    import resource  # Windows has none, and reads ENVIRONMENT from this file.

    most = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 1 << 20)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def main() -> None:
    _allow_open_files()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with contextlib.suppress(OSError), open("/proc/self/comm", "w") as name:
        name.write("init")
    requests, answers = open(os.dup(0), "rb"), open(os.dup(1), "w")  # noqa: SIM115
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    supervisor = Supervisor()
    print("{}", file=answers, flush=True)
    for line in requests:
        print(json.dumps(supervisor.answer(json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
