"""Runs a context's cells: under IPython where the image has it, and else as plain Python. See context.py."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ast
import importlib
import json
import linecache
import os
import site
import sys
import textwrap
import traceback
from contextlib import suppress
from types import ModuleType

from belljar_guest.wire import write_all
from belljar_runtime import sitecustomize

from belljar_lasting import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from belljar_guest.wire import Message

_shells: list[Any] = []
_events: list[int] = []


def prepare() -> None:
    """In a template, so that no context waits for IPython to start."""
    _shells.append(_new_shell())
    _shells[0].run_cell("0")
    _shells[0].reset(new_session=False)
    _shells[0].execution_count = 1


def serve(cells: int, events: int) -> NoReturn:
    for descriptor in (cells, events):
        os.set_inheritable(descriptor, False)
    _events.append(events)
    run, own = _runner(), os.getpid()
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    for request in open(cells, "rb"):
        cell = json.loads(request)
        before = {name: os.environ.get(name) for name in cell["variables"]}
        os.environ.update(cell["variables"])
        importlib.invalidate_caches()
        try:
            _signal.sigtimedwait({_signal.SIGINT}, 0)  # It was for the cell before.
            _signal.pthread_sigmask(_signal.SIG_UNBLOCK, {_signal.SIGINT})
            run(cell["code"])
            _signal.pthread_sigmask(_signal.SIG_BLOCK, {_signal.SIGINT})
        except BaseException as error:
            _signal.pthread_sigmask(_signal.SIG_BLOCK, {_signal.SIGINT})
            frames = error.__traceback__
            while frames and not frames.tb_frame.f_code.co_filename.startswith("<cell"):
                frames = frames.tb_next
            _fail(error, "".join(traceback.format_exception(type(error), error, frames)))
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        if os.getpid() != own:  # A fork that has run off the end of the cell.
            break
        _send({"type": "end"})
    os._exit(0)


def _runner() -> Callable[[str], object]:
    # This Python started before the sandbox had its home, its variables or its files.
    site.USER_BASE = site.USER_SITE = None
    given = [*filter(None, os.environ.get("PYTHONPATH", "").split(":")), site.getusersitepackages()]
    sys.path[:0] = ["", *given]
    sys.path += (each for each in site.getsitepackages() if each not in sys.path)
    sys.path_importer_cache.clear()
    sys.argv[:] = [""]
    try:
        shell = _shells[0] if _shells else _new_shell()
    except ImportError:
        return _Plain().run
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    sitecustomize.after_import("PIL.Image", lambda pillow: results.show_pictures(pillow, shell))
    sitecustomize.after_import("plotly.io._renderers", results.show_plotly)
    # Only those: the other fittings are for a sandbox that returns figures as files.
    sitecustomize.install("PIL.Image", "plotly.io._renderers")
    return lambda code: _run_cell(shell, code)


def _run_cell(shell: Any, code: str) -> None:
    shell.last_traceback = ""
    outcome = shell.run_cell(code, store_history=True)
    error = outcome.error_before_exec if outcome.error_in_exec is None else outcome.error_in_exec
    if error is not None:
        _fail(error, shell.last_traceback)


def _new_shell() -> Any:
    from IPython.core.displayhook import DisplayHook
    from IPython.core.displaypub import DisplayPublisher
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.core.profiledir import ProfileDir
    from traitlets.config import Config

    class Hook(DisplayHook):  # type: ignore[misc]
        def write_output_prompt(self) -> None:
            pass

        def write_format_data(self, formats: Message, metadata: object = None) -> None:
            _send(results.of(formats, is_main=True))

        def finish_displayhook(self) -> None:
            self._is_active = False

    class Publisher(DisplayPublisher):  # type: ignore[misc]
        def publish(self, data: Message, *_: object, **__: object) -> None:
            _send(results.of(data, is_main=False))

        def clear_output(self, wait: bool = False) -> None:
            pass

    class Shell(InteractiveShell):  # type: ignore[misc]
        last_traceback = ""
        system = InteractiveShell.system_raw

        def _showtraceback(self, kind: object, error: object, lines: list[str]) -> None:
            self.last_traceback = "\n".join(lines)

        def enable_gui(self, gui: object = None) -> None:
            pass

        def ask_exit(self) -> NoReturn:
            raise SystemExit

        def init_virtualenv(self) -> None:
            pass

    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.colors = "nocolor"
    # It writes nothing there. The folder must exist, since a template can make none.
    shell = Shell.instance(
        config=config,
        ipython_dir="/tmp",
        profile_dir=ProfileDir(),
        displayhook_class=Hook,
        display_pub_class=Publisher,
    )
    results.add_formats(shell.display_formatter)
    return shell


class _Plain:
    def __init__(self) -> None:
        sys.modules["__main__"] = ModuleType("__main__")
        self.namespace = vars(sys.modules["__main__"])
        self.namespace["__builtins__"] = sys.modules["builtins"]
        self.count = 0

    def run(self, code: str) -> None:
        self.count += 1
        name, code = f"<cell {self.count}>", textwrap.dedent(code)
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        tree = ast.parse(code, name)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec", dont_inherit=True), self.namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), name, "eval", dont_inherit=True), self.namespace)
            if value is not None:
                _send(results.of({"text/plain": repr(value), **results.own_formats(value)}, is_main=True))


def _fail(error: BaseException, trace: str) -> None:
    try:
        value = str(error)
    except Exception:
        value = ""
    _send({"type": "error", "name": type(error).__name__, "value": value, "traceback": trace})


def _send(event: Message) -> None:
    text = json.dumps(event, separators=(",", ":")).encode() + b"\n"
    # An interrupt would leave half a line.
    blocked = _signal.pthread_sigmask(_signal.SIG_BLOCK, {_signal.SIGINT})
    try:
        for events in _events:
            write_all(events, text)
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, blocked)
