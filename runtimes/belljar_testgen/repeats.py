"""Runs the chosen cases again: in other orders, and in processes with another hash seed, clock and time zone."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

from belljar_testgen import guards, loading, probes
from belljar_testgen.children import Death, in_fork
from belljar_testgen.lab import Lab
from belljar_testgen.messages import Draft, Job, Repeat, Script, imports_of

_SECONDS_FOR_A_CALL = 2


def main(job: Job, send: Callable[[object], None]) -> None:
    lab = loading.open_lab(job, lambda _: None)
    if lab:
        lab.names.adopt(imports_of(job.drafts))
        send(_run(lab, [draft.script for draft in job.drafts], job.deadline))


def in_other_orders(lab: Lab, drafts: list[Draft], deadline: float) -> list[Repeat]:
    """All cases after each other, forwards and backwards, and then each alone."""
    lab.names.adopt(imports_of(drafts))
    scripts = [draft.script for draft in drafts]
    repeats = [_run(lab, scripts, deadline), _run(lab, scripts[::-1] * 2, deadline)]
    alone = [_run(lab, [script], deadline) for script in scripts if monotonic() < deadline - 0.2]
    if len(alone) == len(scripts) and all(alone):
        repeats.append(Repeat({key: seen for each in alone if each for key, seen in each.behaviours.items()}))
    return [each for each in repeats if each]


def _run(lab: Lab, scripts: list[Script], deadline: float) -> Repeat | None:
    """None if time ran out."""

    def work() -> Repeat:
        guards.limit_memory()
        outcomes = {each: lab.run(each, probes.UNLIMITED, _SECONDS_FOR_A_CALL, thorough=True) for each in scripts}
        return Repeat({script: (each.behaviour, each.unordered) for script, each in outcomes.items() if not each.fault})

    repeat = in_fork(work, deadline - 0.1 - monotonic())
    if isinstance(repeat, Death) and monotonic() > deadline - 0.1:
        return None
    return Repeat({}) if isinstance(repeat, Death) else repeat
