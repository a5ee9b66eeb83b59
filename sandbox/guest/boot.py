"""The program given to `python -c`. It reads the rest of the guest from stdin and starts it."""

import os
import sys


def read(count: int) -> bytes:
    data = b""
    while len(data) < count:
        data += os.read(0, count - len(data)) or os._exit(1)
    return data


def boot() -> None:
    # The working directory is about to hold untrusted files; the supervisor must import none of them.
    sys.path[:] = filter(None, sys.path)
    parts = read(int.from_bytes(read(4), "big")).decode().split("\0")
    # A worker shares its interpreter with the program, which may rebind the usual ones.
    own_builtins = dict(vars(sys.modules["builtins"]))
    for path, source in zip(parts[::2], parts[1::2]):
        name = path[:-3].replace("/", ".").removesuffix(".__init__")
        module = sys.modules[name] = type(sys)(name)
        vars(module)["__builtins__"] = own_builtins
        exec(compile(source, path, "exec"), vars(module))
    sys.modules["belljar_guest.main"].main()


boot()
