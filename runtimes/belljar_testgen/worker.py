"""The process that imports the source file with probes, and studies each function in a fork of itself."""

from __future__ import annotations

import ast
import functools
import gc
import mmap
import os
from collections.abc import Callable
from time import monotonic
from types import FunctionType

from belljar_testgen import guards, instrument, loading, repeats, source
from belljar_testgen.children import Death, in_fork
from belljar_testgen.examples import Examples
from belljar_testgen.hints import Hints
from belljar_testgen.messages import Findings, Job
from belljar_testgen.source import Target
from belljar_testgen.study import Module, study

_ATTEMPTS = 5
_LONGEST_STUDY = 60
_GRACE = 3


def load(job: Job, send: Callable[[object], None]) -> Module | None:
    path = os.path.join(job.root, job.source_file)
    tree = source.parse(job.root, job.source_file)
    goals = instrument.on_import(path, source.parse(job.root, job.source_file))
    lab = loading.open_lab(job, send)
    return Module(job, tree, goals, lab, Hints(tree, lab.names), _functions(tree, path), []) if lab else None


def main(job: Job, send: Callable[[object], None]) -> None:
    module = load(job, send)
    if module is None:
        return
    # Forks then leave the pages of all these objects alone.
    gc.freeze()
    module.sightings.extend(Examples(job, module.tree, module.lab, module.recorder).find())
    wanted = source.select(module.tree, job.source_file, job.function_name)
    owners = {each.owners for each in wanted}
    targets = [*wanted, *(each for each in module.functions if each.constructs and each.owners in owners)]
    # Each study learns from those before it: methods from their constructor's, and functions from their callers'.
    called = {source.last_name(node) for node in ast.walk(module.tree) if isinstance(node, ast.Call)}
    targets = sorted(
        dict.fromkeys(targets),
        key=lambda each: (not each.constructs, not each.is_public, (each.callee or each.node.name) in called),
    )
    drafts = []
    end = job.deadline - 0.1 * (job.deadline - monotonic())
    for index, target in enumerate(targets):
        left = end - monotonic()
        if left < 0.1:
            break
        # Most functions take far less than their share, so a slow one may have more.
        seconds = min(left * min(3 / (len(targets) - index + 2), 0.9), _LONGEST_STUDY)
        findings = _study_apart(module, target, monotonic() + seconds)
        module.sightings.extend(findings.sightings)
        if target in wanted:
            drafts += findings.drafts
            send(findings._replace(sightings=()))
            # Otherwise each fork that needs pytest.approx would import it anew.
            module.lab.names.provide(
                ("pytest",) * (index + 2 < len(targets) and "pytest.approx(" in str(findings.drafts))
            )
    send(repeats.in_other_orders(module.lab, drafts, job.deadline))


def _study_apart(module: Module, target: Target, deadline: float) -> Findings:
    """A mutant that kills the process is spared the next time. If the code itself does, each call gets a process."""
    running = memoryview(mmap.mmap(-1, 4)).cast("i")
    spared: set[int] = set()
    careful = False

    def work() -> Findings:
        guards.limit_memory()
        module.lab.careful = careful
        return study(module, target, deadline, spared, functools.partial(running.__setitem__, 0))

    death = Death(0)
    for attempt in range(_ATTEMPTS):
        running[0] = -1
        findings = in_fork(work, min(deadline + _GRACE, module.job.deadline) - monotonic())
        if not isinstance(findings, Death):
            return findings
        death = findings
        if careful or monotonic() > deadline or (death.error and running[0] < 0 and attempt):
            break
        spared.add(running[0])
        careful = running[0] < 0 or attempt == _ATTEMPTS - 2
    reason = "it does not finish in time" if death.is_hang else f"the search crashed ({death.error or death.status})"
    return Findings(target.key, [], [f"{target.key} has no tests: {reason}."])


def _functions(tree: ast.Module, path: str) -> dict[Target, FunctionType]:
    """The function that each `def` made, however deep its decorators have buried it."""
    made = {
        (each.__code__.co_name, each.__code__.co_firstlineno): each
        for each in gc.get_objects()
        if type(each) is FunctionType and each.__code__.co_filename == path
    }
    keys = {target: (target.node.name, target.lines[0]) for target in source.definitions(tree)}
    return {target: made[key] for target, key in keys.items() if key in made}
