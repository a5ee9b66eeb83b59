"""Takes a started or forked Python through the steps that confine it, and makes it a supervisor or a lone worker."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import gc
import os
import sys

from belljar_guest import SOURCES, Unwind, confine, frames, kernel, selfcheck, template, wire, worker
from belljar_guest.supervisor import Supervisor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, NoReturn


def main() -> NoReturn:
    link = wire.Link.from_stdio()
    try:
        _forget_stdio(0, 1)
        kernel.close_all_but(link.source, link.sink)
        kind, payload = link.receive()
        if kind == frames.IDENTIFY:
            _hand_over_kill_switch(link)
            kind, payload = link.receive()
        while kind == frames.LOAD:
            _Bundle(payload).load()
            kind, payload = link.receive()
        forked, alone = kind == frames.TEMPLATE, False
        if forked:
            request = wire.parse(payload)
            link, alone = template.serve(link, request)
            if alone:
                link = _take_streams(link, request["stdin_is_file"])
            else:
                _forget_stdio(2)
                _hand_over_kill_switch(link)
            kind, payload = link.receive()
        gc.freeze()
        if kind != frames.SETUP:
            raise wire.GuestError(f"the host began with frame {kind}")
        setup = wire.parse(payload)
        worker.prepare(setup["runtime"])
        confine.confine(setup, link.sink, forked, alone)
        selfcheck.check(setup, link, alone)
        if alone:
            worker.become(setup)
        Supervisor(link, setup).serve()
    except Unwind:
        raise
    except BaseException as error:
        try:
            os.write(2, f"{error}\n".encode(errors="replace"))
            link.fail(error)
        finally:
            os._exit(1)


class _Bundle:
    """Imports the packages whose source the host has sent. Other files are only kept."""

    def __init__(self, payload: bytes) -> None:
        parts = payload.decode().split("\0")
        SOURCES.update(zip(parts[::2], parts[1::2]))
        self.paths = {path[:-3].replace("/", ".").removesuffix(".__init__"): path for path in parts[::2] if "/" in path}

    def load(self) -> None:
        sys.meta_path.insert(0, self)
        for name in self.paths:
            __import__(name)
        sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        spec = sys.modules["_frozen_importlib"].ModuleSpec
        return spec(name, self, is_package="." not in name) if name in self.paths else None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = self.paths[module.__name__]
        vars(module)["__builtins__"] = globals()["__builtins__"]  # The guest's own: see boot.py.
        exec(compile(SOURCES[path], path, "exec", dont_inherit=True), vars(module))


def _forget_stdio(*descriptors: int) -> None:
    null = os.open("/dev/null", os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(null, descriptor)
    os.close(null)


def _hand_over_kill_switch(link: wire.Link) -> None:
    """Sends the host a descriptor for this PID 1, with which it can kill the sandbox and learn when it is gone."""
    kernel.prctl(kernel.PR_SET_PDEATHSIG, _signal.SIGKILL)
    kernel.send_pidfd(link.sink, 1)


def _take_streams(link: wire.Link, stdin_is_file: bool) -> wire.Link:
    """With no supervisor, the host holds the other ends itself, and its connection is the worker's gate."""
    near, far = worker.open_streams(stdin_is_file)
    kernel.send_descriptors(link.sink, b"!", [*near, os.open("/proc/self/oom_score_adj", os.O_WRONLY)])
    worker.adopt((*far, link.source))
    return wire.Link(worker.GATE, worker.GATE)
