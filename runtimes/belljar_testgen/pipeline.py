"""The steps from a request to its reply."""

from __future__ import annotations

import ast
import contextlib
import importlib.util
import os
import shutil
import tempfile
from time import monotonic
from typing import Any

from belljar_testgen import layout, render, source
from belljar_testgen.children import in_new_python
from belljar_testgen.messages import Draft, Findings, Job, Loaded, Refusal, Repeat, Score, brief, printable
from belljar_testgen.source import Target
from belljar_testgen.suite import Suite
from belljar_testgen.verdict import Exam, Verdict

_SECONDS_FOR_FULL_EFFORT = 2
_MOST_WARNINGS = 100
# Two strings in a set keep their order under every other hash seed, so it takes many to be sure.
_FEW_SEEDS, _MORE_SEEDS, _MOST_SEEDS = 1, 8, 16
_TIME_ZONES = ("AAA-13:45", "BBB+11", "UTC")
_BY_ORDER = "is not deterministic: it depends on state that other calls leave behind"
_BY_PROCESS = (
    "is not deterministic: it differs between processes (by hash order, the time zone or what it read at import)"
)


def run(root: str, request: dict[str, Any]) -> dict[str, Any]:
    start = monotonic()
    source_file = os.path.relpath(os.path.join(root, request["source_file"]), root)
    if source_file.split("/")[0] == "..":
        raise Refusal(f"{request['source_file']} is not in the project.")
    tree = source.parse(root, source_file)
    targets = source.select(tree, source_file, request.get("function_name"))
    if importlib.util.find_spec("pytest") is None:
        raise Refusal("The image has no pytest, which runs the tests before they are returned.", "no_pytest")
    with tempfile.TemporaryDirectory(prefix="belljar-testgen-") as folder:
        seconds = float(request["seconds"])
        job = Job(
            root,
            folder,
            source_file,
            recipe=layout.recipes(root, source_file, tree)[0],
            deadline=start + seconds * 0.7,
            function_name=request.get("function_name"),
            num_tests=request["num_tests"],
            effort=min(max(seconds * 0.7 / _SECONDS_FOR_FULL_EFFORT / max(len(targets), 1), 0.02), 1),
            proposals=tuple(each["call"] for each in request.get("proposals") or ()),
        )
        return _Run(job, start + seconds).reply(tree, targets)


class _Run:
    def __init__(self, job: Job, deadline: float) -> None:
        self._job = job
        self._deadline = deadline

    def reply(self, tree: ast.Module, targets: list[Target]) -> dict[str, Any]:
        loaded, *messages = self._search(tree)
        findings = {each.function: each for each in messages if isinstance(each, Findings)}
        suite = Suite([findings[each.key] for each in targets if each.key in findings], self._job.num_tests)
        if not targets:
            suite.warn(f"{self._job.function_name or self._job.source_file} has no functions to test.")
        if len(findings) < len(targets):
            missed = brief(", ".join(target.key for target in targets if target.key not in findings), 400)
            suite.warn(f"Time ran out before these functions: {missed}. Ask for them by name.")
        for repeat in next((each for each in messages if isinstance(each, list)), ()):
            suite.confirm(repeat, _BY_ORDER)
        self._repeat_elsewhere(suite, _MORE_SEEDS if loaded.unsteady else _FEW_SEEDS)
        coverage = self._examine(suite)
        drafts = suite.best()
        score = self._score(suite, targets) if drafts else 0.0
        warnings = [printable(each) for each in suite.warnings]
        if len(warnings) > _MOST_WARNINGS:
            warnings[_MOST_WARNINGS:] = [f"There were {len(warnings) - _MOST_WARNINGS} more warnings."]
        return {
            "test_code": render.module(self._job.source_file, self._job.recipe, drafts),
            "tests": len({draft.title for draft in drafts}),
            "branch_coverage": round(coverage, 4),
            "mutation_score": round(score, 4),
            "warnings": warnings,
        }

    def _search(self, tree: ast.Module) -> list[Any]:
        errors = []
        for recipe in layout.recipes(self._job.root, self._job.source_file, tree):
            self._job = self._job._replace(recipe=recipe)
            messages = self._start("worker", self._job, self._job.deadline, 0)
            loaded = messages[0] if messages else Loaded(f"{self._job.source_file}: {self._why_it_died()}")
            if not loaded.error:
                return messages
            errors.append(loaded)
            if not loaded.misplaced:
                break
        raise Refusal(errors[0].error if errors[-1].misplaced else errors[-1].error)

    def _why_it_died(self) -> str:
        if monotonic() > self._job.deadline:
            return "the import did not finish in time."
        return "the interpreter exited or crashed as the module was imported."

    def _repeat_elsewhere(self, suite: Suite, seeds: int) -> None:
        # What is left after this is for pytest.
        end = monotonic() + (self._deadline - monotonic()) * 0.45
        seed = 0
        longest = 0.0
        # Where the import is slow, pytest needs more than its share: it imports twice.
        while suite.drafts and seed < seeds and monotonic() + longest < min(end, self._deadline - 4 * longest):
            seed += 1
            began = monotonic()
            job = self._job._replace(world=seed, drafts=tuple(suite.drafts), deadline=end)
            answers: list[Repeat | None] = self._start("repeats", job, end, seed)
            longest = max(longest, monotonic() - began)
            if not answers or not answers[0]:
                seed -= 1
                break
            if not suite.confirm(answers[0], _BY_PROCESS):
                seeds = _MOST_SEEDS
        if suite.drafts and seed < min(seeds, _MORE_SEEDS):
            suite.warn(f"The tests could be repeated under only {seed} other hash seeds.")

    def _examine(self, suite: Suite) -> float:
        """Drops tests until the module passes as it stands. Returns its branch coverage."""
        job = self._job
        configured = layout.is_configured(job.root)
        # What has passed so far, with its coverage, should a later round not finish.
        proven: tuple[list[Draft], float] = [], 0.0
        while suite.drafts:
            verdicts = self._pytest(suite, configured)
            tested = suite.best()
            titles = list(dict.fromkeys(draft.title for draft in tested))
            trouble = next((each.trouble for each in verdicts if each.trouble), "")
            trouble = trouble or ("pytest did not finish in time" if len(verdicts) < 2 else "")
            failed = {
                title: each.failures.get(title, "it did not run")
                for each in verdicts
                for title in titles
                if title not in each.passed
            }
            if not trouble and not failed:
                for name in verdicts[-1].shadowing:
                    suite.warn(f"{name} hides a module that pytest imports, so start `pytest`, not `python -m pytest`.")
                return verdicts[-1].coverage(titles)
            if trouble and proven[0]:
                suite.drafts, coverage = proven
                suite.warn(f"No tests took the place of those that were left out: {trouble}")
                return coverage
            if configured and (trouble or len(failed) == len(titles)) and monotonic() < self._deadline - 1:
                configured = False
                cause = brief(trouble or failed[titles[0]], 200)
                suite.warn(
                    f"The tests ran without the project's conftest.py and pytest settings, which fail here: {cause}"
                )
            elif trouble:
                suite.drafts.clear()
                suite.warn(f"No test is returned, since none could be confirmed: {trouble}")
            else:
                passed = [draft for draft in tested if draft.title not in failed]
                proven = passed, verdicts[-1].coverage(draft.title for draft in passed)
                for title, cause in failed.items():
                    suite.drop(tested, title, brief(cause, 200))
        return 0.0

    def _score(self, suite: Suite, targets: list[Target]) -> float:
        job = self._job._replace(drafts=tuple(suite.best()), deadline=self._deadline - 0.1)
        scores: list[Score] = self._start("scoring", job, job.deadline, 0)
        for each in scores:
            if each.constant:
                suite.warn(f"{each.function} could always return {each.constant}, and no test would fail.")
        left_out = [target.key for target in targets if all(each.function != target.key for each in scores)]
        if left_out:
            suite.warn(f"The mutation score could not be measured for: {brief(', '.join(left_out), 400)}.")
        return sum(each.mutants - each.missed for each in scores) / max(sum(each.mutants for each in scores), 1)

    def _pytest(self, suite: Suite, configured: bool) -> list[Verdict]:
        job = self._job
        path = os.path.join(job.root, "test_generated_by_belljar.py")
        while os.path.lexists(path):
            path = path.removesuffix(".py") + "_.py"
        with open(path, "x", encoding="utf-8") as file:
            file.write(render.module(job.source_file, job.recipe, suite.best()))
        exam = Exam(job.root, path, job.source_file, job.function_name, configured, self._deadline - 0.2)
        # Plugins are slow to load, and matter only to a project that has settings for them.
        variables = {} if configured else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        try:
            return self._start("verdict", exam, exam.deadline, _MOST_SEEDS + 1, variables)
        finally:
            with contextlib.suppress(OSError):
                os.remove(path)

    def _start(
        self, module: str, order: object, deadline: float, seed: int, variables: dict[str, str] | None = None
    ) -> list[Any]:
        temporary = os.path.join(self._job.folder, "tmp")
        shutil.rmtree(temporary, ignore_errors=True)
        os.makedirs(temporary, exist_ok=True)
        variables = {"PYTHONHASHSEED": str(seed), "TMPDIR": temporary, "MALLOC_ARENA_MAX": "1", **(variables or {})}
        if module == "repeats":
            variables["TZ"] = _TIME_ZONES[(seed - 1) % len(_TIME_ZONES)]
        return in_new_python(module, order, self._job.folder, deadline, variables)
