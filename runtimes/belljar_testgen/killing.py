"""Finds out which cases notice which mutants."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import attrgetter
from random import Random

from belljar_testgen.explore import Explorer, is_accident
from belljar_testgen.messages import Script
from belljar_testgen.mutants import Mutant
from belljar_testgen.observe import Trial

_POOL = 110
_SCREEN = 10
_LONGEST_RUN = 3000
_SECONDS = 0.1


class Killing:
    """`announce` is told which mutant is about to run, or -1, since one may take the process with it."""

    def __init__(self, explorer: Explorer, mutants: dict[int, Mutant], announce: Callable[[int], None]) -> None:
        self._explorer = explorer
        self._mutants = mutants
        self._announce = announce
        self.pool: list[Trial] = []
        self.kills: dict[Script, set[int]] = {}
        self._alive = list(mutants)
        self.grave = {number for number, each in mutants.items() if each.kind}

    def fill_pool(self, chance: Random, least: int) -> None:
        explorer = self._explorer
        written = sorted((each for each in explorer.usable if each.bonus), key=lambda each: -each.bonus)
        chosen = [*written[:40], *explorer.champions.values()]
        others = [each for each in explorer.usable if not is_accident(each)]
        chance.shuffle(others)
        others.sort(key=lambda each: each.outcome.steps > _LONGEST_RUN or each.weight > 40)
        # First one for each path through the code, and for each result.
        for key in map(attrgetter, ("outcome.hits", "outcome.behaviour")):
            chosen += list({key(each): each for each in reversed(others[:600])}.values())[::-1][: _POOL // 3]
        pool = {each.script: each for each in (*chosen, *written[:40][::-1])}
        for each in others[: max(_POOL, 2 * least)]:
            if len(pool) < max(_POOL, 2 * least):
                pool.setdefault(each.script, each)
        self.pool = list(pool.values())
        self.kills = {script: set() for script in pool}

    def run(self, chance: Random, budget: Iterator[None]) -> None:
        """Forgets the mutants that nearly any case kills, and runs the whole pool on the others."""
        quick = [each for each in self.pool if each.outcome.steps <= _LONGEST_RUN] or self.pool[:3]
        quick = list(filter(self._passes, quick))
        screen = chance.sample(quick, min(len(quick), _SCREEN))
        hard: list[int] = []
        easy: list[int] = []
        for number, _ in zip(self._mutants, budget):
            misses = (each for each in screen if not self.is_killed(number, each))
            is_hard = number in self.grave or len(screen) < _SCREEN or (next(misses, None) and next(misses, None))
            (hard if is_hard else easy).append(number)
        # A few easy ones stay, to show up the cases that notice nothing at all.
        self._alive = [each for each in hard + easy[:10] if each in self._alive]
        for trial, _ in zip(quick, budget):
            self.kills[trial.script] = {number for number in self._alive[:] if self.is_killed(number, trial)}

    def hunt(self, budget: Iterator[None], only_grave: bool) -> None:
        """Looks for new cases that kill what the pool does not."""
        wanted = (each for each in self._alive if each in self.grave or not only_grave)
        survivors = [each for each in wanted if not any(each in killed for killed in self.kills.values())]
        # The budget of `run` may have ended before the pool did.
        untried = (each for each in (*self.pool, *self._explorer.usable) if not self.kills.get(each.script))
        for _ in budget:
            if not survivors:
                return
            trial = next(untried, None) or self._explorer.attempt(self._explorer.invent())
            if trial and trial.outcome.steps <= _LONGEST_RUN and not is_accident(trial):
                killed = [number for number in survivors if self.is_killed(number, trial)]
                if killed and self._passes(trial):
                    self.pool += [trial] * (trial.script not in self.kills)
                    self.kills[trial.script] = {each for each in self._alive[:] if self.is_killed(each, trial)}
                    survivors = [each for each in survivors if each not in killed and each in self._alive]

    def is_killed(self, number: int, trial: Trial) -> bool:
        function, code, _ = self._mutants[number]
        original, function.__code__ = function.__code__, code
        self._announce(number)
        outcome = self._explorer.lab.check(
            trial.script, trial.outcome.behaviour, 4 * trial.outcome.steps + 60, _SECONDS
        )
        self._announce(-1)
        function.__code__ = original
        if outcome.fault and not outcome.steps and number in self._alive:
            self._alive.remove(number)  # It is too slow to try again.
        return bool(outcome.fault)

    def _passes(self, trial: Trial) -> bool:
        """One that varies would seem to kill every mutant."""
        return not self._explorer.lab.check(trial.script, trial.outcome.behaviour, trial.outcome.steps + 60).fault
