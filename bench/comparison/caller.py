"""One caller: a small process that makes the same call again and again, and times and checks each.

Its argument says what to call. Each line of its input is a number of calls, answered by a line with their milliseconds.
It shares the cores with what it measures, so a request is prepared once, and no call goes through a library.
It runs by itself on an image's Python, and so imports nothing of the benchmark's.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from collections.abc import Callable

CHUNK = 1 << 16


def starting(command: list[str], environment: dict[str, str]) -> Callable[[], str]:
    nothing = os.open(os.devnull, os.O_RDONLY)

    def call() -> str:
        reading, writing = os.pipe()
        streams = [(os.POSIX_SPAWN_DUP2, nothing, 0), (os.POSIX_SPAWN_DUP2, writing, 1)]
        pid = os.posix_spawn(command[0], command, environment, file_actions=streams)
        os.close(writing)
        printed = b""
        while chunk := os.read(reading, CHUNK):
            printed += chunk
        os.close(reading)
        if status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
            sys.exit(f"{' '.join(command)} exited with {status}")
        return printed.decode()

    return call


def posting(port: int, key: str, tool: str, body: str) -> Callable[[], str]:
    request = (
        f"POST /v1/tools/{tool} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body.encode())}\r\n\r\n{body}"
    ).encode()
    connection = socket.create_connection(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def receive() -> bytes:
        return connection.recv(CHUNK) or sys.exit("Belljar closed the connection.")

    def call() -> str:
        connection.sendall(request)
        received = receive()
        while b"\r\n\r\n" not in received:
            received += receive()
        head, _, reply = received.partition(b"\r\n\r\n")
        length = int(head.lower().partition(b"\r\ncontent-length:")[2].partition(b"\r\n")[0])
        while len(reply) < length:
            reply += receive()
        result = json.loads(reply)
        if not head.startswith(b"HTTP/1.1 200") or result["exit_code"] != 0 or result["warnings"]:
            sys.exit(f"Belljar answered {result}")
        return str(result["stdout"])

    return call


def time_one(call: Callable[[], str], expected: str, times_itself: bool = False) -> float:
    start = time.perf_counter()
    printed = call()
    milliseconds = (time.perf_counter() - start) * 1000
    if times_itself:
        own, _, printed = printed.partition("\n")
        milliseconds = float(own)
    if printed != expected:
        sys.exit(f"The answer was {printed!r}, not {expected!r}")
    return milliseconds


def main() -> None:
    order = json.loads(sys.argv[1])
    call = starting(**order["start"]) if "start" in order else posting(**order["post"])
    for line in sys.stdin:
        times = [time_one(call, order["expected"], order["times_itself"]) for _ in range(int(line))]
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
