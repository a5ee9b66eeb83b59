"""Types at the command given in its arguments, on a real pseudo-terminal, and fails if an answer does not come."""

import fcntl
import os
import pty
import select
import struct
import sys
import termios
import time

UP, LEFT, CTRL_C, CTRL_D = "\x1bOA", "\x1bOD", "\x03", "\x04"
PROMPT = ">>> "


class Terminal:
    def __init__(self):
        self.pid, self.descriptor = pty.fork()
        if self.pid == 0:
            os.execve(sys.argv[1], sys.argv[1:], {**os.environ, "TERM": "xterm"})
        fcntl.ioctl(self.descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.unread = b""
        self.expect(PROMPT)

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text.encode() not in self.unread:
            if not select.select([self.descriptor], [], [], max(0, deadline - time.monotonic()))[0]:
                sys.exit(f"no {text!r} in {self.unread!r}")
            self.unread += os.read(self.descriptor, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def type(self, keys, *answers):
        os.write(self.descriptor, keys.encode())
        for answer in answers:
            self.expect(answer)

    def finish(self):
        self.type(CTRL_D)
        assert os.waitpid(self.pid, 0)[1] == 0


first = Terminal()
first.type("import time; n = 6 * 7\r", "42\r\n", PROMPT)
first.type(f"n  1{LEFT}{LEFT}+\r", "43\r\n", PROMPT)
first.type("def differs(a):\r\treturn a != '東\\n'\r\r", PROMPT)
first.type("differs('東' + chr(10))\r", "False\r\n", PROMPT)
first.type("n = 0; print(111 * 3, flush=True); time.sleep(50)\r", "333")
first.type(CTRL_C, "rolled back", PROMPT)
first.type("never run" + CTRL_C, PROMPT)
first.type("n * 100\r", "4200\r\n", PROMPT)
first.type("len('a  b') * 1111\r", "4444\r\n", PROMPT)
first.finish()

second = Terminal()
second.type(UP + "\r", "4444\r\n", PROMPT)
second.finish()
print("typed")
