"""Imports the source file as the tests will, and says where that fails."""

from __future__ import annotations

import os
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from time import monotonic
from types import ModuleType
from typing import Any, NoReturn

from belljar_testgen.lab import Lab
from belljar_testgen.messages import Job, Loaded, brief
from belljar_testgen.names import Names
from belljar_testgen.world import World

LONGEST_IMPORT = 15
_USES_SETS = re.compile(rb"set\b|\bSet\b|\bhash\(|\.keys\(\) *[-&|^]|\{[^:{}]+(,| for )[^:{}]+\}|\bid\(")


class ImportFailure(Exception):
    def __init__(self, message: str, misplaced: bool) -> None:
        super().__init__(message)
        self.misplaced = misplaced


class _Overdue(BaseException):
    pass


def open_lab(job: Job, send: Callable[[object], None]) -> Lab | None:
    """Sends a `Loaded` either way."""
    world = World(job.root, job.world)
    with open(job.source_file, "rb") as file:
        if b"async" in file.read():
            world.skip_async_sleeps()
    try:
        module = _load(job)
    except ImportFailure as failure:
        send(Loaded(str(failure), failure.misplaced))
        return None
    os.chdir(job.root)
    world.move_addresses(vars(module))
    world.watch_numpy(vars(module))
    send(Loaded(unsteady=bool(world.touches) or _may_depend_on_hashes(job.root)))
    return Lab(job.root, job.folder, Names(module, job.recipe), world)


def _load(job: Job) -> ModuleType:
    recipe = job.recipe
    seconds = max(min(LONGEST_IMPORT, (job.deadline - monotonic()) * 0.6), 0.1)
    sys.path.insert(0, job.root)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, _interrupt)
    exit_at_once, os._exit = os._exit, _exit_with_traceback
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.5)
    try:
        lines = [*recipe.imports, *recipe.prelude, *([f"import {recipe.module}"] if recipe.plain else [])]
        exec("\n".join(lines), {"__file__": os.path.join(job.root, "test_module.py")})
        module = sys.modules[recipe.module]
    except BaseException as error:
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise ImportFailure(_explain(job, error, seconds), isinstance(error, ImportError)) from None
    signal.setitimer(signal.ITIMER_REAL, 0)
    os._exit = exit_at_once
    if os.path.realpath(getattr(module, "__file__", None) or "") != os.path.realpath(
        os.path.join(job.root, job.source_file)
    ):
        raise ImportFailure(f"{job.source_file} is hidden by another module named {recipe.module}.", misplaced=True)
    if "logging" in sys.modules:
        # pytest has a handler there too, so that records do not fall through to stderr.
        logging: Any = sys.modules["logging"]
        logging.getLogger().addHandler(logging.NullHandler())
    return module


def _may_depend_on_hashes(root: str) -> bool:
    """Whether any of the project's code that is now loaded appears to use sets."""
    for module in list(sys.modules.values()):
        path = vars(module).get("__file__") if type(module) is ModuleType else None
        if isinstance(path, str) and path.startswith(root + "/") and module.__package__ != __package__:
            with open(path, "rb") as file:
                if _USES_SETS.search(file.read(1 << 20)):
                    return True
    return False


def _interrupt(*_: object) -> None:
    raise _Overdue


def _exit_with_traceback(status: int) -> NoReturn:
    raise SystemExit(status)


def _explain(job: Job, error: BaseException, seconds: float) -> str:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 1))
    own = [
        (os.path.relpath(file, job.root), line)
        for file, line in frames
        if file.startswith(job.root + "/") and os.path.dirname(file) != os.path.dirname(__file__)
    ]
    places = [*[each for each in own if each[0] == job.source_file][-1:], *own[-1:]]
    where = ", then ".join(f"{file}, line {line}" for file, line in dict.fromkeys(places)) or job.source_file
    advice = ' Put what a script does under `if __name__ == "__main__":`.'
    if isinstance(error, _Overdue):
        return f"{where}: the import did not finish within {seconds:.0f} seconds.{advice}"
    if isinstance(error, SystemExit):
        return f"{where}: the module exits as it is imported (SystemExit: {brief(str(error))}).{advice}"
    cause = f"{where}: the import failed with {type(error).__name__}: {brief(str(error), 300)}"
    return cause + ("." + advice if isinstance(error, EOFError) else "")
