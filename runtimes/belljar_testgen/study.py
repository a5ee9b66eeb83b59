"""From one function to the drafts of its tests."""

from __future__ import annotations

import ast
import zlib
from collections.abc import Callable
from random import Random
from types import FunctionType
from typing import NamedTuple

from belljar_testgen import calls, examples, mutants, titles, vocabulary
from belljar_testgen.choose import choose
from belljar_testgen.draw import Drawer
from belljar_testgen.explore import BROKEN, Budget, Explorer
from belljar_testgen.guards import HANGS, READS_STDIN
from belljar_testgen.hints import Hints
from belljar_testgen.instrument import Goals
from belljar_testgen.killing import Killing
from belljar_testgen.lab import Lab
from belljar_testgen.literals import Literals
from belljar_testgen.messages import Draft, Findings, Job, Sighting, brief
from belljar_testgen.observe import BAD_SETUP, NOTHING_TO_ASSERT, TOO_DEEP, Trial
from belljar_testgen.recorder import Recorder
from belljar_testgen.render import one_line
from belljar_testgen.shrink import shrink
from belljar_testgen.source import Target, last_name
from belljar_testgen.steadiness import Steadiness
from belljar_testgen.subject import LATER, STDIN, Subject, Untestable
from belljar_testgen.values import OMITTED, Case, Value, is_number, parts

_MOST_MUTANTS = 130
_SPARES = 3
_PROPOSED = 3
_MOST_SIGHTINGS, _MOST_KNOWN = 150, 25


class Module(NamedTuple):
    """What all studies of one file share."""

    job: Job
    tree: ast.Module
    goals: Goals
    lab: Lab
    hints: Hints
    functions: dict[Target, FunctionType]
    sightings: list[Sighting]

    def recorder(self) -> Recorder:
        return Recorder(self.lab.names, self.goals, self.functions)


def study(
    module: Module, target: Target, deadline: float, spared: set[int], announce: Callable[[int], None]
) -> Findings:
    """`spared` are mutants that are not to be run."""
    try:
        return _Study(module, target, deadline).run(spared, announce)
    except Untestable as reason:
        return Findings(target.key, [], [f"{target.key} has no tests: it {reason}."])


class _Study:
    def __init__(self, module: Module, target: Target, deadline: float) -> None:
        self._module = module
        self._target = target
        self._lab = lab = module.lab
        self._chance = Random(zlib.crc32(target.key.encode()))
        self._reached = vocabulary.reach(module.tree, target)
        self._subject = Subject(target, self._reached, module.functions, lab.names, module.hints)
        self._words = vocabulary.collect(module.tree, self._reached, vars(lab.names.module))
        if "datetime64" in self._words.called and {"now", "today"} & set(self._words.strings):
            # numpy asks the clock in C, where no stand-in can answer.
            raise Untestable("is not deterministic, as it depends on the clock")
        self._branches = module.goals.of(target)
        drawer = Drawer(self._chance, self._words, self._known())
        self._explorer = Explorer(self._subject, lab, drawer, self._branches, module.goals.entry(target))
        self._budget = Budget(lab, module.job.effort, deadline)
        self._warnings: list[str] = []
        self._is_slow = False

    def run(self, spared: set[int], announce: Callable[[int], None]) -> Findings:
        self._explore()
        explorer, budget = self._explorer, self._budget
        wanted = self._module.job.num_tests
        killing = Killing(explorer, {} if self._lab.careful else self._mutants(spared), announce)
        killing.fill_pool(self._chance, wanted)
        killing.run(self._chance, budget.phase(450_000, 0.7))
        killing.hunt(budget.phase(300_000, 0.75), only_grave=True)
        killing.hunt(budget.phase(400_000, 0.8), only_grave=False)

        steadiness = Steadiness(
            self._lab, killing.pool, uses_chance="random" in self._words.called and "seed" not in self._words.called
        )
        vetting = budget.phase(int(3_000_000 / self._module.job.effort), 1)

        def vet(trial: Trial) -> Trial | None:
            return steadiness.vet(trial) if next(vetting, False) is None and self._is_usable(trial) else None

        picks = choose(killing, self._branches, wanted + _SPARES, vet)
        trials = [pick.trial for pick in picks]
        shrinking = budget.phase(250_000, 0.9)
        for index, pick in (each for each in enumerate(picks) if each[0] < wanted or each[1].needed):
            smaller = shrink(pick, explorer, killing, {each.script for each in trials}, shrinking)
            trials[index] = (smaller is not pick.trial and vet(smaller)) or pick.trial

        self._warnings += [f"{self._target.key} {doubt}, so what varies is not tested." for doubt in steadiness.doubts]
        self._explain(trials[:wanted])
        named = titles.name_all(self._subject, trials, [*self._words.strings, *self._words.numbers])
        drafts = list(map(self._draft, named, trials, (pick.needed for pick in picks)))
        return Findings(self._target.key, drafts, self._warnings, self._record(trials))

    def _known(self) -> dict[str, list[Value]]:
        """What parameters have been given or default to, and the objects that have been made, by name."""
        texts = [each for sighting in self._module.sightings for each in sighting.arguments]
        for given in (each.node.args for each in self._module.functions):
            texts += ((name.arg, ast.unparse(each)) for name, each in zip(given.args[::-1], given.defaults[::-1]))
        mentioned = examples.literals(ast.get_docstring(self._target.node) or "")
        texts += ((slot.name, each) for slot in self._subject.slots for each in mentioned)
        known: dict[str, list[Value]] = {}
        reader = calls.Reader(self._lab.names)
        for name, text in reversed(dict.fromkeys(texts)):
            value = reader.value(calls.expression(text)) if len(known.get(name, ())) < _MOST_KNOWN else ...
            if value is not ...:
                known.setdefault(name, []).append(value)
        return known

    def _record(self, trials: list[Trial]) -> tuple[Sighting, ...]:
        """For later studies: the calls that these cases lead to, and the objects that they make."""
        recorder, kept = self._module.recorder(), list[Sighting]()
        for trial in trials:
            start, returned = len(recorder.sightings), not trial.outcome.behaviour.raised
            self._lab.run(trial.script, 2 * trial.outcome.steps + 1000)
            for each in recorder.sightings[start:]:
                is_made = returned and self._target.constructs and each.function == self._target.key
                kept += [each if is_made else each._replace(arguments=())] * (is_made or each.is_inner)
        return tuple(kept)

    def _is_usable(self, trial: Trial) -> bool:
        """A constructor stores whatever it gets. An option is wrong if it breaks a method that works without it."""
        slots, explorer = self._subject.slots, self._explorer
        if trial.bonus or trial.outcome.behaviour.raised or not (self._target.constructs and self._subject.has(LATER)):
            return True
        given = trial.case[:-1]
        plain = tuple(
            OMITTED if slot.optional and type(each) not in (bool, int) else each for slot, each in zip(slots, given)
        )
        uses = {step.callee: step for each in explorer.usable[::-1] for step in each.case[-1]}
        return plain == given or not any(
            explorer.run((*given, [step])).outcome.fault and not explorer.run((*plain, [step])).outcome.fault
            for step in uses.values()
        )

    def _explore(self) -> None:
        explorer, budget = self._explorer, self._budget
        seen = self._examples()
        # A test may pass a wrong type on purpose.
        tried = (case for case, _ in zip((case for case, _ in seen), budget.phase(3_000_000, 0.2)))
        shown = [case for case in tried if ... in case or not explorer.run(case).outcome.behaviour.raised]
        explorer.settle_types(shown, budget.phase(150_000, 0.3))
        for (case, bonus), _ in zip(seen, budget.phase(10_000_000, 0.4)):
            explorer.adopt(case, bonus)
        explorer.search(budget.phase(500_000, 0.5), patience=250 if self._subject.slots else 1)
        if not explorer.is_done and self._subject.slots:
            explorer.search(budget.phase(700_000, 0.5), patience=150)
        for rival in () if any(each.bonus for each in explorer.usable) else explorer.rivals():
            if len(explorer.covered) <= 0.75 * len(self._branches):
                rival.search(budget.phase(120_000, 0.55), patience=100)
                if len(rival.covered) > len(explorer.covered):
                    self._explorer = explorer = rival
        self._try_patiently()

    def _try_patiently(self) -> None:
        """What ran out of steps may be slow rather than endless."""
        explorer, budget = self._explorer, self._budget
        slow = explorer.rejected.get(HANGS)
        if not slow or not slow.outcome.steps or next(budget.phase(1, 0.6), False) is not None:
            return
        steps = examples.PATIENT_STEPS * (1 if explorer.usable else 6)
        if explorer.attempt(slow.case, steps=steps):
            del explorer.rejected[HANGS]
            self._is_slow = True
        if HANGS not in explorer.rejected:
            known = {each.script for each in explorer.usable}
            for _ in zip(range(200), budget.phase(5_000_000, 0.6)):
                if len(explorer.usable) >= self._module.job.num_tests:
                    return
                case = explorer.invent()
                if self._subject.script(case) not in known:
                    known.add(self._subject.script(case))
                    explorer.attempt(case, steps=steps)

    def _examples(self) -> list[tuple[Case, float]]:
        key, name = self._target.key, self._target.callee or self._target.node.name
        proposed = (
            each for each in self._module.job.proposals if last_name(calls.expression(each) or ast.Pass()) == name
        )
        own = [each._replace(arguments=()) for each in self._module.sightings if each.function == key]
        own += (Sighting(key, call, bonus=_PROPOSED) for call in proposed)
        found = []
        for sighting in sorted(dict.fromkeys(own), key=lambda each: (not each.complaint, -each.bonus))[
            :_MOST_SIGHTINGS
        ]:
            case = calls.read(sighting, self._subject)
            warning = f"Suspected bug in {key}: {sighting.complaint}. No test pins that case."
            if sighting.complaint and warning not in self._warnings:
                self._warnings.append(warning)
            if case is not None:
                found.append((case, sighting.bonus))
                self._explorer.banned.update(
                    [self._subject.script(case)] if sighting.complaint and ... not in case else ()
                )
        return found

    def _mutants(self, spared: set[int]) -> dict[int, mutants.Mutant]:
        functions = {each: self._module.functions[each] for each in self._reached if each in self._module.functions}
        most = int(_MOST_MUTANTS * self._module.job.effort) if self._explorer.usable else 0
        return {
            number: each
            for number, each in enumerate(mutants.make(functions, most, self._chance))
            if number not in spared
        }

    def _explain(self, trials: list[Trial]) -> None:
        """Warns of what was left out, and of why there are fewer tests than were asked for."""
        name, warnings = self._target.key, self._warnings
        expected = [BAD_SETUP, NOTHING_TO_ASSERT] if trials else [BAD_SETUP]
        if self._subject.has(STDIN) and trials:
            expected.append(READS_STDIN)
        if self._is_slow and len(trials) >= self._module.job.num_tests:
            expected.append(HANGS)
        for reason, trial in self._explorer.rejected.items():
            raised, example = trial.outcome.behaviour.raised, brief(one_line(trial.script))
            if raised and raised.name == "ModuleNotFoundError":
                warnings.append(
                    f"{name} needs a package that the image lacks, on line {raised.line}: {raised.message}."
                )
            elif raised and raised.name in BROKEN:
                warnings.append(f"Suspected bug in {name}, line {raised.line}: {example} {reason}: {raised.message}.")
            elif not raised and reason not in expected and not self._is_merely_large(trial):
                warnings.append(f"{name} {reason}, as in {example}. Such cases are left out.")
        exits = [each for each in trials if getattr(each.outcome.behaviour.raised, "name", "") == "SystemExit"]
        if exits:
            warnings.append(
                f"{name} exits (SystemExit), as in {brief(one_line(exits[0].script))}. Each exit has one test."
            )
        unset = sorted({variable for each in trials for variable in each.outcome.unset})
        if unset:
            warnings.append(f"{name} reads the environment, so its tests unset {', '.join(unset)}.")
        if self._budget.ran_out_of_time:
            warnings.append(f"The search for {name} was cut short by the time limit. Ask for it alone to get more.")
        reached = len(self._explorer.covered)
        if trials and not warnings and reached < len(self._branches) / 2:
            warnings.append(
                f"The search took only {reached} of the {len(self._branches)} branches of {name}."
                " Type hints or a docstring example would help."
            )
        if not trials and not warnings:
            failures = [*self._explorer.rejected.values(), *self._explorer.usable]
            detail = ""
            for trial in failures[:1]:
                raised = trial.outcome.behaviour.raised
                cause = f"{raised.name}: {brief(raised.message)}" if raised else trial.outcome.remark
                detail = f", such as {brief(one_line(trial.script))} ({cause})"
            warnings.append(
                f"{name} has no tests: every call failed{detail}. Type hints or a docstring example would help."
            )

    def _is_merely_large(self, trial: Trial) -> bool:
        """That the 800th Fibonacci number takes long is no news."""
        is_large = any(is_number(part) and abs(part) > 20 for _, part in parts(trial.case))
        return trial.outcome.fault in (HANGS, TOO_DEEP) and is_large and self._explorer.covered == self._branches

    def _draft(self, title: str, trial: Trial, needed: bool) -> Draft:
        lab, outcome = self._lab, trial.outcome
        unordered = lab.run(trial.script, 2 * outcome.steps + 1000, 1, thorough=True).unordered
        resets = {text: lab.state.reset(text, Literals(lab.names)) for text in outcome.changed_state}
        key, imports = self._target.key, lab.names.imports
        return Draft(key, title, trial.script, outcome.behaviour, unordered, outcome.unset, resets, imports, needed)
