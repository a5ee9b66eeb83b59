"""Picks the cases that cover most, kill most and differ most from each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from belljar_testgen import titles
from belljar_testgen.explore import is_accident, kind_of
from belljar_testgen.killing import Killing
from belljar_testgen.messages import Script
from belljar_testgen.observe import Trial

# What a goal is worth to the first case that meets it, and how much of that is left for each next one.
_BRANCH, _KILL, _CONDITION, _KIND, _TRAIT = (2000, 0.001), (6, 0.45), (2, 0.3), (4, 0.3), (1.5, 0.3)
# A bug that no test would notice counts for more than any number that several would.
_FIRST_KILL, _FIRST_GRAVE_KILL = 25, 300
_MOST_NEEDED = 16
_ONCE = ("SystemExit", "NotImplementedError")
_PER_WEIGHT, _PER_ODDNESS, _PER_CALL = 0.08, 2.5, 1.5


class Pick(NamedTuple):
    """A case, and the goals and mutants for whose sake it was picked."""

    trial: Trial
    goals: frozenset[int]
    kills: frozenset[int]
    needed: bool


def choose(killing: Killing, branches: set[int], count: int, vet: Callable[[Trial], Trial | None]) -> list[Pick]:
    """Best first, and more than `count` if they are needed. `vet` may refuse a case, or trim its assertions."""
    pool, kills = [] if all(map(is_accident, killing.pool)) else killing.pool, killing.kills
    killers = Counter(number for killed in kills.values() for number in killed)
    merits: dict[Script, dict[object, tuple[float, float]]] = {}
    for trial in pool:
        own: dict[object, tuple[float, float]] = {("kind", kind_of(trial.outcome)): _KIND}
        own.update({goal: _BRANCH if goal in branches else _CONDITION for goal in trial.outcome.hits})
        for number in kills[trial.script]:
            own["kill", number] = (_KILL[0] * (1.2 - killers[number] / len(pool)), _KILL[1])
        if not trial.outcome.behaviour.raised:
            traits = [(at, trait) for at, value in enumerate(trial.case) for trait in titles.traits(value)]
            own.update({each: (_TRAIT[0] * min(2 / len(traits), 1), _TRAIT[1]) for each in traits})
        merits[trial.script] = own

    picks: list[Pick] = []
    met: Counter[object] = Counter()
    waiting = list(pool)

    def grave_kills(trial: Trial) -> int:
        return sum(not met["kill", number] for number in kills[trial.script] & killing.grave)

    def gain(trial: Trial) -> float:
        total = sum(worth * left ** met[each] for each, (worth, left) in merits[trial.script].items())
        first_kills = sum(not met["kill", number] for number in kills[trial.script])
        total += _FIRST_KILL * first_kills + _FIRST_GRAVE_KILL * grave_kills(trial) + trial.bonus - _clumsiness(trial)
        if is_accident(trial):
            # Of all that a function raises by accident, a person would think to test this.
            is_classic = kind_of(trial.outcome).startswith("ZeroDivisionError")
            return total * 0.2 + (20 if is_classic else -2) - 1000 * met["kind", kind_of(trial.outcome)]
        repeats = met[trial.outcome.behaviour]
        is_new = first_kills or not all(met[goal] for goal in branches & trial.outcome.hits)
        if trial.outcome.behaviour.raised and repeats and not is_new:
            return min(total, 0) - 3 * repeats
        return total - min(repeats, 3) * 0.7

    while waiting and len(picks) < max(count, _MOST_NEEDED):
        best = waiting.pop(max(range(len(waiting)), key=lambda index: gain(waiting[index])))
        needed = bool(grave_kills(best)) or not all(met[goal] for goal in branches & best.outcome.hits)
        if len(picks) >= count and not needed:
            break
        raised = best.outcome.behaviour.raised
        is_repeat = met["kind", kind_of(best.outcome)] > 0
        vetted = None if is_repeat and raised and (raised.name in _ONCE or not raised.deliberate) else vet(best)
        if vetted:
            goals = frozenset(goal for goal in best.outcome.hits if not met[goal])
            is_long = best.script.steps or best.script.then
            killed = frozenset(number for number in kills[best.script] if met["kill", number] < (1 if is_long else 2))
            picks.append(Pick(vetted, goals, killed, needed))
            met.update([*merits[best.script], best.outcome.behaviour])
    return picks


def _clumsiness(trial: Trial) -> float:
    clutter = _PER_ODDNESS * trial.oddness + _PER_CALL * len(trial.script.steps + trial.script.then)
    return clutter + _PER_WEIGHT * trial.weight + min(0.01 * max(trial.weight - 25, 0) ** 2, 100)
