"""Contenders that take turns, and their percentiles."""

from __future__ import annotations

import math
import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .serving import POOL

# The first calls of a burst find the pool full, which is what a paused figure measures.
BURST_LEAD_IN = POOL + 2
BURST = 10


@dataclass
class Contender:
    name: str
    run: Callable[[], str]
    expected: str
    back_to_back: bool = False
    tidy: Callable[[], object] = lambda: None
    milliseconds: list[float] = field(default_factory=list)

    def time_one(self) -> float:
        start = time.perf_counter()
        answer = self.run()
        elapsed = time.perf_counter() - start
        if answer != self.expected:
            sys.exit(f"{self.name} answered {answer!r}")
        self.tidy()
        return elapsed * 1000

    def take_turn(self) -> None:
        if self.back_to_back:
            self.milliseconds += [self.time_one() for _ in range(BURST_LEAD_IN + BURST)][BURST_LEAD_IN:]
        else:
            self.milliseconds.append(self.time_one())

    def percentile(self, percent: int) -> float:
        return percentile(self.milliseconds, percent)


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so that it is always a value that was measured."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def compete(contenders: Sequence[Contender], rounds: int, pause_ms: int) -> None:
    """They take turns within each round, so that a change in the machine's load falls on all of them."""
    for _ in range(rounds):
        # Shuffled, so that none always follows the clearing up of the same other.
        for contender in random.sample(contenders, len(contenders)):
            time.sleep(pause_ms / 1000)
            contender.take_turn()
