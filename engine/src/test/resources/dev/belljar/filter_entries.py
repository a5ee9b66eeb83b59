"""Tries every entry of the system-call filter, whose programs come on stdin. It prints what is wrong.

The kernel would answer many of these calls with the filter's own error. So a second filter hands each call that the
first lets through to a thread, which answers in the kernel's place. An error wins over that. No call is carried out.
"""

import ctypes
import errno
import fcntl
import json
import mmap
import os
import queue
import struct
import sys
import threading

FORBIDDEN = """
    setns mount umount2 pivot_root chroot open_tree move_mount fsopen fsconfig fsmount fspick mount_setattr
    open_by_handle_at ptrace process_vm_readv process_vm_writev kcmp pidfd_getfd process_madvise add_key request_key
    keyctl bpf perf_event_open userfaultfd io_uring_setup io_uring_enter io_uring_register fanotify_init syslog quotactl
    quotactl_fd modify_ldt uselib init_module finit_module delete_module kexec_load kexec_file_load reboot swapon
    swapoff acct iopl ioperm
""".split()
AIMED = ("prlimit64", "sched_setparam", "sched_setscheduler", "sched_setaffinity", "sched_setattr")
NAMESPACE_BITS = (17, 25, 26, 27, 28, 29, 30)
TIME_NAMESPACE_BIT = 7
LAST_KNOWN = 452
# uretprobe and uprobe on x86-64. The kernel shows them to no filter, and kills a caller.
UNFILTERED = (335, 336)
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
I386 = 0x40000003
ALLOWED = 0
LOAD, SUBTRACT, RETURN, IF_EQUAL, IF_ABOVE, IF_ANY_BIT = 0x20, 0x14, 0x06, 0x15, 0x25, 0x45
ANSWER = 99

libc = ctypes.CDLL(None, use_errno=True)
# Its numbers are a witness that shares nothing with the filter's own table.
libseccomp = ctypes.CDLL("libseccomp.so.2")


def number_of(name, architecture):
    """Negative where the machine has no such call."""
    number = libseccomp.seccomp_syscall_resolve_name_arch(ctypes.c_uint(architecture), name.encode())
    assert number != -1, name
    return number


def by_argument():
    """The calls whose arguments decide, as (name, arguments, error)."""
    for bit in range(32):
        yield "clone", (1 << bit,), errno.EPERM * (bit in NAMESPACE_BITS)
        yield "unshare", (1 << bit,), errno.EPERM * (bit in (*NAMESPACE_BITS, TIME_NAMESPACE_BIT))
    for name in ("socket", "socketpair"):
        for family in range(64):
            yield name, (family,), errno.EAFNOSUPPORT * (family not in (1, 2, 10, 16))
        for protocol in range(1, 32):
            yield name, (16, 3, protocol), errno.EAFNOSUPPORT
    # The kernel ignores the upper half of a pid.
    for pid, error in ((0, ALLOWED), (1, errno.EPERM), (2, ALLOWED), (1 << 32 | 1, errno.EPERM)):
        for name in AIMED:
            yield name, (pid,), error
        for name, whole_user in (("setpriority", 2), ("ioprio_set", 3)):
            for kind in range(4):
                yield name, (kind, pid), errno.EPERM if kind == whole_user else error


def cases(architecture):
    """As (label, architecture, number, arguments, error): every number, so that a refusal that is not listed shows."""
    refusals = {"clone3": errno.ENOSYS, "socket": errno.EAFNOSUPPORT, "socketpair": errno.EAFNOSUPPORT}
    refusals.update(dict.fromkeys(FORBIDDEN, errno.EPERM))
    names = {number_of(name, architecture): name for name in refusals}
    for number in (*range(1024), 0x40000000 | 39):
        if number not in UNFILTERED:
            error = errno.ENOSYS if number > LAST_KNOWN else refusals.get(names.get(number), ALLOWED)
            yield names.get(number, f"number {number}"), architecture, number, (), error
    for name, arguments, error in by_argument():
        yield f"{name}{arguments}", architecture, number_of(name, architecture), arguments, error
    yield "a 32-bit call", I386, 20, (), errno.ENOSYS


def trace(program, architecture, number, arguments):
    """The place of the instruction that decides the call, and its error."""
    data = struct.pack("<II7Q", number, architecture, 0, *(*arguments, 0, 0, 0, 0, 0, 0)[:6])
    place = word = 0
    while True:
        operation, if_true, if_false, value = program[place]
        if operation == RETURN:
            return place, value & 0xFFFF
        if operation == LOAD:
            (word,) = struct.unpack_from("<I", data, value)
        else:
            holds = {IF_EQUAL: word == value, IF_ABOVE: word > value, IF_ANY_BIT: word & value}[operation]
            place += if_true if holds else if_false
        place += 1


def answer(listeners):
    listener = listeners.get()
    while True:
        notice = fcntl.ioctl(listener, 0xC0502100, bytes(80))  # SECCOMP_IOCTL_NOTIF_RECV
        fcntl.ioctl(listener, 0xC0182101, notice[:8] + struct.pack("<qiI", ANSWER, 0, 0))  # SECCOMP_IOCTL_NOTIF_SEND


def intercept(architecture):
    """From now on, this thread's calls through syscall(), and its foreign ones, never reach the kernel."""
    listeners = queue.Queue()
    threading.Thread(target=answer, args=(listeners,), daemon=True).start()
    steps = (
        (LOAD, 0, 0, 4),
        (IF_EQUAL, 0, 3, architecture),
        (LOAD, 0, 0, 8),  # The instruction pointer.
        (SUBTRACT, 0, 0, ctypes.cast(libc.syscall, ctypes.c_void_p).value & 0xFFFFFFFF),
        (IF_ABOVE, 1, 0, 64),
        (RETURN, 0, 0, 0x7FC00000),  # SECCOMP_RET_USER_NOTIF
        (RETURN, 0, 0, 0x7FFF0000),
    )
    code = ctypes.create_string_buffer(b"".join(struct.pack("<HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    # SECCOMP_SET_MODE_FILTER, with SECCOMP_FILTER_FLAG_NEW_LISTENER.
    listener = libc.syscall(number_of("seccomp", architecture), 1, 8, program)
    assert listener >= 0, os.strerror(ctypes.get_errno())
    listeners.put(listener)
    assert libc.syscall(number_of("getpid", architecture)) == ANSWER, "calls would reach the kernel"


def attempt(number, arguments):
    result = libc.syscall(*map(ctypes.c_long, (number, *arguments, 0, 0, 0, 0, 0, 0)[:7]))
    return ALLOWED if result == ANSWER else ctypes.get_errno() or -1


def attempt_as_i386():
    page = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    page.write(bytes.fromhex("b814000000cd80c3"))  # mov eax, 20 (getpid on i386); int 0x80; ret
    if os.fork() == 0:  # A kernel that has no such calls kills the caller.
        os._exit(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))() == ANSWER)
    return ALLOWED if os.waitstatus_to_exitcode(os.wait()[1]) == 1 else errno.ENOSYS


def check(machine, program):
    """Another machine's program can only be traced."""
    here = machine == os.uname().machine
    untried = {place for place, step in enumerate(program) if step[0] == RETURN}
    for label, architecture, number, arguments, expected in cases(ARCHITECTURES[machine]):
        place, error = trace(program, architecture, number, arguments)
        untried.discard(place)
        if here and architecture != I386:
            error = attempt(number, arguments)
        elif here and machine == "x86_64":
            error = attempt_as_i386()
        if error != expected:
            print(machine, label, "is", errno.errorcode.get(error, "allowed"))
    for place in sorted(untried):
        print(machine, "has no case that ends at instruction", place)
    print(machine, "checked")


intercept(ARCHITECTURES[os.uname().machine])
for machine, text in sorted(json.load(sys.stdin).items()):
    check(machine, list(struct.iter_unpack("<HBBI", bytes.fromhex(text))))
