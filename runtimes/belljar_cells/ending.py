"""Ends a session after its last cell as a program ends, since only then does an open archive get its index."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import atexit
import ctypes
import gc
import sys
from types import ModuleType

from belljar_runtime import native

from belljar_cells import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

PATIENCE_SECONDS = 0.5
STILL_RUNNING = (
    "Threads or worker processes were still running half a second after the code ended, and were killed."
    " Their files may be incomplete. To let them finish, join them."
)


class _Overdue(BaseException):
    pass


class Ending:
    def __init__(self) -> None:
        self._loaded = native.next_library()

    def release(self, namespace: dict[str, Any]) -> list[str]:
        """Runs the exit handlers and finalizers. Returns warnings."""
        warnings = [] if _await_workers() else [STILL_RUNNING]
        atexit._run_exitfuncs()
        if "threading" in sys.modules:  # The threads that are left are about to miss their variables.
            vars(sys.modules["threading"])["excepthook"] = id
        # This orders objects from the outside in, so that the next collection closes a buffer before its file.
        gc.collect()
        scopes = [namespace, *imports.project_namespaces()]
        # A finalizer may still need the modules, functions and classes.
        for scope in scopes:
            for name, value in reversed(list(scope.items())):
                if name != "__builtins__" and not callable(value) and not issubclass(type(value), ModuleType):
                    scope.pop(name, None)
        value = None
        gc.collect()
        for scope in scopes:
            scope.clear()
        gc.collect()
        return warnings

    def unload(self) -> None:
        """Runs the static destructors of native libraries. None of their code may run afterwards."""
        if self._loaded and not _thread._count():
            gc.disable()
            ctypes.PyDLL(None)["__cxa_finalize"](None)
            native.flush_streams()


def _await_workers() -> bool:
    """Both libraries would wait for ever, and a call that times out keeps no file."""
    _signal.signal(_signal.SIGALRM, _give_up)
    _signal.setitimer(_signal.ITIMER_REAL, PATIENCE_SECONDS)
    processes = sys.modules.get("multiprocessing.util")
    if processes:
        atexit.unregister(processes._exit_function)
    try:
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        if processes:
            processes._exit_function()
        _signal.setitimer(_signal.ITIMER_REAL, 0)
    except _Overdue:
        return False
    return True


def _give_up(*_: object) -> NoReturn:
    raise _Overdue
