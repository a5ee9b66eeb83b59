"""Tries each kind of call that the filter refuses, with arguments to which the kernel itself would answer otherwise."""

import ctypes
import errno
import os
import socket

libc = ctypes.CDLL(None, use_errno=True)
arm = os.uname().machine == "aarch64"
NEW_USER_NAMESPACE = 0x10000000
CLONE_FS = 0x200


def call(name, amd64, arm64, *arguments):
    padded = [ctypes.c_long(each) for each in (arm64 if arm else amd64, *arguments, 0, 0, 0, 0, 0, 0)[:7]]
    print(name, errno.errorcode[ctypes.get_errno()] if libc.syscall(*padded) < 0 else "allowed")


call("unshare", 272, 97, NEW_USER_NAMESPACE)
call("clone", 56, 220, NEW_USER_NAMESPACE | CLONE_FS)
call("clone3", 435, 435)
call("setns", 308, 268, -1)
call("mount", 165, 40)
call("ptrace", 101, 117, 1, -1)
call("process_vm_readv", 310, 270)
call("keyctl", 250, 219)
call("add_key", 248, 217)
call("bpf", 321, 280, 9999)
call("perf_event_open", 298, 241)
call("userfaultfd", 323, 282, 1)
call("io_uring_setup", 425, 425)

# A kernel may lack the first two, but has the others and would answer them differently.
for name, *arguments in (
    ("vsock", socket.AF_VSOCK, socket.SOCK_STREAM),
    ("alg", socket.AF_ALG, socket.SOCK_SEQPACKET),
    ("packet", socket.AF_PACKET, socket.SOCK_RAW),
    ("uevent", socket.AF_NETLINK, socket.SOCK_RAW, 15),
):
    call(name, 41, 198, *arguments)

if arm:
    # A 64-bit process has no way to make a 32-bit call there.
    print("foreign refused")
else:
    import mmap

    page = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    page.write(bytes.fromhex("b814000000cd80c3"))  # mov eax, 20 (getpid on i386); int 0x80; ret
    if os.fork() == 0:
        os._exit(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))() == os.getpid())
    print("foreign", "allowed" if os.waitstatus_to_exitcode(os.wait()[1]) == 1 else "refused")
