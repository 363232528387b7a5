"""The backend for Linux: bubblewrap, over a Debian root file system in the cache."""

import getpass
import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from subprocess import DEVNULL, PIPE

from filelock import FileLock

from callgauge.core.errors import InputError
from callgauge.sandbox.shell.backend import CAPABILITIES, DEBIAN, Image, Limits, follow_build
from callgauge.sources import cache_folder

log = logging.getLogger(__name__)

INSTALL = "sudo apt-get install bubblewrap mmdebstrap uidmap debian-archive-keyring"

_OTHERWISE = "Or set CALLGAUGE_SANDBOX to podman or docker."

_SPARE_IDS = 0x6C670000
"""For root's sandboxes: host ids in the range that is set aside for containers."""
_ISOLATION = (
    *("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--die-with-parent", "--new-session"),
)
# mmdebstrap copies these two from the host.
_FORGET_HOST = 'echo sandbox > "$1/etc/hostname"; rm -f "$1/etc/resolv.conf"'
_HOSTS = 'echo "127.0.0.1 localhost sandbox" > "$1/etc/hosts"'


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, image: Image) -> None:
        self._image = image

    @property
    def _folder(self) -> Path:
        return cache_folder().absolute() / "sandbox" / self._image.tag

    def lacks(self) -> str | None:
        if sys.platform != "linux":
            return f"Bubblewrap is for Linux. {_OTHERWISE}"
        programs = ["bwrap", *(() if self._folder.exists() else ("mmdebstrap",))]
        programs += ("newuidmap", "newgidmap") if os.geteuid() else ()
        if absent := [program for program in programs if not shutil.which(program)]:
            return (
                f"It needs a sandbox ({self._image.size}), and finds no {absent[0]}. On Debian or "
                f"Ubuntu, run: {INSTALL}. {_OTHERWISE}"
            )
        try:
            trial = _as_root("bwrap", *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "true")
        except InputError as error:
            return str(error)
        if (result := subprocess.run(trial, stdin=DEVNULL, capture_output=True)).returncode:
            return (
                f"Bubblewrap does not work here ({result.stderr.decode(errors='replace').strip()})."
                " Allow user namespaces (on Ubuntu: sudo sysctl "
                f"kernel.apparmor_restrict_unprivileged_userns=0). {_OTHERWISE}"
            )
        return None

    def build(self) -> None:
        if self._folder.exists():
            return
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._folder}.lock"):
                if not self._folder.exists():
                    self._build_atomically()
        except (OSError, subprocess.CalledProcessError) as error:
            raise InputError(
                f"Cannot write the sandbox's system to {self._folder.parent}: {error}. "
                "Free some space there, or set CALLGAUGE_CACHE to another folder."
            ) from error

    def _build_atomically(self) -> None:
        log.info("Building the sandbox's Debian system (%s, needed once)", self._image.size)
        scratch = Path(f"{self._folder}.partial")
        # Others must not reach its set-user-id programs, which would run as this user.
        scratch.mkdir(mode=0o700, exist_ok=True)
        os.chown(scratch, _host_ids()[0], -1)
        # Its files belong to the sandbox's users, so only their root can write or remove them.
        subprocess.run(_as_root("sh", "-c", "rm -rf root && mkdir root"), cwd=scratch, check=True)
        unpack = _as_root("tar", "-xp", "--numeric-owner", "--exclude=./dev/*", "--directory=root")
        with (
            subprocess.Popen(self._bootstrap(), stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as maker,
            subprocess.Popen(unpack, stdin=maker.stdout, cwd=scratch) as tar,
        ):
            assert maker.stdout and maker.stderr
            maker.stdout.close()
            follow_build(maker, maker.stderr, "It needs Debian's archive, and room in the cache.")
        if tar.returncode:
            raise OSError("tar failed")
        scratch.rename(self._folder)

    def _bootstrap(self) -> list[str]:
        setup = f'chroot "$1" sh -ec {shlex.quote(self._image.setup)}'
        return [
            *("mmdebstrap", "--variant=minbase", "--format=tar"),
            f"--mode={'unshare' if os.geteuid() else 'root'}",
            f"--include={','.join(('python3', *self._image.packages))}",
            # Nothing is lost if the build is cut short, so dpkg need not wait for the disk.
            "--dpkgopt=force-unsafe-io",
            "--skip=cleanup/apt/lists",
            *(f"--customize-hook={hook}" for hook in (setup, _FORGET_HOST, _HOSTS)),
            *(DEBIAN, "-"),
        ]

    def command(self, program: Sequence[str], limits: Limits) -> nullcontext[Sequence[str]]:
        from callgauge.sandbox.shell.guard import ROOT, SHARED_MEMORY

        bounds = map(str, (limits.memory, limits.disk, limits.processes))
        return nullcontext(
            [
                *_guard("watch", str(self._folder), *bounds, _find("bwrap"), *_ISOLATION),
                *("--as-pid-1", "--hostname", "sandbox", "--bind", ROOT, "/", "--proc", "/proc"),
                # In a user namespace this folder cannot be read, which makes `find /` fail.
                *("--tmpfs", "/proc/tty/driver", "--remount-ro", "/proc/tty/driver"),
                # This /dev is a tmpfs without a limit, so what is written there must go elsewhere.
                *("--dev", "/dev", "--bind", SHARED_MEMORY, "/dev/shm", "--remount-ro", "/dev"),
                *("--ro-bind-try", "/sys/devices/system/cpu", "/sys/devices/system/cpu"),
                *("--cap-drop", "ALL"),
                *(word for name in CAPABILITIES for word in ("--cap-add", f"CAP_{name}")),
                *program,
            ]
        )

    def breach(self, status: int) -> str | None:
        from callgauge.sandbox.shell.guard import OUT_OF_MEMORY, TOO_MANY_PROCESSES

        return {OUT_OF_MEMORY: "memory", TOO_MANY_PROCESSES: "processes"}.get(status)


def _find(program: str) -> str:
    return shutil.which(program) or program


def _as_root(program: str, *arguments: str) -> list[str]:
    return _guard("run", _find(program), *arguments)


def _guard(*arguments: str) -> list[str]:
    program = str(Path(__file__).with_name("guard.py"))
    return [sys.executable, "-I", "-S", program, ",".join(map(str, _host_ids())), *arguments]


def _host_ids() -> tuple[int, int, int, int]:
    """The sandbox's root is never the host's, for which the kernel waives some limits."""
    if not os.geteuid():
        return _SPARE_IDS, _SPARE_IDS + 1, _SPARE_IDS, _SPARE_IDS + 1
    return os.geteuid(), _subordinate("/etc/subuid"), os.getegid(), _subordinate("/etc/subgid")


def _subordinate(table: str) -> int:
    user, file = getpass.getuser(), Path(table)
    for line in file.read_text().splitlines() if file.exists() else ():
        match line.split(":"):
            case [owner, first, count] if (
                owner in (user, str(os.geteuid())) and int(count) >= 65535
            ):
                return int(first)
    raise InputError(
        f"The sandbox needs a range of ids in {table}. Choose a free one, as in: "
        f"sudo usermod --add-subuids 100000-165535 --add-subgids 100000-165535 {user}"
    )
