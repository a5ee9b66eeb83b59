"""Runs one case as its test would, and observes it."""

from __future__ import annotations

import contextlib
import dis
import functools
import io
import itertools
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from types import CodeType, CoroutineType
from typing import Any

from belljar_testgen import probes
from belljar_testgen.checks import Checker
from belljar_testgen.children import Death, in_fork
from belljar_testgen.guards import HANGS, Guards, Stopped
from belljar_testgen.messages import RESULT, Behaviour, Check, Raised, Script, brief
from belljar_testgen.names import Names
from belljar_testgen.outcome import BAD_SETUP, Outcome
from belljar_testgen.state import ModuleState
from belljar_testgen.values import quote
from belljar_testgen.world import World

STEPS = 20_000
SECONDS = 0.3
_LONGEST_SLEEP = 0.5
_MOST_YIELDED = 30
_SHOWN_OF_ENDLESS = 6
_LONGEST_OUTPUT = 1500
# Says what is wrong with a call's result, output or exception, if anything is.
Judge = Callable[[Any, str, "BaseException | None"], str]


class Lab:
    def __init__(self, root: str, folder: str, names: Names, world: World) -> None:
        self.names = names
        self.world = world
        self.checker = Checker(names)
        self.state = ModuleState(names)
        # Whether each call gets a process of its own, which is slow, but survives a crash.
        self.careful = False
        # An estimate of the microseconds spent, which depends on nothing but the calls made.
        self.work = 0
        self._root = root
        self._folder = folder
        self._scratch = os.path.join(folder, "scratch")
        self._guards = Guards(root, self._scratch, os.environ["TMPDIR"])
        self._overhead = 1500 if "pandas" in sys.modules else 150 if "numpy" in sys.modules else 50
        self._home = world.number
        self._form = "{}"

    def run(
        self,
        script: Script,
        steps: int = STEPS,
        seconds: float = SECONDS,
        world: int | None = None,
        thorough: bool = False,
        judge: Judge | None = None,
    ) -> Outcome:
        work = functools.partial(self._run, script, steps, seconds, world, thorough, judge)
        outcome = survive(work, 5 + 4 * seconds) if self.careful else work()
        self.work += self._overhead + outcome.steps + 2000 * self.careful + 400 * script.scratch
        self.work += 300 * ("asyncio" in outcome.behaviour.form) + 60 * len(script.steps)
        if outcome.fault and not outcome.steps:
            self.work += int(seconds * 500_000)
        return outcome

    def _run(
        self, script: Script, steps: int, seconds: float, world: int | None, thorough: bool, judge: Judge | None
    ) -> Outcome:
        setup, call = _compiled(script)
        self.names.provide(setup.co_names + call.co_names)
        self.world.enter(self._home if world is None else world)
        if script.scratch:
            self._enter_scratch(script)
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin = self._guards.stdin if script.stdin is None else io.StringIO(script.stdin)
        sys.stdout, sys.stderr = io.StringIO(), io.StringIO()
        probes.steps_left = steps
        probes.hits.clear()
        try:
            try:
                self._guards.watch(seconds)
                outcome = self._observe(script, setup, call, thorough, judge)
            finally:
                self._guards.rest()
        except (probes.Exhausted, Stopped):
            outcome = Outcome(HANGS)
        except MemoryError:
            outcome = Outcome("uses too much memory")
        except BaseException as error:
            outcome = Outcome(BAD_SETUP, remark=_describe(error))
        sys.stdin, sys.stdout, sys.stderr = streams
        left, probes.steps_left = probes.steps_left, probes.UNLIMITED
        changed = self.state.changed()
        self.state.restore(changed)
        if script.scratch:
            os.chdir(self._root)
        fault = self._guards.fault or (HANGS if left < 0 else outcome.fault)
        if not fault and self.world.slept > _LONGEST_SLEEP:
            fault = "sleeps for too long"
        # No count of steps says what a call cost that ran out of time or memory.
        is_uncounted = left >= 0 and fault in (HANGS, "uses too much memory")
        return outcome._replace(
            fault=fault,
            steps=0 if is_uncounted else max(steps - left, 1),
            touches=tuple(self.world.touches),
            unset=tuple(sorted(self.world.unset)),
            changed_state=tuple(each.text for each in changed),
        )

    def _observe(self, script: Script, setup: CodeType, call: CodeType, thorough: bool, judge: Judge | None) -> Outcome:
        scope = dict(self.names.namespace)
        exec(setup, scope)
        before = [self._state_of(name, scope[name]) for name, _ in script.bindings]
        output: Any = sys.stdout
        errors: Any = sys.stderr
        probes.hits.clear()
        probes.operands.clear()
        self._form = "{}"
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
            return Outcome("recurses without end", hits=hits)
        if failure is not None:
            behaviour = Behaviour(self._form, self._raised(failure))
            if isinstance(failure, SystemExit):
                behaviour = behaviour._replace(checks=tuple(self.checker.of("raised.value.code", failure.code)))
            return Outcome("", behaviour, hits, operands)

        effects = self._effects(script, scope, before, has_result=value is not None or bool(printed))
        for stream, text in (("out", printed), ("err", complained)):
            if text:
                effects += self.checker.of(f"captured.{stream}", text)
        if script.constructs:
            own = self.checker.of_state(RESULT, value)
        else:
            own = [] if value is None and (effects or script.statement) else self.checker.of(RESULT, value)
        checks = (*own, *effects)
        if all(check.weak for check in checks):
            return Outcome(f"gives a {type(value).__name__} that has nothing to assert on", hits=hits)
        if any(self._names_a_place(check.expected) for check in checks):
            return Outcome("gives a path or an address that differs from one machine to the next", hits=hits)
        unordered = None
        if thorough and type(value) in (list, tuple):
            with contextlib.suppress(TypeError, ValueError):
                unordered = Behaviour(self._form, None, (*self.checker.of(f"sorted({RESULT})", sorted(value)), *effects))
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
        self._form = endless
        return items[:_SHOWN_OF_ENDLESS]

    def _state_of(self, name: str, value: Any) -> tuple[list[Check], list[Check]]:
        return self.checker.of_state(name, value), self.checker.of_private_state(name, value)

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
        for variable in self.state.changed():
            checks = self.checker.of(variable.text, vars(variable.holder).get(variable.name))
            (private if has_result or variable.name.startswith("_") else public).extend(checks)
        if script.scratch:
            public += self._files(dict(script.files))
        return public if public or has_result else private

    def _enter_scratch(self, script: Script) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        os.makedirs(self._scratch, exist_ok=True)
        os.chdir(self._scratch)
        for name, content in script.files:
            with open(name, "w", encoding="utf-8", errors="replace") as file:
                file.write(content)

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
        name = next(filter(None, map(self.names.of_class, type(error).__mro__)))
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


def survive(work: Callable[[], Outcome], seconds: float) -> Outcome:
    outcome = in_fork(work, seconds)
    if not isinstance(outcome, Death):
        return outcome
    if outcome.is_hang:
        return Outcome(HANGS)
    if outcome.status < 0:
        return Outcome(f"crashes the interpreter ({signal.strsignal(-outcome.status)})", steps=STEPS)
    return Outcome("exits the process", steps=STEPS)


@functools.lru_cache(maxsize=4096)
def _compiled(script: Script) -> tuple[CodeType, CodeType]:
    setup = "\n".join([*(f"{name} = {text}" for name, text in script.bindings), *script.steps])
    return compile(setup, "<case>", "exec"), compile(script.call, "<case>", "exec" if script.statement else "eval")


async def _collect(items: AsyncIterator[Any]) -> list[Any]:
    collected = []
    async for item in items:
        collected.append(item)
        if len(collected) > _MOST_YIELDED:
            break
    return collected


def _message(error: BaseException) -> str:
    try:
        return str(error)[:200]
    except Exception:
        return ""


def _describe(error: BaseException) -> str:
    return brief(f"{type(error).__name__}: {_message(error)}")
