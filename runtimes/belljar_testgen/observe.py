"""Makes a call, and notes all that a test could assert about it."""

from __future__ import annotations

import contextlib
import dataclasses
import dis
import io
import itertools
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from types import CodeType, CoroutineType
from typing import Any

from belljar_testgen import probes
from belljar_testgen.checks import Checker
from belljar_testgen.guards import Stopped
from belljar_testgen.messages import RESULT, Behaviour, Check, Raised, Script, brief
from belljar_testgen.names import Names
from belljar_testgen.outcome import TOO_DEEP, Outcome
from belljar_testgen.state import ModuleState
from belljar_testgen.values import quote
from belljar_testgen.world import World

_MOST_CHECKS = 12
_MOST_YIELDED = 30
_SHOWN_OF_ENDLESS = 6
_LONGEST_OUTPUT = 1500
# Says what is wrong with a call's result, output or exception, if anything is.
Judge = Callable[[Any, str, "BaseException | None"], str]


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
        self._state_before: list[Check] = []
        self.has_called = False

    def observe(self, script: Script, setup: CodeType, call: CodeType, thorough: bool, judge: Judge | None) -> Outcome:
        scope = dict(self._names.namespace)
        exec(setup, scope)
        before = [self._state_of(name, scope[name]) for name, _ in script.bindings]
        self._state_before = self._module_state() if script.bindings else []
        output: Any = sys.stdout
        errors: Any = sys.stderr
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
        printed, complained = output.getvalue(), errors.getvalue()
        if judge:
            return Outcome(remark=judge(value, printed, failure))
        if isinstance(failure, RecursionError):
            return Outcome(TOO_DEEP, hits=hits)
        if failure is not None:
            behaviour = Behaviour(self._form, self._raised(failure))
            if isinstance(failure, SystemExit):
                behaviour = behaviour._replace(checks=tuple(self._checker.of("raised.value.code", failure.code)))
            return Outcome("", behaviour, hits, operands)

        effects = self._effects(script, scope, before, has_result=value is not None or bool(printed))
        for stream, text in (("out", printed), ("err", complained)):
            if text:
                effects += self._checker.of(f"captured.{stream}", text)
        if self._is_cut_short:
            effects = []  # The test takes fewer items than were taken here.
        if value is None and not effects and script.procedure:
            # That it changed nothing is what there is to assert.
            effects = [each._replace(unchanged=True) for public, _ in before[:1] for each in public if not each.weak][
                :3
            ]
        # One field that tells the time must not cost the assertions on all the others.
        if script.constructs or (self._world.touches and dataclasses.is_dataclass(value)):
            own = self._checker.of_state(RESULT, value)
        elif self._world.touches and type(value) is dict and value:
            own = list(self._checker.in_parts(RESULT, value, 1))
        else:
            own = [] if value is None and (effects or script.statement) else self._checker.of(RESULT, value)
        checks = (*own[:_MOST_CHECKS], *effects[-_MOST_CHECKS:])
        if all(check.weak for check in checks):
            return Outcome(f"gives a {type(value).__name__} that has nothing to assert on", hits=hits)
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

    def _module_state(self) -> list[Check]:
        changed = self._state.changed()
        return [check for each in changed for check in self._checker.of(each.text, vars(each.holder).get(each.name))]

    def _state_of(self, name: str, value: Any) -> tuple[list[Check], list[Check]]:
        return self._checker.of_state(name, value), self._checker.of_private_state(name, value)

    def _effects(
        self, script: Script, scope: dict[str, Any], before: list[tuple[list[Check], list[Check]]], has_result: bool
    ) -> list[Check]:
        """What is private is asserted only where nothing else shows that the call did something."""
        public: list[Check] = []
        private: list[Check] = []
        for (name, _), (was_public, was_private) in zip(script.bindings, before):
            now_public, now_private = self._state_of(name, scope[name])
            public += [check._replace(weak=False) for check in now_public if check not in was_public]
            private += [check for check in now_private if check not in was_private]
        for check in self._module_state():
            if check not in self._state_before:
                (private if has_result or "._" in check.subject else public).append(check)
        if script.scratch:
            public += self._files(dict(script.files))
        return public if public or has_result else private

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
        if self._names_a_place(message):
            message = ""
        return Raised(name, message, deliberate or isinstance(error, SystemExit), line)

    def _names_a_place(self, text: str) -> bool:
        if " at 0x" in text or self._folder in text:
            return True
        return self._root in text and any(f"{self._root}{end}" in text + '"' for end in "/\"'\\ ")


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
