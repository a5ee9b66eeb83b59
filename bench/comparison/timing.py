"""The two ways to time contenders: one call at a time in turns, and several callers back to back."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field

from harness import percentile

from .callers import Caller
from .programs import Program

CALLERS = 4
FEWEST_FOR_P99 = 100
PAUSE_SECONDS = 0.04


@dataclass(frozen=True)
class Entrant:
    name: str
    caller: Callable[[Program], AbstractContextManager[Caller]]
    calls: int
    warm_up: int
    # Beyond the usual pause: for what it does after its answer, which must not slow the next in turn.
    settle_seconds: float = 0


@dataclass
class Timing:
    milliseconds: list[float] = field(default_factory=list)
    per_second: float | None = None

    @property
    def p50(self) -> float:
        return percentile(self.milliseconds, 50)

    @property
    def p99(self) -> float | None:
        return percentile(self.milliseconds, 99) if len(self.milliseconds) >= FEWEST_FOR_P99 else None


def in_turns(program: Program, entrants: Sequence[Entrant]) -> dict[str, Timing]:
    """All calls are shuffled together, so that a change in the machine's load falls on every entrant."""
    timings = {entrant.name: Timing() for entrant in entrants}
    turns = [entrant for entrant in entrants for _ in range(entrant.calls)]
    random.shuffle(turns)
    with ExitStack() as stack:
        callers = {}
        # The first is Belljar, whose connection must not idle while the others warm up.
        for entrant in reversed(entrants):
            callers[entrant.name] = stack.enter_context(entrant.caller(program))
            callers[entrant.name](entrant.warm_up)
        time.sleep(0.5)
        for entrant in turns:
            timings[entrant.name].milliseconds += callers[entrant.name](1)
            time.sleep(PAUSE_SECONDS + entrant.settle_seconds)
    return timings


def back_to_back(program: Program, entrant: Entrant) -> Timing:
    """The clock starts straight after the warm-up, which has emptied any pool."""
    with ExitStack() as stack, ThreadPoolExecutor(CALLERS) as threads:
        callers = [stack.enter_context(entrant.caller(program)) for _ in range(CALLERS)]

        def share_out(calls: int) -> list[float]:
            share = max(1, calls // CALLERS)
            return [each for times in threads.map(lambda caller: caller(share), callers) for each in times]

        share_out(entrant.warm_up)
        start = time.perf_counter()
        milliseconds = share_out(entrant.calls)
        return Timing(milliseconds, len(milliseconds) / (time.perf_counter() - start))
