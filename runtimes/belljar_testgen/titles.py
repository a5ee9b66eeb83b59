"""Names each test for what it expects, and for what sets its input apart from the others'."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator

from belljar_testgen import naming
from belljar_testgen.messages import RESULT, Behaviour
from belljar_testgen.observe import Trial
from belljar_testgen.subject import HISTORY, LATER, Subject
from belljar_testgen.values import OMITTED, Case, File, Make, Members, Raw, Value, is_number, parts, text

_LONGEST = 88
_EMPTY = {'""': "empty_string", "[]": "empty_list", "{}": "empty_dict", "()": "empty_tuple", "set()": "empty_set"}
_PLAIN = "has_many_items is_positive has_several_items is_one_word is_unsorted is_omitted has_mixed_case".split()


def traits(value: Value) -> list[str]:
    """What can be said of a value, each as the end of a sentence about it. The plainest come first."""
    if value is None or isinstance(value, bool):
        return [f"is_{value}".lower()]
    if isinstance(value, (int, float)):
        if not is_number(value):
            return ["is_nan" if math.isnan(value) else "is_infinite"]
        return ["is_zero" if value == 0 else "is_negative" if value < 0 else "is_positive"]
    if isinstance(value, (str, bytes)):
        return _of_text(value if isinstance(value, str) else value.decode("latin-1"))
    if isinstance(value, File):
        return ["is_missing" if value.content is None else "exists" if value.content else "is_empty"]
    if isinstance(value, Raw):
        name = re.fullmatch(r"[\w.]*?(\w+)|\"(\w{1,16})\"", value.text)
        return ["is_omitted"] if value is OMITTED else [f"is_{name[1] or name[2]}".lower()] if name else []
    if isinstance(value, Make) and value.callee in ("date", "datetime"):
        return ["is_" + "_".join(f"{each:02}" for each in value.arguments[:3] if type(each) is int)]
    if isinstance(value, Make):
        return traits(value.arguments[0]) if value.callee.startswith(("np.", "pd.S")) and value.arguments else []
    if not isinstance(value, (list, tuple, dict, Members)):
        return []
    items = list(value.items if isinstance(value, Members) else value)
    found = ["is_empty" if not items else "has_one_item" if len(items) == 1 else "has_several_items"]
    found += ["has_many_items"] * (len(items) > 3)
    if any(each in items[:index] for index, each in enumerate(items[:20])):
        found.append("has_duplicates")
    if items and all(map(is_number, items)):
        found += ["has_negatives"] * (min(items) < 0) + ["has_a_zero"] * (0 in items)
        if len(set(items)) > 2:
            orders = {"is_sorted": sorted(items), "is_descending": sorted(items)[::-1], "is_unsorted": items}
            found.append(next(name for name, order in orders.items() if order == items))
    return found + ["has_an_empty_item"] * any(each in ("", []) for each in items)


def name_all(subject: Subject, trials: list[Trial], constants: list[Value]) -> list[str]:
    target = subject.target
    owners = [word for owner in target.owners for word in naming.words(owner.name)]
    stem = "_".join([*owners, target.node.name.strip("_")])
    described = [dict(_facts(subject, each.case, constants)) for each in trials]
    shared = Counter(fact for facts in described for fact in facts)
    names: list[str] = []
    for trial, facts in zip(trials, described):
        start = f"test_{stem}_{_expectation(trial.outcome.behaviour)}".rstrip("_")
        telling = sorted(facts, key=lambda fact: (shared[fact] == len(trials), facts[fact], shared[fact]))
        options = [f"{start}_when_{fact}" for fact in telling[:1]]
        options += [f"{options[0]}_and_{fact}" for fact in telling[1:3] if facts[fact] < 2]
        options += [f"{start}_when_{fact}" for fact in telling[1:]]
        fitting = (each for each in options if each not in names and len(each) < _LONGEST)
        names.append(next(fitting, start))
    return names


def _of_text(text: str) -> list[str]:
    if not text.strip():
        return ["is_blank" if text else "is_empty"]
    facts = {
        "is_one_character": len(text) == 1,
        "is_one_word": len(text) > 1 and text.isalpha(),
        "has_several_words": len(text.split()) > 1,
        "is_a_number": bool(re.fullmatch(r"-?\d+(\.\d+)?", text)),
        "is_upper_case": text.isupper(),
        "has_mixed_case": text != text.lower() and text != text.upper(),
        "has_digits": bool(re.search(r"\d", text) and re.search(r"[^\d.-]", text)),
        "has_punctuation": bool(re.search(r"[^\w\s]", text)),
        "has_outer_spaces": text != text.strip(" "),
        "is_not_ascii": not text.isascii(),
    }
    return [name for name, holds in facts.items() if holds]


def _facts(subject: Subject, case: Case, constants: list[Value]) -> Iterator[tuple[str, int]]:
    """Each with a rank: a value that the code mentions, then an edge, then whatever else there is to say."""
    named = {word.lower() if isinstance(word, str) else word for word in constants} - {1, 2}
    seen = set()
    for route, value in parts(case):
        slot = subject.slots[route[0]]
        name = subject.name_at(case, route).strip("_").lower()
        if slot.role == HISTORY:
            if len(route) == 1 and value:
                times = {1: "", 2: "_twice"}.get(sum(each.callee == value[-1].callee for each in value), "_often")
                yield f"{value[-1].callee.strip('._')}_was_called{times}", 1
        elif isinstance(value, Make) and any(value.callee == each.text for each in subject.sources):
            yield f"{name}_comes_from_{value.callee.rpartition('.')[2]}", -1
        # The items of a list have its name.
        elif slot.role != LATER and name not in seen and name.isascii() and name.isidentifier():
            seen.add(name)
            # What lies deep inside an argument, or in the receiver, is less likely to be the point.
            aside = len(route) > 1
            is_scalar = isinstance(value, (int, float, str)) and not isinstance(value, bool) and bool(value)
            word = _word(text(value)) if is_scalar else ""
            if word:
                is_named = (value.lower() if isinstance(value, str) else value) in named
                yield f"{name}_is_{word}", 0 if is_named else 2 + aside
            # A date is one value among many, and no edge.
            is_date = isinstance(value, Make) and value.callee in ("date", "datetime")
            yield from ((f"{name}_{each}", 1 + aside + 2 * (is_date or each in _PLAIN)) for each in traits(value))


def _word(literal: str) -> str:
    """A short literal as a part of a name."""
    if re.fullmatch(r"-?\d{1,7}(\.\d{1,2})?", literal):
        return literal.removesuffix(".0").replace("-", "minus_").replace(".", "_point_")
    match = re.fullmatch(r'"([A-Za-z]{1,12})"|(True|False|None)|\w+\.([A-Z_]+)', literal)
    return "".join(filter(None, match.groups())).lower() if match else _EMPTY.get(literal, "")


def _expectation(behaviour: Behaviour) -> str:
    if behaviour.raised:
        name = behaviour.raised.name.rpartition(".")[2]
        return "exits" if name == "SystemExit" else "raises_" + "_".join(naming.words(name))
    first = behaviour.checks[0]
    if first.subject == RESULT:
        word = _word(first.expected[3:])
        if "list(" in behaviour.form or "collect(" in behaviour.form:
            return "yields_nothing" if word else ""
        return f"returns_{word}" if word and "_point_" not in word else ""
    if first.unchanged:
        return "changes_nothing"
    if first.subject.startswith("captured."):
        return "prints"
    if first.subject.startswith(("Path(", "not Path(")):
        return "removes_the_file" if first.subject.startswith("not") else "writes_the_file"
    changed = re.fullmatch(r"(?:\w+\.)*_*(\w+)", first.subject)
    return f"changes_{changed[1].lower()}" if changed and not first.subject.startswith(RESULT) else ""
