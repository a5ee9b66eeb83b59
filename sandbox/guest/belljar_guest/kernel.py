"""The system calls and C functions that Python's standard library lacks. Each one raises on failure."""

from __future__ import annotations

import _socket
import ctypes
import fcntl
import os
from itertools import repeat
from struct import pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

CLONE_NEWNS = 0x00020000
CLONE_NEWCGROUP = 0x02000000
CLONE_NEWUTS = 0x04000000
CLONE_NEWIPC = 0x08000000
CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000

MS_RDONLY = 1
MS_NOSUID = 2
MS_NODEV = 4
MS_REMOUNT = 32
MS_BIND = 0x1000
MS_REC = 0x4000

PR_SET_PDEATHSIG = 1
PR_GET_DUMPABLE = 3
PR_SET_DUMPABLE = 4
PR_GET_SECCOMP = 21
PR_SET_SECCOMP = 22
PR_CAPBSET_DROP = 24
PR_SET_NO_NEW_PRIVS = 38
PR_GET_NO_NEW_PRIVS = 39

SECCOMP_MODE_FILTER = 2
IFF_UP = 1
NOBODY = 65534

_CLONE_VM, _CLONE_FILES = 0x100, 0x400
_SIGKILL, _SIGCHLD, _SIGSTOP = 9, 17, 19
_STACKS, _STACK_BYTES = 1024, 512
_MNT_DETACH = 2
_SYS_RT_SIGACTION = {"x86_64": 13, "aarch64": 134}
_SYS_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}
_SYS_OPEN_TREE, _SYS_MOVE_MOUNT = 428, 429
_AT_FDCWD, _OPEN_TREE_CLONE, _MOVE_MOUNT_F_EMPTY_PATH = -100, 1, 4
_SYS_PIDFD_OPEN = 434
_SYS_CLOSE_RANGE = 436
_LAST_DESCRIPTOR = 0xFFFFFFFF
_SIOCGIFFLAGS = 0x8913
_SIOCSIFFLAGS = 0x8914
_CAPABILITY_VERSION_3 = 0x20080522
_ROOM_FOR_DESCRIPTORS = _socket.CMSG_SPACE(4 * 8)

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
_libc.mount.argtypes = [*[ctypes.c_char_p] * 3, ctypes.c_ulong, ctypes.c_char_p]
# Looked up here, once, and not again in every fork.
_unshare, _setns, _capset = _libc.unshare, _libc.setns, _libc.capset
_clone = _libc.clone
_clone.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p]
_syscall = _libc.syscall
_syscall.argtypes = [ctypes.c_long] * 4
_plain_prctl = ctypes.PyDLL(None).prctl
_fork = ctypes.PyDLL(None, use_errno=True).fork
_Words2, _Words6 = ctypes.c_uint32 * 2, ctypes.c_uint32 * 6


class _FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _checked(result: int, what: str) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")
    return result


def prctl(option: int, first: int = 0, second: int = 0) -> int:
    return _checked(_libc.prctl(option, first, second, 0, 0), f"prctl {option}")


def fork(with_handlers: bool) -> int:
    """For a process with one thread. Python's handlers are needed in a worker, once a module has registered one."""
    return os.fork() if with_handlers else _checked(_fork(), "fork")


def give_back_free_memory() -> None:
    if hasattr(_libc, "malloc_trim"):  # musl has none.
        _libc.malloc_trim(0)


def unshare(flags: int) -> None:
    _checked(_unshare(flags), f"unshare {flags:#x}")


def setns(descriptor: int, kind: int) -> None:
    _checked(_setns(descriptor, kind), "setns")


def mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    result = _libc.mount(os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode())
    _checked(result, f"mount {kind or source} on {target}")


def clone_mount(path: str) -> int:
    """A descriptor of a second mount of the same folder, which lies in no namespace yet."""
    name = ctypes.create_string_buffer(os.fsencode(path))
    flags = _OPEN_TREE_CLONE | os.O_CLOEXEC
    return _checked(_syscall(_SYS_OPEN_TREE, _AT_FDCWD, ctypes.addressof(name), flags), "open_tree")


def attach_mount(descriptor: int, path: str) -> None:
    empty = ctypes.create_string_buffer(1)
    rest = os.fsencode(path), ctypes.c_long(_MOVE_MOUNT_F_EMPTY_PATH)
    _checked(_syscall(_SYS_MOVE_MOUNT, descriptor, ctypes.addressof(empty), _AT_FDCWD, *rest), "move_mount")


def detach(target: str) -> None:
    """Unmounts it and all beneath it."""
    _checked(_libc.umount2(os.fsencode(target), _MNT_DETACH), f"umount {target}")


def pivot_root(folder: str) -> None:
    """Makes the mount this namespace's root, and detaches the old one."""
    os.chdir(folder)
    name = ctypes.create_string_buffer(b".")
    here = ctypes.addressof(name)
    _checked(_syscall(_SYS_PIVOT_ROOT[os.uname().machine], here, here, 0), "pivot_root")
    detach(".")
    os.chdir("/")


def mounts() -> list[tuple[str, bytes, bytes]]:
    """The path, options and type of each, in the order in which they were made."""
    lines = [line.split(b" ") for line in read_file("/proc/self/mountinfo").splitlines()]
    return [(_unescaped(fields[4]), fields[5], fields[fields.index(b"-") + 1]) for fields in lines]


def _unescaped(path: bytes) -> str:
    return os.fsdecode(path.decode("unicode_escape").encode("latin-1") if b"\\" in path else path)


def empty_the_bounding_set() -> None:
    """The call fails past the last capability that this kernel knows. Any other failure shows in the self-check."""
    any(map(_plain_prctl, repeat(PR_CAPBSET_DROP), range(64)))


def clear_capabilities() -> None:
    """Empties the effective, permitted and inheritable sets, and with them the ambient one."""
    _checked(_capset(_Words2(_CAPABILITY_VERSION_3, 0), _Words6()), "capset")


def install_filter(instructions: bytes) -> None:
    program = _FilterProgram(len(instructions) // 8, instructions)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program))


def reset_all_signals() -> None:
    """Not by the C library, which has handlers of its own, and refuses to remove those."""
    call, default = _SYS_RT_SIGACTION[os.uname().machine], ctypes.create_string_buffer(32)
    for number in {*range(1, 65)} - {_SIGKILL, _SIGSTOP}:
        _checked(_syscall(call, number, ctypes.addressof(default), 0, ctypes.c_long(8)), "rt_sigaction")


def small_stacks() -> Iterator[int]:
    """A sleeper needs its stack only until it sleeps, so each is given out again after a thousand others."""
    memory = ctypes.create_string_buffer(_STACKS * _STACK_BYTES + 16)
    while True:
        for count in range(1, _STACKS + 1):
            yield (ctypes.addressof(memory) + count * _STACK_BYTES + 15) & ~15


def start_sleeper(stack: int) -> int:
    """A child that only calls pause(2). It shares our memory and descriptors, so we must have no signal handler."""
    return _checked(_clone(_libc.pause, stack, _CLONE_VM | _CLONE_FILES | _SIGCHLD, None), "clone")


def send_pidfd(channel: int, pid: int) -> None:
    # Not os.pidfd_open, which some portable builds of Python leave out.
    handle = _checked(_syscall(_SYS_PIDFD_OPEN, pid, 0, 0), "pidfd_open")
    try:
        send_descriptors(channel, b"!", [handle])
    finally:
        os.close(handle)


def send_descriptors(channel: int, byte: bytes, descriptors: list[int]) -> None:
    socket = _socket.socket(_socket.AF_UNIX, 0, 0, channel)
    try:
        socket.sendmsg([byte], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pack(f"{len(descriptors)}i", *descriptors))])
    finally:
        socket.detach()


def receive_descriptors(channel: int) -> tuple[bytes, list[int]]:
    socket = _socket.socket(_socket.AF_UNIX, 0, 0, channel)
    byte, extras, _, _ = socket.recvmsg(1, _ROOM_FOR_DESCRIPTORS, _socket.MSG_CMSG_CLOEXEC)
    socket.detach()
    return byte, memoryview(extras[0][2] if extras else b"").cast("i").tolist()


def interface_flags(name: str) -> int:
    return int.from_bytes(_interface_request(_SIOCGIFFLAGS, name, 0)[16:18], "little")


def bring_up(name: str) -> None:
    _interface_request(_SIOCSIFFLAGS, name, IFF_UP)


def _interface_request(request: int, name: str, flags: int) -> bytes:
    handle = _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM)
    try:
        return fcntl.ioctl(handle.fileno(), request, name.encode().ljust(16, b"\0") + flags.to_bytes(24, "little"))
    finally:
        handle.close()


def read_file(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: os.read(descriptor, 1 << 16), b""))
    finally:
        os.close(descriptor)


def write_file(path: str, data: bytes, flags: int = 0) -> None:
    descriptor = os.open(path, os.O_WRONLY | flags, 0o644)
    try:
        if os.write(descriptor, data) != len(data):
            raise OSError(f"no room to write {path}")
    finally:
        os.close(descriptor)


def open_descriptors() -> set[int]:
    """Those above stderr."""
    listed = set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2}
    return set(filter(_is_open, listed))  # The listing had one of its own.


def close_all_but(*kept: int) -> None:
    """Closes every descriptor above stderr that is not named, however high its number."""
    first = 3
    for bound in (*sorted(kept), _LAST_DESCRIPTOR):
        if first < bound and _syscall(_SYS_CLOSE_RANGE, first, bound - 1, 0) < 0:
            # Linux before 5.9, or an engine's filter.
            for descriptor in open_descriptors().difference(kept):
                os.close(descriptor)
            return
        first = max(first, bound + 1)


def _is_open(descriptor: int) -> bool:
    try:
        os.get_inheritable(descriptor)
    except OSError:
        return False
    return True
