"""Keeps of a case only what comes out the same whatever the clock, chance and the machine say."""

from __future__ import annotations

import ast
import functools

from belljar_testgen.lab import Lab
from belljar_testgen.messages import Behaviour
from belljar_testgen.observe import Trial
from belljar_testgen.source import FUNCTIONS
from belljar_testgen.world import CHANCE, THREADS, Touch

_WORLDS = 40
_SURVEYED = 30
CHANGING = "is not deterministic: it gives different results when it is called again"


class Steadiness:
    def __init__(self, lab: Lab, pool: list[Trial], uses_chance: bool) -> None:
        """`uses_chance` is for generators that the lab cannot watch, such as one of numpy's own."""
        self._lab = lab
        self._uses_chance = uses_chance
        self.doubts: dict[str, Trial] = {}
        drawing = [each for each in pool if _is_left_to_chance(each)][:_SURVEYED]
        self._varies = any(self._again(each, world) != each.outcome.behaviour for world in (1, 2) for each in drawing)

    def vet(self, trial: Trial) -> Trial | None:
        touches = trial.outcome.touches
        sources = sorted({touch.source for touch in touches}) or [CHANCE] * self._uses_chance
        doubt = f"is not deterministic: it depends on {' and '.join(sources)}" if sources else CHANGING
        behaviour: Behaviour | None = trial.outcome.behaviour
        # No number of repeats would show a branch that is taken on one day of the year.
        if any(map(_decides, set(touches))):
            behaviour = None
        for world in range(1, _WORLDS if sources else 3):
            if behaviour is None:
                break
            again = self._again(trial, world)
            behaviour = again and behaviour.shared_with(again)
        # Where chance changes other results, this one stayed by luck, as the best of thirty dice does.
        if self._varies and _is_left_to_chance(trial) and behaviour == trial.outcome.behaviour:
            behaviour = None
        if behaviour != trial.outcome.behaviour:
            self.doubts.setdefault(doubt, trial)
        return trial._replace(outcome=trial.outcome._replace(behaviour=behaviour)) if behaviour else None

    def _again(self, trial: Trial, world: int) -> Behaviour | None:
        outcome = self._lab.run(trial.script, 2 * trial.outcome.steps + 1000, 1, world)
        return None if outcome.fault else outcome.behaviour


def _is_left_to_chance(trial: Trial) -> bool:
    return any(touch.source in (CHANCE, THREADS) for touch in trial.outcome.touches)


def _decides(touch: Touch) -> bool:
    """Whether the answer may reach a condition: where it was asked for, or in a caller that it is returned to."""
    for file, line in touch.places:
        is_tested, is_returned = _fate(file, line)
        if is_tested or not is_returned:
            return is_tested
    return False


@functools.cache
def _fate(file: str, line: int) -> tuple[bool, bool]:
    """Whether what a call on this line gives may reach a comparison or condition in its function, and its result."""
    around = [each for each in _functions(file) if each.lineno <= line <= (each.end_lineno or 0)]
    if not around:
        return False, False
    nodes = list(ast.walk(around[-1]))
    tainted: set[str] = set()

    def is_tainted(node: ast.AST) -> bool:
        return any(
            (isinstance(part, ast.Call) and part.lineno <= line <= (part.end_lineno or 0))
            or (isinstance(part, ast.Name) and part.id in tainted)
            for part in ast.walk(node)
        )

    for node in nodes * 2:
        if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)) and node.value and is_tainted(node.value):
            stored = (each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
            tainted.update(each.id for each in stored)
    conditions: list[ast.AST] = [node for node in nodes if isinstance(node, ast.Compare)]
    conditions += filter(None, (getattr(node, "test", None) for node in nodes))
    results = [node for node in nodes if isinstance(node, (ast.Return, ast.Yield))]
    return any(map(is_tainted, conditions)), any(map(is_tainted, results))


@functools.cache
def _functions(file: str) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    try:
        with open(file, "rb") as source:
            return [node for node in ast.walk(ast.parse(source.read())) if isinstance(node, FUNCTIONS)]
    except (OSError, SyntaxError, ValueError):
        return []
