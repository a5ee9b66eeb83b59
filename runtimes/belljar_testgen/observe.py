"""Makes a call, and notes all that a test could assert about it."""

from __future__ import annotations

import contextlib
import dataclasses
import dis
import functools
import io
import itertools
import os
import re
import sys
from collections.abc import AsyncIterator, Iterator
from types import CodeType, CoroutineType, SimpleNamespace
from typing import Any, NamedTuple

from belljar_testgen import probes
from belljar_testgen.checks import Checker
from belljar_testgen.guards import Stopped
from belljar_testgen.messages import RESULT, Behaviour, Check, Raised, Script, brief
from belljar_testgen.names import Names
from belljar_testgen.state import ModuleState
from belljar_testgen.values import Case, quote
from belljar_testgen.world import CASE, Touch, World

_MOST_CHECKS = 12
_MOST_YIELDED = 30
_SHOWN_OF_ENDLESS = 6
_LONGEST_OUTPUT = 1500
BAD_SETUP = "cannot be set up"
TOO_DEEP = "recurses too deeply"
NOTHING_TO_ASSERT = "gives nothing that a test could assert on"


class Outcome(NamedTuple):
    fault: str = ""  # Why this can be no test, as the end of a sentence about the function.
    behaviour: Behaviour = Behaviour()
    hits: frozenset[int] = frozenset()
    operands: tuple[tuple[int, tuple[Any, Any]], ...] = ()
    steps: int = 0
    touches: tuple[Touch, ...] = ()
    unset: tuple[str, ...] = ()
    changed_state: tuple[str, ...] = ()
    unordered: Behaviour | None = None
    remark: str = ""  # What went wrong in the setup, or what the code gave in place of a docstring's claim.


class Trial(NamedTuple):
    case: Case
    script: Script
    outcome: Outcome
    weight: float
    oddness: float
    bonus: float = 0  # For a case that a person or a model wrote.


class Observer:
    """Expects `sys.stdout` and `sys.stderr` to be buffers."""

    def __init__(self, root: str, folder: str, names: Names, world: World, state: ModuleState) -> None:
        self._root = root
        self._folder = folder
        self._names = names
        self._world = world
        self._state = state
        self._checker = Checker(names)
        self._form, self._is_cut_short = "{}", False
        self.has_called = False

    def check(self, expected: Behaviour, setup: CodeType, call: CodeType) -> Outcome:
        """Does what the test will do. If that fails, this has a fault or raises."""
        conditions = _conditions(expected.checks)
        self._names.provide(conditions.co_names)
        scope, raised = dict(self._names.namespace), expected.raised
        exec(setup, scope)
        try:
            scope[RESULT] = value = eval(call, scope)
            if expected.form != "{}":
                scope[RESULT] = self._consume(iter(value) if expected.form.startswith("list") else value)
        except (Exception, SystemExit) as error:
            if not raised or not isinstance(error, eval(raised.name, scope)) or raised.match not in str(error):
                raise
            scope["raised"], raised = SimpleNamespace(value=error), None
        scope["captured"] = _captured()
        return Outcome("" if not raised and eval(conditions, scope) else "fails")

    def observe(self, script: Script, thorough: bool, setup: CodeType, call: CodeType) -> Outcome:
        scope = dict(self._names.namespace)
        exec(setup, scope)
        before = self._state_of(script, scope) if script.bindings else []
        self.has_called = True
        probes.hits.clear()
        probes.operands.clear()
        self._form, self._is_cut_short = "{}", False
        value = failure = None
        try:
            value = eval(call, scope)
            if not script.constructs:
                value = self._consume(value)
        except (probes.Exhausted, Stopped, MemoryError):
            raise
        except BaseException as error:
            failure = error
        hits, operands = frozenset(probes.hits), tuple(probes.operands.items())
        captured = _captured()
        if isinstance(failure, RecursionError):
            return Outcome(TOO_DEEP, hits=hits)
        if failure is not None:
            behaviour = Behaviour(self._form, self._raised(failure))
            if isinstance(failure, SystemExit):
                behaviour = behaviour._replace(checks=tuple(self._checker.of("raised.value.code", failure.code)))
            return Outcome("", behaviour, hits, operands)

        effects = [check._replace(weak=False) for check in self._state_of(script, scope) if check not in before]
        effects += self._files(dict(script.files)) if script.scratch else ()
        # What is private is asserted only where nothing else shows that the call did something.
        public = [check for check in effects if not check.subject.startswith(self._names.alias + "._")]
        effects = public if public or value is not None or captured.out else effects
        for stream, text in vars(captured).items():
            effects += self._checker.of(f"captured.{stream}", text) if text else ()
        if self._is_cut_short:
            effects = []  # The test takes fewer items than were taken here.
        if value is None and not effects and script.procedure:
            # That it changed nothing is what there is to assert.
            effects = [each._replace(unchanged=True) for each in before if not each.weak][:3]
        # One field that tells the time must not cost the assertions on all the others.
        if script.constructs or (self._world.touches and dataclasses.is_dataclass(value)):
            own = self._checker.of_state(RESULT, value)
        elif self._world.touches and type(value) is dict and value:
            own = list(self._checker.in_parts(RESULT, value, 1))
        else:
            is_silent = value is None and (effects or script.statement or (script.then and script.procedure))
            own = [] if is_silent else self._checker.of(RESULT, value)
        scope[RESULT] = value
        effects += (self._follow_up(text, scope) for text in script.then)
        checks = (*own[:_MOST_CHECKS], *effects[-_MOST_CHECKS:])
        if all(check.weak for check in checks):
            return Outcome(NOTHING_TO_ASSERT, hits=hits)
        if any(self._names_a_place(check.expected) for check in checks):
            return Outcome("gives a path or an address that differs from one machine to the next", hits=hits)
        unordered = None
        if thorough and isinstance(value, (list, tuple)):
            with contextlib.suppress(TypeError, ValueError):
                unordered = Behaviour(
                    self._form, None, (*self._checker.of(f"sorted({RESULT})", sorted(value)), *effects)
                )
        return Outcome("", Behaviour(self._form, None, checks), hits, operands, unordered=unordered)

    def _consume(self, value: Any) -> Any:
        """Does what a caller must do before a generator, a coroutine or a context manager has done anything."""
        if type(value) in (int, str, bool, list, float, tuple, dict):
            return value
        if isinstance(value, CoroutineType):
            self._form = "asyncio.run({})"
            return __import__("asyncio").run(value)
        if type(value).__name__ == "_GeneratorContextManager":
            self._form = "entered({})"
            with value as entered:
                return entered
        if isinstance(value, AsyncIterator):
            self._form, endless = "asyncio.run(collect({}))", f"asyncio.run(collect({{}}, {_SHOWN_OF_ENDLESS}))"
            items = __import__("asyncio").run(_collect(value))
        elif isinstance(value, Iterator) and not isinstance(value, io.IOBase):
            self._form, endless = "list({})", f"list(itertools.islice({{}}, {_SHOWN_OF_ENDLESS}))"
            items = list(itertools.islice(value, _MOST_YIELDED + 1))
        else:
            return value
        if len(items) <= _MOST_YIELDED:
            return items
        self._form, self._is_cut_short = endless, True
        return items[:_SHOWN_OF_ENDLESS]

    def _follow_up(self, text: str, scope: dict[str, Any]) -> Check:
        answer = eval(text, scope)
        if isinstance(answer, Iterator):
            text, answer = f"list({text})", list(answer)
        (check,) = self._checker.of(text, answer)  # Each assertion makes the call, which may change the object.
        return check._replace(follows=True)

    def _state_of(self, script: Script, scope: dict[str, Any]) -> list[Check]:
        """Of the arguments, the receiver and the module's variables."""
        checks = [check for name, _ in script.bindings for check in self._checker.of_state(name, scope[name])]
        for each in self._state.changed():
            checks += self._checker.of(each.text, vars(each.holder).get(each.name))
        return checks

    def _files(self, given: dict[str, str]) -> Iterator[Check]:
        for name in given:
            if not os.path.lexists(name):
                yield Check(f"not Path({quote(name)}).exists()")
        for folder, folders, files in itertools.islice(os.walk("."), 5):
            folders.sort()
            if folder != "." and not files and not folders:
                yield Check(f"Path({quote(folder[2:])}).is_dir()")
            for name in sorted(os.path.join(folder, each)[2:] for each in files)[:5]:
                try:
                    with open(name, encoding="ascii") as file:
                        content = file.read(_LONGEST_OUTPUT)
                except (UnicodeError, OSError):
                    content = "\0"
                if "\0" in content or len(content) == _LONGEST_OUTPUT:
                    yield Check(f"Path({quote(name)}).is_file()")
                elif content != given.get(name):
                    yield Check(f"Path({quote(name)}).read_text()", f"== {quote(content)}")

    def _raised(self, error: BaseException) -> Raised:
        name = next(filter(None, map(self._names.of_class, type(error).__mro__)))
        line, deliberate = 0, False
        trace = error.__traceback__
        while trace:
            code = trace.tb_frame.f_code
            is_own = code.co_filename.startswith(self._root + "/")
            deliberate = is_own and dis.opname[code.co_code[trace.tb_lasti]] in ("RAISE_VARARGS", "RERAISE")
            line = trace.tb_lineno if is_own else line
            trace = trace.tb_next
        message = _message(error)
        # This is how an operator's `return NotImplemented` reaches its caller.
        is_declined = not line and bool(re.match("unsupported operand|'.+' not supported between", message))
        if is_declined or self._names_a_place(message):
            message = ""
        return Raised(name, message, deliberate or is_declined or isinstance(error, SystemExit), line)

    def _names_a_place(self, text: str) -> bool:
        if " at 0x" in text or self._folder in text:
            return True
        return self._root in text and any(f"{self._root}{end}" in text + '"' for end in "/\"'\\ ")


@functools.lru_cache(maxsize=1024)
def _conditions(checks: tuple[Check, ...]) -> CodeType:
    return compile(" and ".join(f"({each.subject} {each.expected})" for each in checks) or "True", CASE, "eval")


def _captured() -> SimpleNamespace:
    streams: Any = sys.stdout, sys.stderr
    return SimpleNamespace(out=streams[0].getvalue(), err=streams[1].getvalue())


async def _collect(items: AsyncIterator[Any]) -> list[Any]:
    collected = []
    async for item in items:
        collected.append(item)
        if len(collected) > _MOST_YIELDED:
            break
    return collected


def _message(error: BaseException) -> str:
    try:
        return str(error.args[0] if isinstance(error, KeyError) and error.args else error)[:200]
    except Exception:
        return ""


def describe(error: BaseException) -> str:
    return brief(f"{type(error).__name__}: {_message(error)}")
