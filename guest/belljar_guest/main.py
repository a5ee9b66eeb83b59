"""Takes a started or forked Python through the steps that make it a supervisor."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import atexit
import gc
import os

from belljar_guest import confine, kernel, project, script, selfcheck, template, wire
from belljar_guest.supervisor import Supervisor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def main(files: dict[str, str]) -> NoReturn:
    link = wire.Link.from_stdio()
    try:
        _forget_stdio(0, 1)
        kernel.close_all_but(link.source, link.sink, highest=max(map(int, os.listdir("/proc/self/fd"))))
        kind, payload = link.receive()
        if kind == wire.IDENTIFY:
            _hand_over_kill_switch(link)
            kind, payload = link.receive()
        # Before any library's, so that it runs after them.
        atexit.register(script.before_real_shutdown)
        forked = kind == wire.TEMPLATE
        if forked:
            link = template.serve(link, wire.parse(payload))
            _forget_stdio(2)
            _hand_over_kill_switch(link)
            kind, payload = link.receive()
        gc.freeze()
        if kind != wire.SETUP:
            raise wire.GuestError(f"the host began with frame {kind}")
        setup = wire.parse(payload)
        confine.confine(setup, forked)
        selfcheck.check(setup)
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
