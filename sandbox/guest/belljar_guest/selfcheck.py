"""Asks the kernel whether the confinement holds, whoever was meant to set it up. No code is read until it does."""

from __future__ import annotations

import errno
import os

from belljar_guest import kernel
from belljar_guest.wire import GuestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Link, Message

_LAYER = (b"rw", b"overlay")


def check(setup: Message, link: Link, alone: bool) -> None:
    _check_identity(alone)
    strays = kernel.open_descriptors() - {link.source, link.sink}
    _require(not strays, f"it has inherited the descriptors {sorted(strays)}")
    _check_namespaces(setup["host_namespaces"])
    _check_privileges()
    _check_filter()
    _check_network()
    _check_mounts(setup["scratch"])


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise GuestError(f"the sandbox is not confined: {problem}", "unconfined")


def _check_identity(alone: bool) -> None:
    _require(os.getpid() == (2 if alone else 1), "it is not the first process of its PID namespace")
    _require(os.readlink("/proc/self") == str(os.getpid()), "/proc belongs to another PID namespace")
    # The kernel guards PID 1's memory and descriptors by the same rule as its root.
    hidden = not os.access("/proc/1/root", os.F_OK) if alone else kernel.prctl(kernel.PR_GET_DUMPABLE) == 0
    _require(hidden, "the memory of its PID 1 can be read")
    _require({*os.getresuid(), *os.getresgid()} == {kernel.NOBODY}, f"its ids are not {kernel.NOBODY}")


def _check_namespaces(hosts: list[str]) -> None:
    for name in hosts:
        kind = name.partition(":")[0]
        _require(os.readlink(f"/proc/self/ns/{kind}") != name, f"it shares the host's {kind} namespace")


def _check_privileges() -> None:
    sets = [line.split() for line in kernel.read_file("/proc/self/status").splitlines() if line.startswith(b"Cap")]
    _require(bool(sets) and not any(int(bits, 16) for _, bits in sets), "it holds capabilities")
    _require(kernel.prctl(kernel.PR_GET_NO_NEW_PRIVS) == 1, "it can gain privileges")


def _check_filter() -> None:
    _require(kernel.prctl(kernel.PR_GET_SECCOMP) == kernel.SECCOMP_MODE_FILTER, "it has no system-call filter")
    try:
        kernel.unshare(kernel.CLONE_NEWUSER)
    except OSError as error:
        _require(error.errno == errno.EPERM, "the system-call filter is not Belljar's")
    else:
        _require(False, "it can make namespaces")


def _check_network() -> None:
    # Some kernels put tunnel devices in every namespace. They are down, and nothing inside can raise them.
    names = [line.partition(b":")[0].strip().decode() for line in kernel.read_file("/proc/net/dev").splitlines()[2:]]
    up = [name for name in names if name != "lo" and kernel.interface_flags(name) & kernel.IFF_UP]
    _require(not up, f"it has the network interfaces {up}")


def _check_mounts(scratch: dict[str, int]) -> None:
    mounts = kernel.mounts()
    # Not statvfs: gVisor leaves its flags out.
    roots = [options for path, options, _ in mounts if path == "/"]
    _require("/" in scratch or (bool(roots) and roots[-1].startswith(b"ro")), "its root is writable")
    if "/" in scratch:  # An overlay reports the size of what it writes to.
        scratch = {**{path: scratch["/"] for path, how, kind in mounts if (how[:2], kind) == _LAYER}, **scratch}
    for path, options, _ in mounts:
        if options.startswith(b"rw"):
            writable = os.access(path, os.W_OK) and (os.path.isdir(path) or os.path.isfile(path))
            _require(path in scratch or not writable, f"{path} is writable")
    for path, size in scratch.items():
        space = os.statvfs(path)
        _require(0 < space.f_blocks * space.f_frsize < size + (1 << 16), f"{path} is not capped at {size} bytes")
