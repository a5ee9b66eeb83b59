"""Makes a case as plain as it can be without losing what it was picked for."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

from belljar_testgen import values
from belljar_testgen.choose import Pick
from belljar_testgen.explore import Explorer, kind_of
from belljar_testgen.killing import Killing
from belljar_testgen.messages import Script
from belljar_testgen.observe import Trial
from belljar_testgen.subject import HISTORY, LATER
from belljar_testgen.values import OMITTED, Case, Make, Value

# Below these a person would not bother, and a smaller case only notices fewer bugs.
_SHORT_LIST, _SHORT_TEXT, _SMALL_NUMBER = 4, 8, 20
_MOST_ATTEMPTS = 60


def shrink(pick: Pick, explorer: Explorer, killing: Killing, taken: set[Script], budget: Iterator[None]) -> Trial:
    best = pick.trial
    tried = {best.script, *taken, *explorer.banned}
    candidates = _simpler(best.case, explorer)
    for _ in zip(range(0 if best.bonus else _MOST_ATTEMPTS), budget):
        case = next((each for each in candidates if explorer.subject.script(each) not in tried), None)
        if case is None:
            break
        tried.add(explorer.subject.script(case))
        trial = explorer.run(case)
        if (
            trial.script not in taken
            and not explorer.objection(trial)
            and kind_of(trial.outcome) == kind_of(best.outcome)
            and trial.oddness <= best.oddness
            and pick.goals <= trial.outcome.hits
            and all(killing.is_killed(number, trial) for number in sorted(pick.kills))
        ):
            best = trial
            candidates = _simpler(case, explorer)
    return best


def _simpler(case: Case, explorer: Explorer) -> Iterator[Case]:
    for index, (slot, value) in enumerate(zip(explorer.subject.slots, case)):
        if slot.optional and value is not OMITTED:
            yield values.replace(case, (index,), OMITTED)
        elif slot.role in (HISTORY, LATER):
            yield from (values.replace(case, (index,), value[:at] + value[at + 1 :]) for at in range(len(value)))
    for route, part in values.parts(case):
        name = explorer.subject.name_at(case, route)
        is_odd = type(part) is str and explorer.texts.oddness(part, name) >= 0.5
        for new in (*explorer.texts.plain(name), *_shorter(part)) if is_odd else _plainer(part):
            # What is put in under a key is looked up under the same one.
            alike = (place for place, other in values.parts(case) if type(other) is type(part) and other == part)
            yield functools.reduce(lambda so_far, place: values.replace(so_far, place, new), alike, case)
            yield values.replace(case, route, new)


def _shorter(text: str) -> Iterator[str]:
    for size in (len(text) // 2, 2, 1) if len(text) > _SHORT_TEXT else ():
        yield from (text[:at] + text[at + size :] for at in range(0, len(text), size))


def _plainer(value: Value) -> Iterator[Value]:
    kind = type(value)
    if kind is list and len(value) > (2 if value and values.children(value[0]) else _SHORT_LIST):
        yield from (value[:at] + value[at + 1 :] for at in reversed(range(len(value))))
    elif kind is str:
        words = value.split(" ")
        if len(words) > 3:
            yield from (" ".join(words[:at] + words[at + 1 :]) for at in range(len(words)))
    elif kind is int and abs(value) > _SMALL_NUMBER:
        rounder = (value % 10 or 10, int(float(f"{value:.0e}")), int(float(f"{value:.1e}")))
        yield from (each for each in rounder if values.weight(each) < values.weight(value))
    elif kind is float and math.isfinite(value):
        rounder_floats = (float(round(value)), round(value * 2) / 2, round(value, 2))
        yield from (each for each in rounder_floats if len(repr(each)) < len(repr(value)) > 4)
    elif kind is Make:
        for at in (index for index, label in enumerate(value.labels) if label):
            labels, arguments = (each[:at] + each[at + 1 :] for each in (value.labels, value.arguments))
            yield Make(value.callee, labels, arguments)
