"""Finds the examples in docstrings, and checks the code against what they claim."""

from __future__ import annotations

import ast
import builtins
import functools
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from belljar_testgen import calls
from belljar_testgen.lab import Lab
from belljar_testgen.messages import brief
from belljar_testgen.names import HELPERS
from belljar_testgen.source import last_name
from belljar_testgen.subject import Subject
from belljar_testgen.values import Case

PATIENT_STEPS = 500_000
_PROMPT = re.compile(r"^( *)>>> ?(.*(?:\n *\.\.\. .*)*)((?:\n(?! *>>>) *\S.*)*)", re.MULTILINE)
_ARROW = re.compile(r"\s*(?:#\s*)?(?:=+>|-+>|==?|➞|→|(?:should |must |will )?returns?:?|gives|is)\s*(.+)")
_NOTHING = object()


class Example(NamedTuple):
    case: Case
    text: str
    claim: str | None
    # What the claim is about, if that is more than the call, as in `round(mean([1, 2]), 1)`.
    wrapper: str = "{}"


def find(docstrings: list[str], subject: Subject) -> list[Example]:
    found = [each for text in docstrings for each in (*_doctests(text, subject), *_informal(text, subject))]
    return found[:40]


def literals(docstring: str) -> list[Any]:
    """The lists and strings that prose mentions, which are often inputs."""
    found = []
    for match in re.finditer(r"\[.*\]|\[[^\[\]]*\]|\"[^\"\n]*\"|'[^'\n]*'", docstring[:5000]):
        values = [_literal(text) for text in (match.group(), *re.findall(r"\[[^\[\]]*\]", match.group()))]
        found += [values[0]] if isinstance(values[0], (list, str)) else [v for v in values if isinstance(v, list)]
    return found[:20]


def disagreements(found: Iterable[Example], subject: Subject, lab: Lab) -> Iterator[tuple[Example, str]]:
    """Each example that the code contradicts, with a sentence that says how."""
    has_state = False
    for example in found:
        claim = example.claim
        if claim is None:
            continue
        script = subject.script(example.case)
        whole = script._replace(call=example.wrapper.replace("{}", script.call))
        outcome = lab.run(whole, PATIENT_STEPS, 1, judge=functools.partial(_judge, claim))
        if outcome.remark and not (outcome.fault or outcome.touches or has_state):
            claimed = f"raises {claim.splitlines()[-1].strip()}" if "Traceback" in claim else f"is {claim.strip()}"
            yield (
                example,
                f"its docstring says that {brief(example.text)} {brief(claimed)}, but the code {outcome.remark}",
            )
        # Later examples may count on what this one left behind.
        has_state = has_state or bool(outcome.changed_state)


def _doctests(docstring: str, subject: Subject) -> Iterator[Example]:
    variables: dict[str, ast.expr] = {}
    histories: dict[str, list[ast.Call]] = {}
    # A claim is judged only while the session's state can be rebuilt: no variable has been passed to a call that may
    # have changed it, and nothing was done for its side effect.
    passed: set[str] = set()
    is_known = True

    class Substitution(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return variables.get(node.id, node)

    for match in _PROMPT.finditer(docstring):
        source = re.sub(r"\n *\.\.\. ", "\n", match[2])
        claim: str | None = "\n".join(line.removeprefix(match[1]) for line in match[3].split("\n")[1:]) or None
        try:
            (statement,) = ast.parse(source.strip()).body
        except (SyntaxError, ValueError):
            continue
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            variables[statement.targets[0].id] = Substitution().visit(statement.value)
            histories[statement.targets[0].id] = []
        elif not isinstance(statement, (ast.Expr, ast.Import, ast.ImportFrom)):
            is_known = False
        if not isinstance(statement, ast.Expr):
            continue
        node = statement.value
        if claim is None and isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq):
            claim = ast.unparse(node.comparators[0])
            node = node.left
        used = [each.id for each in ast.walk(node) if isinstance(each, ast.Name) and each.id in variables]
        receiver = last_name(getattr(getattr(node, "func", node), "value", node))
        node = Substitution().visit(node)
        inner = next((e for e in ast.walk(node) if isinstance(e, ast.expr) and calls.is_call_of(e, subject)), None)
        case = calls.read(inner, subject, [step for name in used for step in histories[name]]) if inner else None
        if inner and case is not None:
            wrapper = ast.unparse(node).replace(ast.unparse(inner), "{}", 1)
            is_fresh = is_known and not passed.intersection(used)
            can_judge = is_fresh and "+SKIP" not in source and wrapper.count("{}") == 1 and _is_plain(wrapper)
            yield Example(case, ast.unparse(node), claim if can_judge else None, wrapper)
        if isinstance(node, ast.Call):
            passed.update(name for name in used if name != receiver and not isinstance(variables[name], ast.Constant))
            if receiver in histories:
                histories[receiver].append(node)
            elif claim is None and not inner:
                is_known = False


def _is_plain(wrapper: str) -> bool:
    """Whether no other function of the project's could be to blame."""
    names = (each.id for each in ast.walk(ast.parse(wrapper)) if isinstance(each, ast.Name))
    return all(hasattr(builtins, name) or name in HELPERS for name in names)


def _informal(docstring: str, subject: Subject) -> Iterator[Example]:
    """Such as `double(2) -> 4`."""
    for match in re.finditer(rf"(?<![\w.]){re.escape(subject.target.node.name)} ?\(", docstring):
        before = docstring[: match.start()].rpartition("\n")[2]
        rest = docstring[match.start() :][:600]
        for end in [index + 1 for index, letter in enumerate(rest) if letter == ")"][:12]:
            node = calls.expression(rest[:end])
            if node is None:
                continue
            case = calls.read(node, subject)
            arrow = _ARROW.match(rest[end:].partition("\n")[0])
            claim = (
                arrow[1].strip().rstrip(".,;`") if arrow and not before.rstrip().endswith(("(", "+", "-", "*")) else ""
            )
            if case is not None and (">>>" not in before or calls.expression(rest.partition("\n")[0]) is None):
                yield Example(case, ast.unparse(node), None if _literal(claim) is _NOTHING else claim)
            break


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip())
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return _NOTHING


def _judge(claim: str, value: Any, printed: str, error: BaseException | None) -> str:
    if error is not None:
        return "" if type(error).__name__ in claim else brief(f"raises {type(error).__name__}: {error}")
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
