"""Finishes the confinement that the back end began. This process has read no code yet."""

from __future__ import annotations

import os
import resource

from belljar_guest import SOURCES, kernel, layer
from belljar_guest.wire import GuestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from belljar_guest.wire import Message

MAX_OPEN_FILES = 4096


def confine(setup: Message, host: int, forked: bool, alone: bool) -> None:
    """A fork still holds the template's capabilities; a guest with the duty to mount holds its own."""
    if forked:
        _leave_the_templates_namespaces()
    if "mount" in setup["duties"]:
        for each in setup["mounts"]:
            if each["path"] == "/":
                layer.enter(each["options"])
            else:
                mount(**each, volume=setup["volume"] if each["path"] == setup["workdir"] else "none", host=host)
        # After the mounts, so that they and the network belong to a namespace in which the code is nobody at all.
        if forked:
            _enter_own_user_namespace()
        kernel.empty_the_bounding_set()
    kernel.clear_capabilities()
    # The one page of ContainerSpec.java. Any larger /mnt stays writable, so that the self-check refuses it.
    if "mount" not in setup["duties"] and os.access("/mnt", os.W_OK) and os.statvfs("/mnt").f_blocks == 1:
        os.symlink(setup["workdir"], "/mnt/data")
        os.chmod("/mnt", 0o555)
    _reset_inherited_state()
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
    if not alone:
        # The code will have the same uid. Without this it could open our memory and our end of the connection.
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    # Seccomp goes last, so the filter need not allow our own mounts.
    _install_filter()


def _leave_the_templates_namespaces() -> None:
    # The PID namespace came with the fork, and the cgroup has been joined, so it is the root of the new view.
    kernel.unshare(
        kernel.CLONE_NEWNS | kernel.CLONE_NEWNET | kernel.CLONE_NEWIPC | kernel.CLONE_NEWUTS | kernel.CLONE_NEWCGROUP
    )
    kernel.bring_up("lo")


def mount(source: str, path: str, type: str, flags: int, options: str, volume: str = "none", host: int = -1) -> None:
    """One entry of Mount.java. See Volume.java for a scratch folder that outlasts its sandbox."""
    # An interpreter that the operator keeps under a scratch folder's path must stay in view, and stays read-only.
    is_scratch = type == "tmpfs" and not flags & kernel.MS_RDONLY
    shown = {name: os.open(f"{path}/{name}", os.O_PATH) for name in os.listdir(path)} if is_scratch else {}
    if volume == "given":
        os.write(host, b"?")
        (given,) = kernel.receive_descriptors(host)[1]
        kernel.attach_mount(given, path)
        os.close(given)
    else:
        kernel.mount(source, path, type, flags, options)
    if volume != "none":
        # A mount can be attached once, and only from here can it be cloned for the next sandbox.
        kernel.send_descriptors(host, b"!", [clone := kernel.clone_mount(path)])
        os.close(clone)
    for name, descriptor in shown.items():
        os.makedirs(f"{path}/{name}", exist_ok=True)
        kernel.mount(f"/proc/self/fd/{descriptor}", f"{path}/{name}", "", kernel.MS_BIND | kernel.MS_REC)
        os.close(descriptor)


def _enter_own_user_namespace() -> None:
    kernel.unshare(kernel.CLONE_NEWUSER)
    mapping = b"%d %d 1" % (kernel.NOBODY, kernel.NOBODY)
    kernel.write_file("/proc/self/setgroups", b"deny")
    kernel.write_file("/proc/self/uid_map", mapping)
    kernel.write_file("/proc/self/gid_map", mapping)


def _reset_inherited_state() -> None:
    if os.getsid(0) != os.getpid():
        os.setsid()
    os.umask(0o022)
    lower_limit(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
    # A limit of 1, unlike 0, also keeps the kernel from piping a core to a program on the host.
    lower_limit(resource.RLIMIT_CORE, 1)


def lower_limit(kind: int, most: int) -> None:
    hard = resource.getrlimit(kind)[1]
    limit = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (limit, limit))


def _install_filter() -> None:
    machine = os.uname().machine
    if machine not in SOURCES:
        raise GuestError(f"there is no system-call filter for {machine}")
    kernel.install_filter(bytes.fromhex(SOURCES[machine]))
