"""Learns how the file's functions are called: from its docstrings, and from the project's code, manual and tests."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic
from typing import Any

from belljar_testgen import calls, guards, source
from belljar_testgen.children import Death, in_fork
from belljar_testgen.lab import Lab
from belljar_testgen.messages import Job, Script, Sighting, brief
from belljar_testgen.observe import Outcome
from belljar_testgen.recorder import Recorder
from belljar_testgen.world import CASE

PATIENT_STEPS = 500_000
_DOCUMENTED, _ELSEWHERE = 9, 1
_USAGE_ERROR = 4
_MOST_FILES, _MOST_RELATED, _MOST_TESTS = 3000, 12, 400
_PROMPT = re.compile(r"^( *)>>> ?(.*(?:\n *\.\.\. .*)*)((?:\n(?! *>>>) *\S.*)*)", re.MULTILINE)
_ARROW = re.compile(r"\s*(?:#\s*)?(?:=+>|-+>|==?|➞|→|(?:should |must |will )?returns?:?|gives|is)\s*(.+)")
_NOTHING = object()


class Examples:
    def __init__(self, job: Job, tree: ast.Module, lab: Lab, recorder: Callable[[], Recorder]) -> None:
        self._lab = lab
        self._recorder = recorder
        self._deadline = monotonic() + (job.deadline - monotonic()) * 0.2
        self._callees = {each.callee: each.key for each in source.definitions(tree) if each.callee}
        documented = (
            each for each in ast.walk(tree) if isinstance(each, (ast.Module, ast.ClassDef, *source.FUNCTIONS))
        )
        self._docstrings = list(filter(None, map(ast.get_docstring, documented)))
        self._related = dict(_related(job, set(self._callees)))

    def find(self) -> Iterator[Sighting]:
        for bonus, texts, work in (
            (_DOCUMENTED, self._docstrings, self._run_docstrings),
            (_ELSEWHERE, list(self._related.values()), self._run_project),
        ):
            ran = in_fork(work, self._deadline + 1 - monotonic()) if texts else []
            mentioned = [each for text in texts for each, _ in self._mentions(text)]
            for each in (*(() if isinstance(ran, Death) else ran), *mentioned):
                yield each._replace(bonus=0 if each.is_inner else bonus)

    def _mentions(self, text: str) -> Iterator[tuple[Sighting, str | None]]:
        """Each call in code or prose, and what it is said to give, as in `double(2) -> 4`."""
        matches = re.finditer(r"(?<!\w)(?<!def )(?<!class )(\w+) ?\(", text)
        for match in itertools.islice((each for each in matches if each[1] in self._callees), 40):
            before, rest = text[: match.start()].rpartition("\n")[2], text[match.start() : match.start() + 600]
            ends = [index + 1 for index, letter in enumerate(rest) if letter == ")"][:12]
            for end in itertools.islice((each for each in ends if calls.expression(rest[:each])), 1):
                arrow = _ARROW.match(rest[end:].partition("\n")[0])
                claim = arrow[1].strip().rstrip(".,;`") if arrow and not re.search(r"[-(+*.]\s*$", before) else ""
                is_claimed = _literal(claim) is not _NOTHING and not (">>>" in before and "==" in rest[end : end + 4])
                yield Sighting(self._callees[match[1]], rest[:end]), claim if is_claimed else None

    def _run_docstrings(self) -> list[Sighting]:
        recorder = self._recorder()
        sessions = [list(_session(text)) for text in self._docstrings]
        sessions += [[(each.call, claim)] for text in self._docstrings for each, claim in self._mentions(text) if claim]
        return [each for session in sessions for each in self._run(session, recorder)] + recorder.sightings

    def _run(self, session: list[tuple[str, str | None]], recorder: Recorder) -> Iterator[Sighting]:
        """Yields the calls that contradict a claim, while it is clear which call is to blame."""
        guards.limit_memory()
        scope, is_clear = dict(vars(self._lab.names.module)), True
        for code, claim in itertools.takewhile(lambda _: monotonic() < self._deadline, session):
            start = len(recorder.sightings)
            act = functools.partial(_attempt, code, claim, scope)
            outcome = self._lab.run(Script("None"), PATIENT_STEPS, 1, act=act)
            made = [each for each in recorder.sightings[start:] if not each.is_inner]
            made = [each for each in made if not each.function.endswith("__init__")] or made
            if is_clear and claim and outcome.remark and len(made) == 1 and not (outcome.fault or outcome.touches):
                claimed = f"raises {claim.splitlines()[-1].strip()}" if "Traceback" in claim else f"is {claim.strip()}"
                how = f"its docstring says that {brief(code)} {brief(claimed)}, but the code {outcome.remark}"
                yield from (each._replace(complaint=how) for each, _ in ((made[0], ""), *self._mentions(code)))
            # Later examples may count on what this one was to leave behind.
            is_clear = is_clear and not (outcome.changed_state or outcome.fault or outcome.remark.startswith("raises"))

    def _run_project(self) -> list[Sighting]:
        recorder = self._recorder()
        for text in self._related.values():
            list(self._run([(code, None) for code, _ in _session(text)], recorder))
        tests = [path for path in self._related if re.search(r"/(test[^/]*|[^/]*_test)\.py$", path)]
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        options = "-s --tb=no --assert=plain -o addopts= -p no:cacheprovider --continue-on-collection-errors".split()
        with contextlib.suppress(BaseException):
            # A conftest.py often needs packages that these few tests do not.
            if tests and __import__("pytest").main([*options, *tests], plugins=[self]) == _USAGE_ERROR:
                __import__("pytest").main([*options, "--noconftest", *tests], plugins=[self])
        return recorder.sightings

    def pytest_runtestloop(self, session: Any) -> bool:
        """The project's own tests run under the same guards as the search's calls."""
        items = session.items[:: len(session.items) // _MOST_TESTS + 1]
        for item, following in zip(items, [*items[1:], None]):
            if monotonic() < self._deadline:
                self._lab.guards.watch(1)
                item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
                self._lab.guards.rest()
        return True


def literals(docstring: str) -> list[str]:
    """The lists and strings that prose mentions, which are often inputs."""
    return re.findall(r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]|\"[^\"\n]*\"|'[^'\n]*'", docstring[:5000])[:20]


def _related(job: Job, callees: set[str]) -> list[tuple[str, str]]:
    """The project's files that name the module or its package, and most of its functions and classes."""
    paths: list[Path] = []
    for folder, folders, files in itertools.islice(os.walk(job.root), _MOST_FILES):
        folders[:] = sorted(each for each in folders if not re.match(r"\.|site-packages|node_modules", each))
        paths += [Path(folder, each) for each in sorted(files) if each.endswith((".py", ".md", ".rst"))]
    stem, found = Path(job.source_file).stem.strip("_"), []
    for path in paths[:_MOST_FILES]:
        with contextlib.suppress(OSError, ValueError):
            text = path.read_text("utf-8") if path.is_file() and path.stat().st_size < 200_000 else ""
            is_other = path != Path(job.root, job.source_file) and "generated by Belljar" not in text[:300]
            if is_other and (stem in text or job.recipe.module.partition(".")[0] in text):
                named = len(callees.intersection(re.findall(r"\w+", text)))
                found += [(-named * (1 + 3 * (stem in path.name)), str(path), text)] * bool(named)
    return [(path, text) for _, path, text in sorted(found)[:_MOST_RELATED]]


def _session(text: str) -> Iterator[tuple[str, str | None]]:
    """Each statement after a `>>>`, and what it is said to give. The doctest module refuses sloppy indents."""
    for match in _PROMPT.finditer(text):
        code = re.sub(r"\n *\.\.\. ", "\n", match[2]).strip()
        claim = "\n".join(line.removeprefix(match[1]) for line in match[3].split("\n")[1:])
        node = calls.expression(code)
        if not claim and isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq):
            is_literal = _literal(ast.unparse(node.comparators[0])) is not _NOTHING
            code, claim = (ast.unparse(node.left), ast.unparse(node.comparators[0])) if is_literal else (code, "")
        yield code, claim if claim and "+SKIP" not in match[2] else None


def _attempt(code: str, claim: str | None, scope: dict[str, Any], *_: object) -> Outcome:
    output: Any = sys.stdout
    try:
        value = eval(compile(code, CASE, "eval" if calls.expression(code) else "exec"), scope)
    except (Exception, SystemExit) as error:
        name = type(error).__name__
        return Outcome(remark="" if name in (claim or "") else brief(f"raises {name}: {error}"))
    return Outcome(remark=_judge(claim, value, output.getvalue()) if claim else "")


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip())
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return _NOTHING


def _judge(claim: str, value: Any, printed: str) -> str:
    if " at 0x" in claim or claim.strip().startswith(("<generator", "<coroutine")):
        return ""
    shown = printed + ("" if value is None else repr(value))
    pattern = ".*".join(re.escape("".join(part.split())) for part in claim.replace("<BLANKLINE>", "").split("...", 4))
    if any(re.fullmatch(pattern, "".join(text.split())) for text in (shown[:5000], str(value)[:5000])):
        return ""
    # Prose often follows an example without a blank line.
    first = claim.partition("\n")[0]
    claimed = [each for each in map(_literal, (claim, first)) if each is not _NOTHING]
    if any(_agrees(each, value) for each in claimed) or first.strip() == shown.strip():
        return ""
    if not printed and calls.expression(first) is None and not first.strip().startswith(("<", "[", "{", "Traceback")):
        return ""
    return brief(f"prints {printed!r}" if printed and value is None else f"gives {value!r}")


def _agrees(claimed: Any, value: Any) -> bool:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(claimed, (list, tuple)) and isinstance(value, (list, tuple)):
        return len(claimed) == len(value) and all(map(_agrees, claimed, value))
    if isinstance(value, float) and isinstance(claimed, (int, float)):
        decimals = len(repr(claimed).partition(".")[2])
        return math.isclose(claimed, value) or (decimals > 1 and round(value, decimals) == claimed)
    return (claimed == value) is True
