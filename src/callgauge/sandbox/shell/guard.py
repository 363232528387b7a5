"""The program that prepares the host for bubblewrap, and enforces the sandbox's limits.

Bubblewrap maps only one user id, and limits neither disk, memory nor processes. So this makes a
user namespace with a whole range of ids, lays a tmpfs of bounded size over the root file system,
and ends the sandbox when it outgrows its limits or the run is gone. All of its mounts vanish with
it. It starts for each episode, so it imports little, and nothing of the package.

    guard.py IDS run PROGRAM...
    guard.py IDS watch FOLDER MEMORY DISK PROCESSES BWRAP...
"""

import ctypes
import os
import resource
import signal
import sys

OUT_OF_MEMORY, TOO_MANY_PROCESSES, CANNOT_START = 71, 72, 73
ROOT, SHARED_MEMORY = "/tmp/root", "/tmp/shm"
"""Where bubblewrap finds the merged file system, and /dev/shm. This `/tmp` is not the host's."""

_NEW_USERS, _NEW_MOUNTS = 0x10000000, 0x20000
_PRIVATE_TREE = 0x44000
_SET_CHILD_SUBREAPER = 36
_IDS = 65535
_CHECK_SECONDS = 0.1


def main(ids: str, verb: str, *rest: str) -> int:
    run = os.getppid()
    if verb == "run":
        _become_root(ids)
        os.execv(rest[0], rest)
    os.chdir(rest[0])  # Once the ids have changed, the way there may be closed.
    memory, disk, processes = map(int, rest[1:4])
    _become_root(ids)
    _mount_layers(disk)
    # In a namespace of its own, the sandbox could mount a tmpfs without a limit.
    _write("/proc/sys/user/max_user_namespaces", "0")
    _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGCHLD, signal.SIGTERM))
    bwrap, first = _launch(rest[4:], memory, processes)
    try:
        return _watch(run, first, memory, processes) if first else CANNOT_START
    finally:
        _end(bwrap, first)


def _call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")


def _write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY)
    os.write(descriptor, text.encode())
    os.close(descriptor)


def _become_root(ids: str) -> None:
    """Root of a new user namespace. Only a process outside of it can give it a range of ids."""
    is_ready, announce = os.pipe()
    if not (mapper := os.fork()):
        os.close(announce)
        os._exit(_map_ids(os.getppid(), ids) if os.read(is_ready, 1) else 1)
    _call("unshare", _NEW_USERS | _NEW_MOUNTS)
    os.write(announce, b".")
    if os.waitpid(mapper, 0)[1]:
        raise OSError("the user ids cannot be mapped")
    os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)


def _map_ids(pid: int, ids: str) -> int:
    """`ids` has the host's ids for root and for the first of the others: users, then groups."""
    numbers = ids.split(",")
    for kind, (root, others) in (("uid", numbers[:2]), ("gid", numbers[2:])):
        ranges = f"0 {root} 1\n1 {others} {_IDS}\n"
        command = [f"new{kind}map", str(pid), *ranges.split()]
        try:
            if not os.geteuid():
                _write(f"/proc/{pid}/{kind}_map", ranges)
            elif os.waitpid(os.posix_spawnp(command[0], command, {}), 0)[1]:
                return 1
        except OSError:
            return 1
    return 0


def _mount_layers(disk: int) -> None:
    _call("mount", None, b"/", None, _PRIVATE_TREE, None)
    _call("mount", b"tmpfs", b"/tmp", b"tmpfs", 0, b"size=%d,nr_inodes=%d" % (disk, disk >> 12))
    os.umask(0o022)
    for folder in ("/tmp/upper", "/tmp/work", ROOT, SHARED_MEMORY):
        os.mkdir(folder)
    os.chmod(SHARED_MEMORY, 0o1777)
    layers = b"lowerdir=root,upperdir=/tmp/upper,workdir=/tmp/work,userxattr"
    _call("mount", b"overlay", ROOT.encode(), b"overlay", 0, layers)
    os.chdir("/")


def _launch(command: tuple[str, ...], memory: int, processes: int) -> tuple[int, int]:
    """The ids of bubblewrap and of the sandbox's first process, which is 0 if there is none."""
    reading, writing = os.pipe()
    if not (bwrap := os.fork()):
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.set_inheritable(writing, True)
        # These hold between two checks. The margin lets a check see that the limit was passed.
        for kind, most in (
            (resource.RLIMIT_NPROC, processes + 32),
            (resource.RLIMIT_DATA, memory),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(kind, (most, most))
        os.execve(command[0], [command[0], "--info-fd", str(writing), *command[1:]], {})
    os.close(writing)
    with os.fdopen(reading) as info:
        digits = info.read().partition('"child-pid":')[2].partition(",")[0]
    return bwrap, int(digits or 0)


def _watch(run: int, first: int, memory: int, processes: int) -> int:
    while not signal.sigtimedwait((signal.SIGCHLD, signal.SIGTERM), _CHECK_SECONDS):
        if os.getppid() != run:
            break
        sizes = _sizes(f"/proc/{first}/root")
        if len(sizes) > processes:
            return TOO_MANY_PROCESSES
        if sum(sizes) > memory:
            return OUT_OF_MEMORY
    return 0


def _sizes(root: str) -> list[int]:
    """The private memory of each process in the sandbox."""
    try:
        # Until bubblewrap has changed the root, this is the host's list.
        is_inside = os.stat(root).st_dev == os.stat(ROOT).st_dev
        names = os.listdir(f"{root}/proc") if is_inside else []
    except OSError:
        return []
    return [_size(f"{root}/proc/{name}/statm") for name in names if name.isdigit()]


def _size(statm: str) -> int:
    try:
        with open(statm) as file:
            _, resident, shared, *_ = map(int, file.read().split())
    except (OSError, ValueError):  # It has just ended.
        return 0
    return (resident - shared) * resource.getpagesize()


def _end(bwrap: int, first: int) -> None:
    """Return only when every process is gone. The first takes all the others with it."""
    for child in filter(None, (bwrap, first)):
        try:
            # With bubblewrap gone, the first process is a child too, so its id cannot be reused.
            if not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        except ChildProcessError:
            return


if __name__ == "__main__":
    try:
        os._exit(main(*sys.argv[1:]))
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(CANNOT_START)
