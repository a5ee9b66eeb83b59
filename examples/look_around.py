"""Reports what a program can see and change from inside the sandbox.

./belljar run examples/look_around.py
"""

import os
import pwd
import socket
from pathlib import Path


def writable_folders() -> list[str]:
    mounts = {line.split()[1] for line in Path("/proc/self/mounts").read_text().splitlines()}
    return sorted(path for path in mounts if os.path.isdir(path) and os.access(path, os.W_OK))


def main() -> None:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    findings = {
        "user": f"{pwd.getpwuid(os.getuid()).pw_name} ({os.getuid()})",
        "capabilities": "none" if int(status["CapEff"], 16) == 0 else status["CapEff"].strip(),
        "system calls": "filtered" if status.get("Seccomp", "").strip() == "2" else "not filtered",
        "network": ", ".join(name for _, name in socket.if_nameindex()),
        "processes": sum(name.isdigit() for name in os.listdir("/proc")),
        "writable": ", ".join(writable_folders()),
    }
    for name, finding in findings.items():
        print(f"{name:<14}{finding}")


if __name__ == "__main__":
    main()
