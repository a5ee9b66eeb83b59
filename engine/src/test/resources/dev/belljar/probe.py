"""Prints all that a process can learn of its own confinement, less the numbers that the kernel hands out in turn."""

import os
import re
import resource
import signal
import socket

WANTED = (
    "Uid",
    "Gid",
    "Groups",
    "Cap",
    "NoNewPrivs",
    "Seccomp",
    "Umask",
    "SigPnd",
    "SigBlk",
    "SigIgn",
    "SigCgt",
    "Threads",
)


def lines(path):
    with open(path) as file:
        return file.read().splitlines()


print([line for line in lines("/proc/self/status") if line.startswith(WANTED)])
for line in lines("/proc/self/mountinfo"):
    print("mount", *line.split()[3:])
for name in sorted(os.listdir("/proc/self/fd")):
    if os.path.exists(f"/proc/self/fd/{name}"):
        print("descriptor", name, re.sub(r"\d+", "", os.readlink(f"/proc/self/fd/{name}")), os.get_blocking(int(name)))
print("environment", sorted(os.environ.items()), sorted(lines("/proc/self/environ")[0].split("\0")))
print("signals", [repr(signal.getsignal(each)) for each in sorted(signal.valid_signals())], signal.set_wakeup_fd(-1))
print("limits", [resource.getrlimit(each) for each in range(16)], lines("/proc/self/oom_score_adj"))
print("process", os.getpid(), os.getsid(0), os.getcwd(), socket.gethostname(), socket.if_nameindex())
print("cgroups", {line.split(":")[2] for line in lines("/proc/self/cgroup")})
