"""Runs a Python file in this process as `python FILE` would, and ends the process."""

from __future__ import annotations

import _frozen_importlib_external  # type: ignore[import-not-found,unused-ignore]
import _io  # type: ignore[import-not-found,unused-ignore]
import _signal  # type: ignore[import-not-found]
import _thread
import _weakref
import atexit
import builtins
import functools
import gc
import os
import sys

from belljar_guest import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import NoReturn

_BUFFERED_FILES = (_io.TextIOWrapper, _io.BufferedWriter, _io.BufferedRandom)
# The guest's own modules, kept alive once they are out of the program's sight.
_hidden: list[ModuleType] = []


def prepare(path: str, wait: Callable[[], None]) -> Callable[[], None]:
    """Does all that can be done before the code arrives. The result calls `wait`, then runs the file."""
    for name in [name for name in sys.modules if name.startswith("belljar_guest") or name == "__main__"]:
        _hidden.append(sys.modules.pop(name))
    main = sys.modules["__main__"] = type(sys)("__main__")
    vars(main).update(
        __loader__=_frozen_importlib_external.SourceFileLoader("__main__", path),
        __annotations__={},
        __builtins__=builtins,
        __file__=path,
        __cached__=None,
    )
    sys.argv = [path]
    vars(sys)["orig_argv"] = [sys.executable, path]
    sys.path.insert(0, os.getcwd())
    return functools.partial(_run, path, wait)


def _run(path: str, wait: Callable[[], None]) -> NoReturn:
    wait()
    inherited = len(sys.modules)
    status: int | None = 0
    try:
        exec(compile(kernel.read_file(path), path, "exec", dont_inherit=True), vars(sys.modules["__main__"]))
    except SystemExit as request:
        status = _exit_status(request)
    except BaseException as error:
        # Reported below, where no exception is being handled, as under the plain interpreter.
        uncaught = [error]
        status = None
    if status is None:
        status = _report(uncaught.pop())
    _shut_down(status, inherited)


def _exit_status(request: SystemExit) -> int:
    if request.code is None:
        return 0
    if isinstance(request.code, int):
        return request.code & 0xFF
    try:
        print(request.code, file=sys.stderr)
    except Exception:  # The program may have closed or replaced stderr.
        return 1
    return 1


def _report(error: BaseException) -> int:
    """Prints an uncaught exception without our own frame. A negative status stands for a signal."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    error.__traceback__ = frames
    vars(sys).update(last_type=type(error), last_value=error, last_traceback=frames)
    try:
        sys.excepthook(type(error), error, frames)
    except SystemExit as request:
        return _exit_status(request)
    except BaseException as failure:
        failure.__traceback__ = failure.__traceback__.tb_next if failure.__traceback__ else None
        os.write(2, b"Error in sys.excepthook:\n")
        sys.__excepthook__(type(failure), failure, failure.__traceback__)
        os.write(2, b"\nOriginal exception was:\n")
        sys.__excepthook__(type(error), error, frames)
    return -_signal.SIGINT if type(error) is KeyboardInterrupt else 1


def _shut_down(status: int, inherited: int) -> NoReturn:
    """The interpreter's own shutdown, less the teardown of library modules, which costs more than most runs."""
    threading = sys.modules.get("threading")
    if status >= 0 and _thread._count():
        # Only the real shutdown can stop daemon threads before their globals go.
        raise SystemExit(status)
    try:
        if threading:
            threading._shutdown()
        atexit._run_exitfuncs()
        status = status if _flush_standard_streams() else 120
        _release_users_modules(inherited)
        _flush_standard_streams()
        kernel.flush_c_streams()
    finally:
        if status < 0:
            _signal.signal(-status, _signal.SIG_DFL)
            os.kill(os.getpid(), -status)
        os._exit(status)


def _flush_standard_streams() -> bool:
    flushed = True
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed = False
    return flushed


def _release_users_modules(inherited: int) -> None:
    """Lets go of the program's globals, so that finalizers run and unclosed files are written."""
    folder = sys.path[0] + "/" if sys.path else "/tmp/"
    names = [name for name in list(sys.modules)[inherited - 1 :] if _comes_from(sys.modules[name], folder)]
    # A library may hold a file for good, and the collector may close a file before the buffer in front of it.
    for each in gc.get_objects():
        if type(each) in _BUFFERED_FILES:
            _flush_quietly(each)
    each = None
    vars(sys).update(last_type=None, last_value=None, last_traceback=None)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    modules = [_weakref.ref(sys.modules.pop(name)) for name in {"__main__", *names} if name in sys.modules]
    gc.collect()
    survivors = [module for module in (each() for each in modules) if module is not None]
    for module in survivors:
        vars(module).clear()
    if survivors:
        gc.collect()


def _comes_from(module: object, folder: str) -> bool:
    # Not getattr, which would wake a lazy module.
    return type(module) is type(sys) and str(vars(module).get("__file__")).startswith(folder)


def _flush_quietly(file: _io.TextIOWrapper) -> None:
    try:
        file.flush()
    except Exception:  # Closed or broken. If it matters, its finalizer says so.
        return
