"""Runs one case as its test would, within limits, and cleans up after it."""

from __future__ import annotations

import functools
import io
import os
import shutil
import signal
import sys
from collections.abc import Callable
from types import CodeType

from belljar_testgen import probes
from belljar_testgen.children import Death, in_fork
from belljar_testgen.guards import HANGS, WANTS_FOLDER, Guards, Stopped
from belljar_testgen.messages import Behaviour, Script
from belljar_testgen.names import Names
from belljar_testgen.observe import BAD_SETUP, Observer, Outcome, describe
from belljar_testgen.state import ModuleState
from belljar_testgen.world import CASE, LONGEST_SLEEP, World

STEPS = 20_000
SECONDS = 0.3
# What is done with a case's compiled setup and call.
Act = Callable[[CodeType, CodeType], Outcome]


class Lab:
    def __init__(self, root: str, folder: str, names: Names, world: World) -> None:
        self.names = names
        self.world = world
        self.state = ModuleState(names)
        # Whether each call gets a process of its own, which is slow, but survives a crash.
        self.careful = False
        # An estimate of the microseconds spent, which depends on nothing but the calls made.
        self.work = 0
        self._root = root
        self._observer = Observer(root, folder, names, world, self.state)
        self._scratch = os.path.join(folder, "scratch")
        self.guards = Guards(root, self._scratch, os.environ["TMPDIR"])
        self._home = world.number

    def run(
        self,
        script: Script,
        steps: int = STEPS,
        seconds: float = SECONDS,
        world: int | None = None,
        thorough: bool = False,
        act: Act | None = None,
    ) -> Outcome:
        act = act or functools.partial(self._observer.observe, script, thorough)
        work = functools.partial(self._run, script, steps, seconds, world, act)
        outcome = _survive(work, 5 + 4 * seconds) if self.careful else work()
        self.work += _overhead(script, outcome) + outcome.steps + 2000 * self.careful + 400 * script.scratch
        self.work += (
            1000 * bool(self.world.slept) + 300 * ("asyncio" in outcome.behaviour.form) + 60 * len(script.steps)
        )
        if outcome.fault and not outcome.steps:
            self.work += 50_000 if seconds < SECONDS else 250_000
        return outcome

    def check(self, script: Script, expected: Behaviour, steps: int, seconds: float = SECONDS) -> Outcome:
        """The outcome has a fault if the test would fail."""
        return self.run(script, steps, seconds, act=functools.partial(self._observer.check, expected))

    def _run(self, script: Script, steps: int, seconds: float, world: int | None, act: Act) -> Outcome:
        setup, call = _compiled(script)
        self.world.enter(self._home if world is None else world)
        if script.scratch:
            self._enter_scratch(script)
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin = self.guards.stdin if script.stdin is None else io.StringIO(script.stdin)
        sys.stdout, sys.stderr = io.StringIO(), io.StringIO()
        probes.steps_left = steps
        self._observer.has_called = False
        try:
            try:
                self.guards.watch(seconds)
                self.names.provide(setup.co_names + call.co_names)
                outcome = act(setup, call)
            finally:
                self.guards.rest()
        except (probes.Exhausted, Stopped):
            outcome = Outcome(HANGS)
        except MemoryError:
            outcome = Outcome("uses too much memory")
        except BaseException as error:
            outcome = Outcome(BAD_SETUP, remark=describe(error))
        sys.stdin, sys.stdout, sys.stderr = streams
        left, probes.steps_left = probes.steps_left, probes.UNLIMITED
        changed = self.state.changed()
        self.state.restore(changed)
        if script.scratch:
            os.chdir(self._root)
        fault = self.guards.fault or (HANGS if left < 0 else outcome.fault)
        if not fault and self.world.slept > LONGEST_SLEEP:
            fault = "hangs, or sleeps for too long"
        # No count of steps says what a call cost that ran out of time or memory.
        is_uncounted = left >= 0 and fault in (HANGS, "uses too much memory")
        if fault not in ("", BAD_SETUP, WANTS_FOLDER) and not self._observer.has_called:
            fault, outcome = BAD_SETUP, Outcome(remark=f"its setup {fault}")
        return outcome._replace(
            fault=fault,
            steps=0 if is_uncounted else max(steps - left, 1),
            touches=tuple(self.world.touches),
            unset=tuple(sorted(self.world.unset)),
            changed_state=tuple(each.text for each in changed),
        )

    def _enter_scratch(self, script: Script) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        os.makedirs(self._scratch, exist_ok=True)
        os.chdir(self._scratch)
        for name, content in script.files:
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            with open(name, "w", encoding="utf-8", errors="replace") as file:
                file.write(content)


def _overhead(script: Script, outcome: Outcome) -> int:
    texts = [*(text for _, text in script.bindings), *(check.subject for check in outcome.behaviour.checks)]
    if any("pd." in text or ".to_dict(" in text for text in texts):
        return 1500
    return 150 if "numpy" in sys.modules else 50


def _survive(work: Callable[[], Outcome], seconds: float) -> Outcome:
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
    lines = [*(f"{name} = {text}" for name, text in script.bindings), *script.steps]
    # The later calls are never reached here. They only show which helpers to import.
    setup = "\n".join([*lines, *(f"not __builtins__ and ({text})" for text in script.then)])
    return compile(setup, CASE, "exec"), compile(script.call, CASE, "exec" if script.statement else "eval")
