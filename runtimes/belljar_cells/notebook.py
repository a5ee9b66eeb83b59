"""Answers the requests of one session. It knows nothing of how they arrive, or of snapshots."""

from __future__ import annotations

import builtins
import gc
import re
import sys
from os import _exit, getpid, unlink, write
from os.path import isdir
from traceback import clear_frames
from types import ModuleType

from belljar_runtime import installs

from belljar_cells import awaiting, bindings, errors, imports, listings, refusals, showing, sizes, streams, texts
from belljar_cells.compiler import Compiler
from belljar_cells.ending import Ending
from belljar_cells.shell import BARE_COMMAND, Shell
from belljar_cells.sources import Sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, NoReturn

    Reply = dict[str, Any]

# With the bounds in errors, listings and showing, a reply stays under 900,000 bytes however JSON escapes its text.
MAX_RESTRICTED_RESULT = 2000
MAX_WARNINGS = 10
RESERVE_BYTES = 2 << 20
CO_COROUTINE = 0x80
UNDERSCORE = re.compile(r"\b_\b")


def after_rollback() -> None:
    """In a snapshot that has just been resumed."""
    awaiting.loop.revive()


class Notebook:
    def __init__(self) -> None:
        self._former_main = sys.modules.get("__main__")
        self._main = sys.modules["__main__"] = ModuleType("__main__")
        self._namespace: dict[str, Any] = vars(self._main)
        self._compiler = Compiler()
        self._sources = Sources()
        self._streams = streams.Streams()
        self._written = streams.WrittenFiles()
        self._oversized = sizes.Oversized()
        self._screen = showing.Screen()
        self._shell = Shell(self._main, self._screen)
        self._last_result: object = None
        self._ending = Ending()
        self._restricted = True
        self._pid = getpid()
        # Never touched, so it costs only address space. It is given up to answer after a MemoryError.
        self._reserve = b""
        vars(builtins).update(exit=streams.Exit(), quit=streams.Exit(), display=self._screen.display)
        imports.begin()
        self._reset()

    def answer(self, request: dict[str, Any]) -> Reply:
        """Never raises. In a process that the cell has forked it never returns."""
        self._pid = getpid()
        reply: Reply = {
            "result": None,
            "variables": [],
            "rebound": False,
            "error": None,
            "html": None,
            "text": "",
            "warnings": [],
        }
        try:
            self._restricted = refusals.state.restricted = self._restricted and bool(request["restricted"])
            refusals.take()
            self._screen.clear(self._restricted)
            self._streams.repair()
            self._act(request, reply)
        except BaseException as error:
            self._reserve = b""
            reply["result"], reply["error"] = None, errors.describe(error, self._restricted)
        # Twice at most: a signal handler of the cell's may raise at any moment.
        for _ in range(2):
            try:
                self._finish(reply)
                break
            except BaseException as error:
                self._reserve = b""
                reply["error"] = reply["error"] or errors.describe(error, self._restricted)
        if request.get("last") and not self._restricted and getpid() == self._pid:
            self._end(reply)
        if getpid() != self._pid:
            _exit(0)
        return reply

    def _act(self, request: dict[str, Any], reply: Reply) -> None:
        action = request["action"]
        if action == "run":
            self._run(request["code"], reply)
        elif action == "vars":
            reply["text"] = listings.of_variables(self._namespace)
        elif action == "modules":
            reply["text"] = listings.of_modules(self._restricted)
        elif action == "clear":
            reply["rebound"] = bool(bindings.variables(self._namespace))
            reply["text"] = "Cleared all names. Modules stay loaded: importlib.reload reads one anew."
            self._reset()
            gc.collect()
        elif action != "names":
            raise ValueError(f"There is no action {action!r}")

    def _finish(self, reply: Reply) -> None:
        for name in self._streams.settle():
            self._screen.warn(f"sys.{name} was put back: a replacement lasts only to the end of its call.")
        if not self._restricted:
            self._written.flush()
        variables = bindings.variables(self._namespace)
        reply["variables"] = listings.first_names(variables)
        if len(reply["variables"]) < len(variables):
            self._screen.warn(f"Only {len(reply['variables']):,} of the {len(variables):,} variables are listed.")
        reply["html"] = self._screen.html or None
        reply["warnings"] = self._screen.warnings[-MAX_WARNINGS:]

    def _end(self, reply: Reply) -> None:
        self._last_result = None
        try:
            reply["warnings"] += self._ending.release(self._namespace)
            self._streams.settle()
            self._written.flush()
            self._ending.unload()
        except BaseException as error:
            reply["error"] = reply["error"] or errors.describe(error, False)

    def _reset(self) -> None:
        self._namespace.clear()
        self._last_result = None
        self._oversized.forget()
        self._namespace.update(vars(ModuleType("__main__")), __builtins__=builtins)
        self._compiler = Compiler()

    def _run(self, text: str, reply: Reply) -> None:
        self._namespace.setdefault("__builtins__", builtins)
        # Else a warning would be shown once for each line number, whatever the cell.
        self._namespace.pop("__warningregistry__", None)
        if not self._restricted:
            self._oversized.forget()
            imports.follow_the_project(text, self._namespace)
            if "import" in text and (stale := installs.superseded()):
                self._screen.warn(
                    f"The session had loaded {', '.join(stale)} before another version was installed, and keeps the old"
                    " one. Send %close, and the next call has the new one."
                )
            self._release_last_result(text)
        watch = bindings.Watch(self._namespace)
        entries = imports.project_entries() if self._restricted else []
        try:
            reply["result"] = self._evaluate(text, watch)
        except BaseException as error:
            if isinstance(error, MemoryError):
                self._reserve = b""
                clear_frames(error.__traceback__)
            if getpid() != self._pid:
                self._end_child(error)
            if not _is_clean_exit(error):
                self._fail(refusals.take() or error, reply)
        if getpid() != self._pid:
            self._end_child(SystemExit())
        watch.take_last_value()
        if refusal := refusals.take():
            self._fail(refusal, reply)
        late: list[BaseException | None]
        if self._restricted:
            late = [_drop_new_files(entries), self._oversized.check(self._namespace)]
        else:
            late = self._end_cell()
        for failure in late:
            if failure is not None and reply["error"]:
                self._screen.warn(errors.message_of(failure))
            elif failure is not None:
                self._fail(failure, reply)
        reply["rebound"] = watch.saw_a_binding(bindings.variables(self._namespace))

    def _release_last_result(self, text: str) -> None:
        """Only the next cell can use a _ that may be large, since it would keep `del` from freeing the value."""
        kind = type(self._last_result)
        small = kind in (int, float, bool, str) and sys.getsizeof(self._last_result) < showing.MAX_TEXT
        if self._last_result is not None and not small and not UNDERSCORE.search(text):
            if self._namespace.get("_") is self._last_result:
                del self._namespace["_"]
            self._last_result = None

    def _end_cell(self) -> list[BaseException | None]:
        failures = [self._shell.after()]
        try:
            self._screen.show_open_figures()
        except Exception as error:
            failures.append(error)
        return [each for each in failures if each is not None and not _is_clean_exit(each)]

    def _compile(self, text: str) -> tuple[CodeType, str | None]:
        source = self._sources.add(text)
        error = None
        if self._restricted or not BARE_COMMAND.fullmatch(text):
            try:
                return self._compiler.compile(text, source, self._namespace, self._restricted)
            except SyntaxError as raised:
                if self._restricted:
                    raise
                error = raised
        python = self._shell.translate(text, error)
        source.read(python)
        return self._compiler.compile(python, source, self._namespace, False)

    def _evaluate(self, text: str, watch: bindings.Watch) -> str | None:
        if not self._restricted:
            self._shell.before(text)
        code, assigned = self._compile(text)
        self._keep_a_reserve()
        if code.co_flags & CO_COROUTINE:
            awaiting.loop.run(eval(code, self._namespace))
        else:
            exec(code, self._namespace)
        refusals.checkpoint()
        value = watch.take_last_value()
        if assigned and showing.is_scalar(self._namespace.get(assigned)):
            value = self._namespace[assigned]
        if value is None or getpid() != self._pid:
            return None
        limit = MAX_RESTRICTED_RESULT if self._restricted else showing.MAX_TEXT
        result = showing.text_of(value, limit)
        if len(result) > limit:
            self._screen.warn(f"The result was cut at {limit:,} characters.")
        if not assigned:
            self._screen.show(value, result)
            # Unless the code has a use of its own for the name.
            if not self._restricted and self._namespace.get("_", self._last_result) is self._last_result:
                self._namespace["_"] = self._last_result = value
        return texts.cut(result, limit)

    def _keep_a_reserve(self) -> None:
        try:
            self._reserve = self._reserve or bytes(RESERVE_BYTES)
        except MemoryError:
            pass

    def _fail(self, error: BaseException, reply: Reply) -> None:
        self._sources.publish()
        reply["result"], reply["error"] = None, errors.describe(error, self._restricted)

    def _end_child(self, error: BaseException) -> NoReturn:
        """Ends a fork that has run off the end of the cell, as the end of a script would."""
        status = 1
        try:
            self._streams.settle()
            if not isinstance(error, SystemExit):
                write(2, errors.describe(error, False)["traceback"].encode())
            elif error.code is None or isinstance(error.code, int):
                status = (error.code or 0) & 0xFF
            else:
                write(2, f"{errors.message_of(error)}\n".encode())
        finally:
            _exit(status)


def _drop_new_files(before: list[str]) -> refusals.Refusal | None:
    """A library can write where the cell cannot. No project would get the file, so the cell must not pass."""
    new = sorted(set(imports.project_entries()).difference(before))
    if not new:
        return None
    from shutil import rmtree

    for name in new:
        (rmtree if isdir(name) else unlink)(name)
    return refusals.Blocked(f"{texts.cut(', '.join(new), 200)} was not saved: restricted mode cannot write files")


def _is_clean_exit(error: BaseException) -> bool:
    return isinstance(error, SystemExit) and (error.code is None or (isinstance(error.code, int) and error.code == 0))
