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
from belljar_testgen.explore import BROKEN, Budget, Explorer, is_accident
from belljar_testgen.guards import HANGS, READS_STDIN
from belljar_testgen.hints import Hints
from belljar_testgen.instrument import Goals
from belljar_testgen.killing import Killing
from belljar_testgen.lab import Lab
from belljar_testgen.literals import Literals
from belljar_testgen.messages import Draft, Findings, Job, brief
from belljar_testgen.outcome import BAD_SETUP, TOO_DEEP, Trial
from belljar_testgen.render import one_line
from belljar_testgen.shrink import shrink
from belljar_testgen.source import Target
from belljar_testgen.steadiness import Steadiness
from belljar_testgen.subject import Subject, Untestable
from belljar_testgen.values import Case, is_number, parts

_MOST_MUTANTS = 130
_SPARES = 3
_DOCUMENTED, _PROPOSED = 5, 3


class Module(NamedTuple):
    """What all studies of one file share."""

    job: Job
    tree: ast.Module
    goals: Goals
    lab: Lab
    hints: Hints
    functions: dict[Target, FunctionType]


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
        self._explorer = Explorer(self._subject, lab, Drawer(self._chance, self._words), self._branches)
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
        killing.hunt(budget.phase(400_000, 0.8))

        steadiness = Steadiness(
            self._lab, killing.pool, uses_chance="random" in self._words.called and "seed" not in self._words.called
        )
        vetting = budget.phase(int(3_000_000 / self._module.job.effort), 1)

        def vet(trial: Trial) -> Trial | None:
            return steadiness.vet(trial) if next(vetting, False) is None else None

        returns = any(not is_accident(each) for each in killing.pool)
        picks = choose(killing.pool if returns else [], killing.kills, self._branches, wanted + _SPARES, vet)
        trials = [pick.trial for pick in picks]
        shrinking = budget.phase(150_000, 0.9)
        for index, pick in enumerate(picks[:wanted]):
            smaller = shrink(pick, explorer, killing, {each.script for each in trials}, shrinking)
            trials[index] = (smaller is not pick.trial and vet(smaller)) or pick.trial

        self._warnings += [f"{self._target.key} {doubt}, so what varies is not tested." for doubt in steadiness.doubts]
        self._explain(trials[:wanted])
        named = zip(titles.name_all(self._subject, trials, [*self._words.strings, *self._words.numbers]), trials)
        return Findings(self._target.key, [self._draft(title, trial) for title, trial in named], self._warnings)

    def _explore(self) -> None:
        explorer, budget = self._explorer, self._budget
        docstring = ast.get_docstring(self._target.node) or ""
        around = [*map(ast.get_docstring, self._target.owners), ast.get_docstring(self._module.tree)]
        shown = self._try_examples([docstring, *filter(None, around)])
        explorer.settle_types(shown, budget.phase(150_000, 0.2))
        for text, _ in zip(self._module.job.proposals, budget.phase(10_000_000, 0.3)):
            node = calls.expression(text)
            case = calls.read(node, self._subject) if node else None
            if case is not None:
                explorer.attempt(case, _PROPOSED)
        for literal in examples.literals(docstring):
            explorer.seed(literal)
        explorer.search(budget.phase(500_000, 0.5), patience=250 if self._subject.slots else 1)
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

    def _try_examples(self, docstrings: list[str]) -> list[Case]:
        found = examples.find(docstrings, self._subject)
        affordable = (example for example, _ in zip(found, self._budget.phase(10_000_000, 0.3)))
        for example, how in examples.disagreements(affordable, self._subject, self._lab):
            self._explorer.banned.add(self._subject.script(example.case))
            self._warnings.append(f"Suspected bug in {self._target.key}: {how}. No test pins that case.")
        for example, _ in zip(found, self._budget.phase(3_000_000, 0.3)):
            self._explorer.attempt(example.case, _DOCUMENTED)
        return [example.case for example in found]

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
        expected = [BAD_SETUP]
        if self._subject.takes_stdin and trials:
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

    def _draft(self, title: str, trial: Trial) -> Draft:
        lab, outcome = self._lab, trial.outcome
        unordered = lab.run(trial.script, 2 * outcome.steps + 1000, 1, thorough=True).unordered
        resets = {text: lab.state.reset(text, Literals(lab.names)) for text in outcome.changed_state}
        return Draft(
            self._target.key,
            title,
            trial.script,
            outcome.behaviour,
            unordered,
            outcome.unset,
            resets,
            lab.names.imports,
        )
