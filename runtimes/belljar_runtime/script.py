"""Runs a Python file in this process as `python FILE` would, and ends the process."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import atexit
import builtins
import gc
import os
import re
import sys
from contextlib import suppress
from functools import partial
from io import BufferedReader, BytesIO, FileIO
from itertools import chain, starmap, takewhile
from operator import methodcaller
from os import _exit, close, fstat, getpid, kill, utime  # By name, since the program may patch os.
from stat import S_ISFIFO
from time import thread_time

from belljar_guest import STARTED_WITH, Unwind

from belljar_runtime import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator
    from types import ModuleType, TracebackType
    from typing import NoReturn, TextIO

REHEARSAL = b"print(str(0)[1:], end='')"
_LAST_ERROR = ("last_type", "last_value", "last_traceback", "last_exc")
_NAMED_FILES = re.compile(rb"\b(\w{1,40})\.py['\"]")
_Loader = sys.modules["_frozen_importlib_external"].SourceFileLoader

# Modules that are kept alive out of the program's sight.
_hidden: list[ModuleType] = []
_exit_token: list[int] = []


class _Before:
    """How things stood before the program."""

    # The last module that had been imported. A set of them all would copy a page for each name that it touched.
    module = ""
    next_library: object = None


def prepare() -> None:
    """Does what is the same for every program, so that a template can do it for its forks."""
    _hidden.extend(sys.modules.pop(name) for name in list(sys.modules) if name.startswith(("belljar_", "__main__")))
    _Before.module = next(reversed(sys.modules))
    _Before.next_library = native.next_library()


def start(path: str, alias: str, exit_token: int, wait: Callable[[], bytes]) -> NoReturn:
    """Does all that can be done before the code arrives, calls `wait`, and runs the file under its alias."""
    _exit_token.append(exit_token)
    # The interpreter calls this hook with no Python frame left. All of it is C, and a generator is off the stack while
    # what it yielded is called, so no frame of ours shows in a traceback, a warning or a profile of the program.
    steps = map(methodcaller("__call__"), _life(path, alias, wait))
    vars(sys)["excepthook"] = partial(set().union, steps)
    raise Unwind


def _life(path: str, alias: str, wait: Callable[[], bytes]) -> Iterator[Callable[[], object]]:
    errors: list[BaseException] = []
    status = [0]
    # Made before the freeze: a generator has a finalizer, and would pass for something that the program left.
    ending = _end_quickly(status, os.getcwd() + "/", getpid())
    program, report = _Attempt(errors), _Attempt(errors)
    _rehearse(path)
    namespace = _become_plain_interpreter(path, alias)
    _yield_to_the_users_modules(wait())

    yield program.calling(partial(native.run_file, *native.arguments_to_run(path, namespace)))
    del namespace
    for name in ("stderr", "stdout"):  # A thread or an exit handler may never let the shutdown do it.
        with suppress(Exception):
            getattr(sys, name).flush()
    if errors and not isinstance(errors[0], SystemExit):
        status[0] = 1
        vars(sys).update(zip(_LAST_ERROR, (*_details(errors[0]), errors[0])))
        yield report.calling(
            partial(next, starmap(getattr(sys, "excepthook", sys.__excepthook__), [_details(errors[0])]))
        )
        if errors[1:] and not isinstance(errors[1], SystemExit):
            for heading, error in (("Error in sys.excepthook:", errors[1]), ("\nOriginal exception was:", errors[0])):
                print(heading, file=sys.stderr)
                yield partial(sys.__excepthook__, *_details(error))
    if errors and isinstance(errors[-1], SystemExit):
        if not (errors[-1].code is None or (isinstance(errors[-1].code, int) and abs(errors[-1].code) < 1 << 63)):
            raise errors.pop()
        status[0] = (errors[-1].code or 0) & 0xFF
    errors.clear()
    try:
        yield from ending
    except Exception:  # The program has bent something in sys. The real shutdown knows what to say of that.
        gc.unfreeze()
    raise SystemExit(status[0])


class _Attempt:
    """Catches what a call raises, with no frame of ours beneath the call.

    A generator that is closed first closes what it delegates to, while it is off the stack, and then gets that error.
    But there, as in any iterator, a StopIteration would pass for an ordinary end. So the call stands in for the flush
    of a stream whose closing always fails: the stream makes the call's error the context of that failure.
    """

    def __init__(self, errors: list[BaseException]) -> None:
        self.raw = BytesIO()
        self.stream = BufferedReader(self.raw)
        self.close = self.stream.close
        self.catcher = self._catch(errors)
        next(self.catcher)

    def calling(self, call: Callable[[], object]) -> Callable[[], object]:
        vars(self.stream)["flush"] = call
        vars(self.raw)["close"] = partial(
            list, chain(map(sys.setprofile, [None]), map(sys.settrace, [None]), map(int, ["fail"]))
        )
        return self.catcher.close

    def __iter__(self) -> _Attempt:
        return self

    def __next__(self) -> None:
        return None

    def _catch(self, errors: list[BaseException]) -> Generator[None, None, None]:
        try:
            yield from self
        except BaseException as failure:
            if failure.__context__ is not None:
                errors.append(failure.__context__)
        vars(self.stream).clear()  # The call has the program's globals.
        vars(self.raw).clear()


def _details(error: BaseException) -> tuple[type[BaseException], BaseException, TracebackType | None]:
    return type(error), error, error.__traceback__


def _rehearse(path: str) -> None:
    """A fork copies each page that it first touches. This touches those that every program will, with REHEARSAL."""
    native.run_file(*native.arguments_to_run(path, {}))
    set(map(_shadowed_by, os.listdir()))
    _drop_typing_caches()
    _flush_standard_streams()
    native.flush_streams()
    gc.collect()
    _finalizer_is_left()


def _end_quickly(result: list[int], folder: str, worker: int) -> Iterator[Callable[[], object]]:
    """The interpreter's shutdown, less the teardown of library modules, which costs more than most runs.

    It returns, for the real shutdown to take over, wherever the difference could be noticed.
    """
    status = result[0]
    interrupted = status == 1 and vars(sys).get("last_type") is KeyboardInterrupt
    if _thread._count() and not interrupted:
        return
    if "threading" in sys.modules:
        yield sys.modules["threading"]._shutdown
    atexit.unregister(before_real_shutdown)
    yield atexit._run_exitfuncs
    _flush_standard_streams()
    # This orders objects from the outside in, so that the next collection closes a buffer before the file behind it.
    yield gc.collect
    yield _take_users_objects(folder).clear
    yield gc.collect
    _flush_standard_streams()
    native.flush_streams()
    if interrupted:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        kill(getpid(), _signal.SIGINT)
    # A library's cache or a signal handler may still hold something that has a finalizer, such as an open file.
    if not _finalizer_is_left():
        if _Before.next_library:  # A native library of the program's may hold a buffer too.
            native.exit_natively(status)
        if getpid() == worker and _is_alone():
            _take_leave(status)
        _exit(status)
    gc.unfreeze()


def _is_alone() -> bool:
    try:
        kill(-1, 0)
    except ProcessLookupError:
        return True
    return False


def _take_leave(status: int) -> None:
    """Lets the result go out before the kernel has freed our memory, which takes longer than a short program."""
    try:
        thread_time()  # Brings the kernel's count of our CPU time up to date.
        if S_ISFIFO(fstat(1).st_mode):  # The program may have put a file there.
            utime(1, ns=(0, _exit_token[0] * 10**9 + status))
        close(1)
        close(2)
    except OSError:
        pass


def before_real_shutdown() -> None:
    """The last exit handler. Spares the shutdown the preloaded modules, unless one may hold a finalizer."""
    if _finalizer_is_left():
        gc.unfreeze()
    else:
        _hidden.extend(map(sys.modules.pop, sys.modules.keys() - STARTED_WITH - {*_imported_since()}))


def _finalizer_is_left() -> bool:
    objects = gc.get_objects()
    # Before Python 3.13 a connection has no __del__, yet only its end moves the write-ahead log into the database.
    connection = getattr(sys.modules.get("_sqlite3"), "Connection", ())
    kinds = {kind for kind in set(map(type, objects)) if hasattr(kind, "__del__") or issubclass(kind, connection)}
    return bool(kinds) and not all(_has_nothing_to_write(each) for each in objects if type(each) in kinds)


def _has_nothing_to_write(left: object) -> bool:
    """True of the fonts that matplotlib keeps open."""
    return (type(left) is BufferedReader or type(left) is FileIO) and (left.closed or not left.writable())


def _become_plain_interpreter(path: str, alias: str) -> dict[str, object]:
    sys.excepthook = sys.__excepthook__
    _take_last_error()
    sys.argv = [alias]
    vars(sys)["orig_argv"] = [sys.executable, path]
    sys.path.insert(0, os.getcwd())
    # From here on the collector sees only the program's objects.
    gc.freeze()
    atexit.register(_drop_typing_caches)
    main = sys.modules["__main__"] = type(sys)("__main__")
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    vars(main).update(__builtins__=builtins, __file__=alias, __cached__=None, __loader__=_Loader("__main__", path))
    return vars(main)


def _drop_typing_caches() -> None:
    """They hold each class that was named in a hint such as List[A], and through it the program's globals."""
    for clear in getattr(sys.modules.get("typing"), "_cleanups", ()):
        clear()


def _yield_to_the_users_modules(code: bytes) -> None:
    """A job that brings or writes its own random.py gets it."""
    own = set(map(_shadowed_by, os.listdir()))
    if b".py" in code:
        own.update(name.decode() for name in _NAMED_FILES.findall(code))
    if sys.modules.keys().isdisjoint(own):
        return
    own -= {*STARTED_WITH, *sys.builtin_module_names}
    if "matplotlib" in own:
        own.add("mpl_toolkits")
    names = {name for name in sys.modules if name.partition(".")[0] in own}
    _hidden.extend(map(sys.modules.pop, names))
    _Before.module = next(name for name in reversed(sys.modules) if name != "__main__")


def _shadowed_by(entry: str) -> str | None:
    """The top-level module that must be imported anew because the working directory has this entry."""
    if entry == "matplotlibrc":
        return "matplotlib"
    name, dot, suffix = entry.partition(".")
    if name not in sys.modules:
        return None
    is_module = suffix.rpartition(".")[2] in ("py", "pyc", "so") if dot else os.path.isfile(f"{name}/__init__.py")
    return name if is_module else None


def _imported_since() -> list[str]:
    return list(takewhile(_Before.module.__ne__, reversed(sys.modules)))


def _take_last_error() -> list[object]:
    return [vars(sys).pop(name, None) for name in _LAST_ERROR]


def _take_users_objects(folder: str) -> list[object]:
    """Returns the interpreter's last references to the program's own modules, streams and error."""
    # Not the preloaded ones, for looking at each would copy its pages.
    names = {"__main__", *(name for name in _imported_since() if _comes_from(sys.modules[name], folder))}
    taken = [*_take_last_error(), sys.stdout, sys.stderr, *(sys.modules.pop(name, None) for name in names)]
    sys.stdout, sys.stderr = _unless_detached(sys.__stdout__), _unless_detached(sys.__stderr__)
    return taken


def _unless_detached(stream: TextIO | None) -> TextIO | None:
    """A program that rewraps `sys.stdout.detach()` leaves a stream behind whose flush would fail the run."""
    return None if getattr(stream, "buffer", stream) is None else stream


def _comes_from(module: object, folder: str) -> bool:
    # Not getattr, which would wake a lazy module.
    return type(module) is type(sys) and str(vars(module).get("__file__")).startswith(folder)


def _flush_standard_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream is not None and not getattr(stream, "closed", False):
            stream.flush()


# Before any library's, so that it runs after them.
atexit.register(before_real_shutdown)
