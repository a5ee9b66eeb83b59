"""Searches for inputs that make a function do different things."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterator
from time import monotonic

from belljar_testgen import probes, shapes, values, vary
from belljar_testgen.draw import Drawer, omission_rate
from belljar_testgen.guards import WANTS_FOLDER
from belljar_testgen.lab import SECONDS, STEPS, Lab
from belljar_testgen.messages import Script
from belljar_testgen.observe import BAD_SETUP, Outcome, Trial
from belljar_testgen.shapes import Shape
from belljar_testgen.subject import HISTORY, Subject
from belljar_testgen.values import OMITTED, Case

Typing = tuple[Shape, ...]
_MOST_TYPINGS = 24
_DRAWS_FOR_A_TYPING = 10
_COST_OF_A_NEW_CASE = 200
_ROUND_TRIP = 60
_SINGLE = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_MISTYPED = ("TypeError", "AttributeError")
BROKEN = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError")


class Budget:
    """Work is counted, so that a search repeats exactly. The clock only stops one that is far slower than its count."""

    def __init__(self, lab: Lab, effort: float, deadline: float) -> None:
        self._lab = lab
        self._effort = effort
        self._start = monotonic()
        self._deadline = deadline
        self.ran_out_of_time = False

    def phase(self, work: int, share: float) -> Iterator[None]:
        """Yields until `work` is done, or this share of all the time has passed."""
        limit = self._lab.work + work * self._effort
        end = self._start + (self._deadline - self._start) * share
        while self._lab.work < limit:
            if monotonic() > end:
                self.ran_out_of_time = True
                return
            yield


class Explorer:
    def __init__(self, subject: Subject, lab: Lab, drawer: Drawer, branches: set[int], entry: int) -> None:
        self.subject = subject
        self.lab = lab
        self._drawer = drawer
        self._chance = drawer.chance
        self.texts = drawer.texts
        self._branches, self._entry = branches, entry
        self._sources = subject.sources * 6
        # Cases that are no tests, but got where no test has: a small change may mend them.
        self._near_misses: dict[int, Case] = {}
        self._typing: Typing = ()
        self._runners_up: list[Typing] = []
        self._seen: set[Script] = set()
        self._needs_folder = False
        self._hunches: list[Case] = []
        self._closest: dict[int, float] = {}
        self.banned: set[Script] = set()
        self.usable: list[Trial] = []
        # The lightest case for each thing that the function has been seen to do.
        self.champions: dict[object, Trial] = {}
        # The lightest case for each reason why one could not be used.
        self.rejected: dict[str, Trial] = {}

    def run(self, case: Case, bonus: float = 0, steps: int = STEPS) -> Trial:
        script = self.subject.script(case)
        script = script._replace(scratch=True) if self._needs_folder else script
        seconds = SECONDS if steps == STEPS else 1
        outcome = self.lab.run(script, steps, seconds)
        if outcome.fault == WANTS_FOLDER and not script.scratch:
            self._needs_folder = True
            return self.run(case, bonus, steps)
        self.lab.work += _COST_OF_A_NEW_CASE
        size = sum(len(check.expected) for check in outcome.behaviour.checks)
        oddness = 0.0
        for route, part in values.parts(case):
            if type(part) is str:
                oddness += self.texts.oddness(part, self.subject.name_at(case, route))
            elif type(part) is dict:
                oddness += sum(self.texts.oddness(key, "") if key else 0.5 for key in part if type(key) is str)
        return Trial(
            case,
            script,
            outcome,
            values.weight(case) + 8 * len(script.steps) + size / 25,
            0 if bonus else min(oddness, 3),
            bonus,
        )

    def attempt(self, case: Case, bonus: float = 0, steps: int = STEPS) -> Trial | None:
        """Returns the trial if it is new, and could be a test."""
        script = self.subject.script(case)
        if script in self.banned or (script in self._seen and steps == STEPS):
            self.lab.work += _COST_OF_A_NEW_CASE // 2
            return None
        self._seen.add(script)
        return self._record(self.run(case, bonus, steps))

    def objection(self, trial: Trial) -> str:
        """Why this can be no test, if it cannot."""
        raised = trial.outcome.behaviour.raised
        if trial.outcome.fault or raised is None or raised.deliberate:
            target = self.subject.target
            is_overridden = target.owners and not target.decorators and self._entry not in trial.outcome.hits
            return trial.outcome.fault or (BAD_SETUP if is_overridden else "")
        has_empty = any(part in ("", [], {}, ()) for _, part in values.parts(trial.case))
        is_telling = (
            not self.subject.is_guessed
            or raised.name in ("ZeroDivisionError", "FileNotFoundError")
            or (raised.name in ("IndexError", "ValueError") and has_empty and "unpack" not in raised.message)
        )
        is_fit = is_telling and raised.line and raised.name not in (*_MISTYPED, *BROKEN, "OverflowError")
        return "" if is_fit else f"raises {raised.name}"

    def settle_types(self, examples: list[Case], budget: Iterator[None]) -> None:
        """Tries the guesses against each other. Examples outrank them."""
        columns = []
        for index, slot in enumerate(self.subject.slots):
            ranked = slot.options.ranked
            shown = shapes.shape_of([case[index] for case in examples if case[index] is not OMITTED])
            if shown and slot.options.guessed and ranked[0][1].kind not in ("record", "file", "keywords"):
                ranked = [(ranked[0][0] + 20, shown._replace(name=slot.name)), *ranked[:2]]
            columns.append([(min(ranked[0][0] - score, 12), shape) for score, shape in ranked])
        typings = _likeliest(columns)
        self._typing = typings[0][1]
        if len(typings) == 1:
            return
        results: list[tuple[float, Typing, list[Trial]]] = []
        for (doubt, typing), _ in zip(typings, budget):
            trials = [self.run(self._fresh(typing))]
            trials += (self.run(self._fresh(typing)) for _ in zip(range(_DRAWS_FOR_A_TYPING - 1), budget))
            results.append((self._merit(trials) - 0.12 * doubt - 0.05 * bool(results), typing, trials))
        results.sort(key=lambda each: -each[0])
        self._runners_up = [typing for merit, typing, _ in results[1:] if merit > max(results[0][0] - 1, 1)]
        for _, self._typing, trials in results[:1]:
            for trial in trials:
                if trial.script not in self._seen and trial.script not in self.banned:
                    self._seen.add(trial.script)
                    self._record(trial)

    @property
    def covered(self) -> set[int]:
        return self._branches & self.champions.keys()

    @property
    def is_done(self) -> bool:
        """Whether all branches are taken, and no failed call has got further than the tests, here or in a helper."""
        return self.covered == self._branches and self._near_misses.keys() <= self.champions.keys()

    def rivals(self) -> Iterator[Explorer]:
        """New explorers for the guesses that did nearly as well, with which a longer search may get further."""
        for typing in self._runners_up[:3]:
            rival = Explorer(self.subject, self.lab, self._drawer, self._branches, self._entry)
            rival._typing, rival.banned = typing, self.banned
            yield rival

    def adopt(self, case: Case, bonus: float) -> None:
        """Tries a call that was seen, with made-up arguments in the place of those that were not."""
        if ... in case:
            case, bonus = tuple(new if old is ... else old for old, new in zip(case, self._fresh(self._typing))), 0
        self._seen -= {self.subject.script(case)} if bonus else set()
        self.attempt(case, bonus)

    def search(self, budget: Iterator[None], patience: int) -> None:
        """Stops early when it is done, and this many cases in a row have shown nothing new."""
        idle = 0
        for _ in budget:
            known = len(self.champions), len(self._near_misses)
            if self._sources and len(self._seen) > 40 and self._chance.random() < 0.2:
                self._feed(self._chance.choice(self._sources))
            else:
                self.attempt(self._hunches.pop() if self._hunches else self.invent())
            idle = idle + 1 if (len(self.champions), len(self._near_misses)) == known else 0
            if idle > patience and (self.is_done or idle > 8 * patience):
                return

    def invent(self) -> Case:
        fresh = self._fresh(self._typing)
        near = [case for goal, case in self._near_misses.items() if goal not in self.champions]
        if near and self._chance.random() < 0.25:
            case = self._chance.choice(near)
        elif not self.champions or self._chance.random() < 0.45:
            return fresh
        else:
            case = self._chance.choice([*self.champions.values()] if self._chance.random() < 0.7 else self.usable).case
        for _ in range(self._chance.choice((1, 1, 2, 3))):
            case = vary.vary(case, fresh, self._drawer)
        return case

    def _feed(self, shape: Shape) -> None:
        """Passes what another call returns. That is kept if it shows something new, or is the first round trip."""
        slots, case = self.subject.slots, self._fresh(self._typing)
        if self.usable and self._chance.random() < 0.6:
            case = min(self.usable[:40], key=_rank).case
        self._drawer.begin({slot.name: value for slot, value in zip(slots, case)})
        source = self._drawer.draw(shape)
        asked = f"(given := {values.text(source)}) not in {values.text(source.arguments)} and type(given).__name__"
        script = self.subject.script(case)._replace(call=asked, then=(), statement=False, constructs=False)
        kind = "".join(check.expected[4:-1] for check in self.lab.run(script).behaviour.checks[:1])
        places = [
            route
            for route, part in values.parts(case)
            if slots[route[0]].role in _SINGLE and part not in source.arguments
            if kind in ((values.type_name(part),) if route[1:] else self._typing[route[0]].type_names)
            if not route[1:] or type(case[route[0]]) in (list, values.Make)
        ]
        # A number is worth passing on only if an object gave it out, as it might an id.
        if not places or kind in ("bool", "float") or (kind == "int" and not self.subject.has(HISTORY)):
            self._sources.remove(shape)
            return
        trial = self.run(values.replace(case, self._chance.choice(places), source))
        results = {check.expected[3:].lstrip("b") for check in trial.outcome.behaviour.checks[:1]}
        is_round_trip = any(each and values.text(each).lstrip("b") in results for each in source.arguments[:1])
        if is_round_trip and trial.oddness <= 0.5 and all(each.bonus != _ROUND_TRIP for each in self.usable):
            self._record(trial._replace(bonus=_ROUND_TRIP))
        elif not trial.outcome.fault and not {*trial.outcome.hits, kind_of(trial.outcome)} <= self.champions.keys():
            self._sources += [shape] * bool(self._record(trial))

    def _fresh(self, typing: Typing) -> Case:
        self._drawer.begin({})
        omission = omission_rate(sum(slot.optional for slot in self.subject.slots))
        return tuple(
            OMITTED if slot.optional and self._chance.random() < omission else self._drawer.argument(shape)
            for slot, shape in zip(self.subject.slots, typing)
        )

    def _merit(self, trials: list[Trial]) -> float:
        returned = [each for each in trials if not each.outcome.fault and not each.outcome.behaviour.raised]
        raised = [each.outcome.behaviour.raised for each in trials]
        # An empty list suits every type of item, so what fails counts for more than what passes.
        mistyped = sum(each.name in _MISTYPED and not each.deliberate for each in raised if each)
        mistyped += sum(each.outcome.remark.startswith(_MISTYPED) for each in trials) // 2
        reached = {goal for each in trials if not self.objection(each) for goal in each.outcome.hits}
        variety = len({each.outcome.behaviour for each in returned})
        covered = len(reached & self._branches) / max(len(self._branches), 1)
        return 2 * bool(returned) + covered + (0.5 * len(returned) + min(variety, 3) - 4 * mistyped) / len(trials)

    def _record(self, trial: Trial) -> Trial | None:
        objection = self.objection(trial)
        self._follow_comparisons(trial)
        if objection:
            self._near_misses = {**dict.fromkeys(trial.outcome.hits, trial.case), **self._near_misses}
            if objection not in self.rejected or _rank(trial) < _rank(self.rejected[objection]):
                self.rejected[objection] = trial
            return None
        self.usable.append(trial)
        for feature in (*trial.outcome.hits, kind_of(trial.outcome)):
            champion = self.champions.get(feature)
            if champion is None or _rank(trial) < _rank(champion):
                self.champions[feature] = trial
        return trial

    def _follow_comparisons(self, trial: Trial) -> None:
        """Where a comparison has yet to go some way, tries what would make it."""
        for site, (left, right) in trial.outcome.operands:
            is_text = isinstance(left, str)
            wanted = (probes.TRUE, probes.FALSE) if is_text else (probes.EQUAL, probes.BELOW, probes.ABOVE)
            if all(site + goal in self.champions or (is_text and site + goal in self._near_misses) for goal in wanted):
                continue
            gap = abs(len(left) - len(right)) + 1 if is_text else abs(left - right)
            if gap < self._closest.get(site, float("inf")) or self._chance.random() < (0.1 if is_text else 0.02):
                self._closest[site] = gap
                hunches = list(itertools.islice(vary.toward(trial.case, left, right), 60))
                self._hunches += self._chance.sample(hunches, min(len(hunches), 12))
                del self._hunches[:-200]


def kind_of(outcome: Outcome) -> str:
    """A coarse class of result, of which a reader would want to see each."""
    raised, checks = outcome.behaviour.raised, outcome.behaviour.checks
    if raised:
        return f"{raised.name} {raised.line * raised.deliberate}"
    first, count = checks[0].expected, sum(not each.follows for each in checks)
    if first.startswith("is ") or first[3:] in ("0", "0.0", "1", "-1", '""', "[]", "{}", "()"):
        return f"{first} {count}"
    return f"{'9' if first[3:4].isdigit() else first[3:4]} {count}"


def is_accident(trial: Trial) -> bool:
    raised = trial.outcome.behaviour.raised
    return raised is not None and not raised.deliberate


def _rank(trial: Trial) -> tuple[bool, float]:
    return is_accident(trial), trial.weight + 6 * trial.oddness


def _likeliest(columns: list[list[tuple[float, Shape]]]) -> list[tuple[float, Typing]]:
    typings: list[tuple[float, Typing]] = [(0, ())]
    for column in columns:
        longer = [(doubt + more, (*typing, shape)) for doubt, typing in typings for more, shape in column]
        typings = sorted(longer, key=lambda each: each[0])[:_MOST_TYPINGS]
    # Parameters often share a type, and it may be no single one's likeliest.
    for _, model in columns[-1] if len(columns) > 1 else ():
        alike = [next((e for e in column if e[1][:2] == model[:2]), column[0]) for column in columns]
        entry = (sum(doubt for doubt, _ in alike), tuple(shape for _, shape in alike))
        if entry not in typings:
            typings.insert(min(len(typings), 8), entry)
    return typings
