"""Takes a started or forked Python through the steps that make it a supervisor."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import atexit
import gc
import os
import sys

from belljar_guest import confine, kernel, project, script, selfcheck, template, wire
from belljar_guest.supervisor import Supervisor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, NoReturn


def main(files: dict[str, str]) -> NoReturn:
    link = wire.Link.from_stdio()
    try:
        _forget_stdio(0, 1)
        kernel.close_all_but(link.source, link.sink)
        kind, payload = link.receive()
        if kind == wire.IDENTIFY:
            _hand_over_kill_switch(link)
            kind, payload = link.receive()
        # Before any library's, so that it runs after them.
        atexit.register(script.before_real_shutdown)
        if kind == wire.LOAD:
            _Bundle(payload).load()
            kind, payload = link.receive()
        forked = kind == wire.TEMPLATE
        if forked:
            link = template.serve(link, wire.parse(payload))
            _forget_stdio(2)
            _hand_over_kill_switch(link)
            kind, payload = link.receive()
            if kind == wire.LOAD:  # Its template has done that.
                kind, payload = link.receive()
        gc.freeze()
        if kind != wire.SETUP:
            raise wire.GuestError(f"the host began with frame {kind}")
        setup = wire.parse(payload)
        confine.confine(setup, forked)
        selfcheck.check(setup, link)
        project.furnish(setup["workdir"], files)
        Supervisor(link, setup, files["node_start.js"]).serve()
    except script.Unwind:
        raise
    except BaseException as error:
        try:
            os.write(2, f"{error}\n".encode(errors="replace"))
            reason = getattr(error, "reason", "failed")
            link.send_message(wire.FAILED, {"reason": reason, "message": str(error)[:4000] or repr(error)})
        finally:
            os._exit(1)


class _Bundle:
    """Imports packages whose source the host has sent."""

    def __init__(self, payload: bytes) -> None:
        parts = payload.decode().split("\0")
        self.files = {
            path[:-3].replace("/", ".").removesuffix(".__init__"): (path, source)
            for path, source in zip(parts[::2], parts[1::2])
        }

    def load(self) -> None:
        sys.meta_path.insert(0, self)
        for name in self.files:
            __import__(name)
        sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        spec = sys.modules["_frozen_importlib"].ModuleSpec
        return spec(name, self, is_package="." not in name) if name in self.files else None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path, source = self.files[module.__name__]
        vars(module)["__builtins__"] = globals()["__builtins__"]  # The guest's own: see boot.py.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))


def _forget_stdio(*descriptors: int) -> None:
    null = os.open("/dev/null", os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(null, descriptor)
    os.close(null)


def _hand_over_kill_switch(link: wire.Link) -> None:
    """Sends the host a descriptor for this process, with which it can kill the sandbox and learn when it is gone."""
    kernel.prctl(kernel.PR_SET_PDEATHSIG, _signal.SIGKILL)
    handle = kernel.open_own_pidfd()
    stream = _socket.socket(fileno=link.sink)
    stream.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, handle.to_bytes(4, "little"))])
    stream.detach()
    os.close(handle)
