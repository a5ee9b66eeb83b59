"""The process that measures how many deliberate faults the finished tests catch."""

from __future__ import annotations

import functools
from collections.abc import Callable
from random import Random
from time import monotonic

from belljar_testgen import guards, mutants, probes, source, worker
from belljar_testgen.children import Death, in_fork
from belljar_testgen.messages import Draft, Job, Score, imports_of
from belljar_testgen.study import Module

_MOST_MUTANTS = 200


def main(job: Job, send: Callable[[object], None]) -> None:
    module = worker.load(job, lambda _: None)
    if module is None:
        return
    module.lab.names.adopt(imports_of(job.drafts))
    passing = []
    for draft in job.drafts:
        probes.hits.clear()
        outcome = module.lab.check(draft.script, draft.behaviour, probes.UNLIMITED, 2)
        passing += [] if outcome.fault else [(draft, 20 * outcome.steps + 2000, set(probes.hits))]
    for target in filter(module.functions.__contains__, source.select(module.tree, "", job.function_name)):
        tests = [(draft, steps) for draft, steps, hits in passing if module.goals.entry(target) in hits]
        score = in_fork(functools.partial(_score, module, target, tests), (job.deadline - monotonic()) / 2)
        if not isinstance(score, Death):
            send(score)


def _score(module: Module, target: source.Target, tests: list[tuple[Draft, int]]) -> Score:
    guards.limit_memory()
    made = mutants.make({target: module.functions[target]}, _MOST_MUTANTS, Random(0))
    missed = []
    for function, code, kind in made:
        function.__code__ = code
        if not any(module.lab.check(draft.script, draft.behaviour, steps).fault for draft, steps in tests):
            missed.append(kind)
    return Score(target.key, len(made), len(missed), next((each for each in missed if each in mutants.CONSTANTS), ""))
