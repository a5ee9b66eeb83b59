"""Stands in for the clock, chance and the machine, to tell when the user's code asks them and to vary their answers.

Each numbered world gives the same answers every time, so a search repeats even over code that does not.
"""

from __future__ import annotations

import ctypes
import datetime
import gc
import importlib
import itertools
import os
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

CLOCK, CHANCE, MACHINE = "the clock", "random numbers", "the process or the machine"
THREADS = "the order in which threads run"
# In seconds. A test that sleeps longer is not worth keeping.
LONGEST_SLEEP = 0.5
_DAY = 86400
_FIRST_INSTANT = 1_780_000_000
# The file name of a case's own code, which asks where a dataclass has `default_factory=date.today`.
CASE = "<case>"
_MOST_CALLERS = 8
_LONGEST_PAUSE = 0.003
# These ask for their own ends: no result depends on the time of a log record.
_BYSTANDERS = {
    *("logging", "asyncio", "threading", "tempfile", "concurrent", "queue", "selectors", "subprocess"),
    *("multiprocessing", "importlib", "_frozen_importlib", "_frozen_importlib_external", "belljar_testgen"),
}
_GO_BETWEENS = {"os", "collections", "_collections_abc", "posixpath", "pathlib", "getpass", "platform"}


class Touch(NamedTuple):
    source: str
    places: tuple[tuple[str, int], ...]  # The file and line that asked, then those of its callers in the project.


class World:
    def __init__(self, root: str, number: int) -> None:
        self._root = os.path.join(root, "")
        self._chance = random.Random()
        self._seed = random.seed
        self.touches: list[Touch] = []
        self.unset: set[str] = set()
        self.enter(number)
        self._replace_clocks()
        self._replace_chance()
        self._replace_machine()
        self._stagger_threads()

    def enter(self, number: int) -> None:
        """Before each call."""
        self.number = number
        self.touches.clear()
        self.unset.clear()
        self.slept = 0.0
        self._seeded = self._seeded_by_user = False
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(number)
        self._numpy_seeded_by_user = False

    def move_addresses(self, namespace: dict[str, Any]) -> None:
        """Small numbers and the like lie at one address in every process of one Python, but not in the next one's."""
        namespace.setdefault("id", lambda value: id(value) + 16 * self.number)

    def watch_numpy(self, namespace: dict[str, Any]) -> None:
        """Notes each use of numpy's shared generator, which pandas draws on too. It is for a module that has loaded."""
        if "numpy" not in sys.modules:
            return
        shared = importlib.import_module("numpy.random")

        def watched(real: Callable[..., Any]) -> Callable[..., Any]:
            def stand_in(*arguments: Any, **keywords: Any) -> Any:
                if real.__name__ == "seed":
                    self._numpy_seeded_by_user = any(each is not None for each in (*arguments, *keywords.values()))
                elif not self._numpy_seeded_by_user:
                    self._touch(CHANCE)
                return real(*arguments, **keywords)

            return stand_in

        reals = {id(each) for name, each in vars(shared.mtrand).items() if name.islower() and callable(each)}
        for holder in (vars(shared), namespace):
            holder.update({name: watched(each) for name, each in holder.items() if id(each) in reals})

    def skip_async_sleeps(self) -> None:
        asyncio: Any = __import__("asyncio")
        sleep = asyncio.sleep

        async def skip(delay: float, result: Any = None) -> Any:
            self.slept += max(delay, 0)
            # Not zero, for tasks must still wake in the same order.
            return await sleep(delay / 100 if self.slept <= LONGEST_SLEEP else 0, result)

        asyncio.sleep = skip

    def _asker(self, directly: bool = False) -> FrameType | None:
        """The project's frame on whose behalf a stand-in was called."""
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_globals is globals():
            frame = frame.f_back
        while frame and not frame.f_code.co_filename.startswith((self._root, CASE)):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if package in _BYSTANDERS or (directly and package not in _GO_BETWEENS):
                return None
            frame = frame.f_back
        return None if frame and frame.f_globals.get("__package__") == __package__ else frame

    def _touch(self, source: str, directly: bool = False) -> bool:
        frame = self._asker(directly)
        if frame and len(self.touches) < 1000:
            stack = itertools.islice(traceback.walk_stack(frame), _MOST_CALLERS)
            places = ((each.f_code.co_filename, line) for each, line in stack)
            self.touches.append(Touch(source, tuple(each for each in places if each[0].startswith(self._root))))
        return frame is not None

    def _now(self) -> float:
        """Worlds differ in year, month, weekday, hour and second, and in how fast their time passes."""
        years = 25 * 365 * _DAY * (self.number % 4 == 3)
        passed = len(self.touches) * (0.0001 + self.number % 3 * 1.37 * self.number) + self.slept
        return _FIRST_INSTANT + years + self.number * (37 * _DAY + 18431.37) + passed

    def _replace(self, owner: Any, name: str, source: str, answer: Callable[..., Any], directly: bool = False) -> None:
        real = getattr(owner, name)

        def stand_in(*arguments: Any, **keywords: Any) -> Any:
            if self._touch(source, directly):
                return answer(real, *arguments, **keywords)
            return real(*arguments, **keywords)

        setattr(owner, name, stand_in)

    def _replace_clocks(self) -> None:
        for name in ("time", "monotonic", "perf_counter", "process_time"):
            self._replace(time, name, CLOCK, lambda _: self._now())
            self._replace(time, name + "_ns", CLOCK, lambda _: int(self._now() * 1e9))
        localtime, sleep = time.localtime, time.sleep

        def defaulting_to_now(real: Callable[..., Any], position: int, now: Callable[[], Any]) -> Callable[..., Any]:
            def stand_in(*given: Any) -> Any:
                return real(*given, now()) if len(given) == position and self._touch(CLOCK) else real(*given)

            return stand_in

        for name in ("localtime", "gmtime", "ctime"):
            setattr(time, name, defaulting_to_now(getattr(time, name), 0, self._now))
        for name, position in (("asctime", 0), ("strftime", 1)):
            setattr(time, name, defaulting_to_now(getattr(time, name), position, lambda: localtime(self._now())))

        def skip(seconds: float) -> None:
            if self._asker() and seconds >= 0:
                self.slept += seconds
            else:
                sleep(seconds)

        vars(time)["sleep"] = skip

        def now(kind: Any, tz: Any = None) -> Any:
            return kind.fromtimestamp(time.time(), tz)

        # The classes themselves are changed, since a subclass would fail isinstance and the C code of pandas.
        for kind, name, method in (
            (datetime.date, "today", lambda kind: kind.fromtimestamp(time.time())),
            (datetime.datetime, "now", now),
            (datetime.datetime, "utcnow", lambda kind: now(kind, datetime.timezone.utc).replace(tzinfo=None)),
        ):
            gc.get_referents(vars(kind))[0][name] = classmethod(method)
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))

    def _replace_chance(self) -> None:
        def start() -> None:
            if not self._seeded:
                self._seeded = True
                self._chance.seed(self.number)
                if not self._seeded_by_user:
                    self._seed(self.number)

        def drawing(real: Callable[..., Any]) -> Callable[..., Any]:
            def stand_in(*arguments: Any, **keywords: Any) -> Any:
                if not self._seeded_by_user and self._touch(CHANCE):
                    start()
                return real(*arguments, **keywords)

            return stand_in

        def random_bytes(_: object, count: int) -> bytes:
            start()
            return self._chance.randbytes(count)

        def seed(a: Any = None, version: int = 2) -> None:
            self._seeded_by_user = a is not None
            self._seed(self.number if a is None else a, version)

        seed_one = random.Random.seed

        def seed_own(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed_one(generator, self.number if a is None and self._touch(CHANCE) else a, version)

        for name in random.__all__:
            if name.islower() and name not in ("seed", "getstate", "setstate"):
                setattr(random, name, drawing(getattr(random, name)))
        random.seed = seed
        random.Random.seed = seed_own  # type: ignore[assignment,method-assign]
        self._replace(os, "urandom", CHANCE, random_bytes)
        self._replace(random, "_urandom", CHANCE, random_bytes)

    def _stagger_threads(self) -> None:
        """Threads that race come out in the order of their starts nearly always, unless each begins with a pause."""
        start = threading.Thread.start
        threading.Thread.start = lambda thread: (self._touch(THREADS), start(thread))[1]  # type: ignore[method-assign,assignment]
        turns = itertools.count()

        def pause(*_: object) -> None:
            sys.setprofile(None)
            if self.number:
                threading.Event().wait(random.Random(next(turns)).random() * _LONGEST_PAUSE)

        threading.setprofile(pause)

    def _replace_machine(self) -> None:
        def varied(real: Callable[..., Any], *arguments: Any) -> Any:
            value = real(*arguments)
            if isinstance(value, int):
                return value + self.number
            if isinstance(value, str):
                return value + "x" * (self.number % 3)
            return type(value)([each + "x" * (self.number % 3) for each in value])

        for name in ("getpid", "getppid", "getuid", "geteuid", "getgid", "cpu_count", "uname"):
            self._replace(os, name, MACHINE, varied, directly=True)
        getcwd, get = os.getcwd, type(os.environ).__getitem__

        def working_directory() -> str:
            # Not for abspath and its like, which must go on working.
            is_asked = sys._getframe(1).f_code.co_filename.startswith(self._root) and self._touch(MACHINE)
            return getcwd() + "/." * (self.number % 2 if is_asked else 0)

        def variable(environment: Any, name: str) -> Any:
            try:
                value = get(environment, name)
            except KeyError:
                if isinstance(name, str) and self._asker(directly=True):
                    self.unset.add(name)
                raise
            is_asked = isinstance(value, str) and self._touch(MACHINE, directly=True)
            return value + "x" * (self.number % 3) if is_asked else value

        os.getcwd = working_directory
        type(os.environ).__getitem__ = variable  # type: ignore[method-assign]
