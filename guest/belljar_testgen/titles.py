"""Names each test for what it expects, and for what sets its input apart from the others'."""

from __future__ import annotations

import math
import re
from collections import Counter

from belljar_testgen import naming
from belljar_testgen.messages import RESULT, Behaviour
from belljar_testgen.outcome import Trial
from belljar_testgen.subject import HISTORY, RECEIVER, Slot, Subject
from belljar_testgen.texts import WORDS
from belljar_testgen.values import OMITTED, File, Make, Members, Raw, Value, is_number

_EMPTY = {'""': "empty_string", "[]": "empty_list", "{}": "empty_dict", "()": "empty_tuple", "set()": "empty_set"}
_KNOWN_WORDS = {word.lower() for word in (*WORDS, "abc", "Ada", "Lovelace", "Alan", "Turing", "grace", "hopper")}


def is_tidy(text: str) -> bool:
    """Whether its words are whole ones."""
    return len(text) < 25 and all(word.lower() in _KNOWN_WORDS for word in re.findall("[A-Za-z]{3,}", text))


def traits(value: Value) -> list[str]:
    """What can be said of a value, each as the end of a sentence about it. The plainest come first."""
    if value is None or isinstance(value, bool):
        return [f"is_{value}".lower()]
    if isinstance(value, (int, float)):
        if not is_number(value):
            return ["is_nan" if math.isnan(value) else "is_infinite"]
        return ["is_zero" if value == 0 else "is_negative" if value < 0 else "is_positive"]
    if isinstance(value, str):
        return _of_text(value)
    if isinstance(value, File):
        return ["is_missing" if value.content is None else "exists" if value.content else "is_empty"]
    if isinstance(value, Raw):
        name = re.fullmatch(r"[\w.]*?(\w+)|\"(\w{1,16})\"", value.text)
        return ["is_omitted"] if value is OMITTED else [f"is_{name[1] or name[2]}".lower()] if name else []
    if isinstance(value, Make):
        return traits(value.arguments[0]) if value.callee.startswith(("np.", "pd.S")) and value.arguments else []
    items = list(value.items if isinstance(value, Members) else value) if isinstance(value, (list, tuple, dict, Members)) else None
    if items is None:
        return []
    found = ["is_empty" if not items else "has_one_item" if len(items) == 1 else "has_several_items"]
    if any(each in items[:index] for index, each in enumerate(items[:20])):
        found.append("has_duplicates")
    if items and all(map(is_number, items)):
        found += ["has_negatives"] * (min(items) < 0) + ["has_a_zero"] * (0 in items)
        if len(set(items)) > 2:
            found.append("is_sorted" if items == sorted(items) else "is_descending" if items == sorted(items)[::-1] else "is_unsorted")
    return found + ["has_an_empty_item"] * any(each in ("", []) for each in items)


def name_all(subject: Subject, trials: list[Trial]) -> list[str]:
    target = subject.target
    stem = "_".join([*(word for owner in target.owners for word in naming.words(owner.name)), target.node.name.strip("_")])
    described = [[text for slot, value in zip(subject.slots, each.case) for text in _describe(slot, value)] for each in trials]
    shared = Counter(text for texts in described for text in texts)
    names: list[str] = []
    for trial, texts in zip(trials, described):
        start = f"test_{stem}_{_expectation(trial.outcome.behaviour)}".rstrip("_")
        telling = sorted(texts, key=lambda text: shared[text])
        options = [f"{start}_when_{text}" for text in telling[:3]]
        options += [f"{options[0]}_and_{text}" for text in telling[1:]]
        name = next((each for each in options if each not in names and len(each) < 90), options[0] if options else start)
        names.append(name)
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


def _describe(slot: Slot, value: Value) -> list[str]:
    if slot.role == HISTORY:
        return [f"{value[-1].callee[1:]}_was_called"] if value else []
    name = slot.name.strip("_").lower()
    if slot.role == RECEIVER and isinstance(value, Make):
        parts = zip(value.labels, slot.options.ranked[0][1].parts, value.arguments)
        named = [(label or shape.name, each) for label, shape, each in parts]
        return [f"{label}_{text}".lower() for label, each in named if label for text in _facts(each)]
    return [f"{name}_{text}" for text in _facts(value)]


def _facts(value: Value) -> list[str]:
    found = traits(value)
    word = _word(repr(value).replace("'", '"')) if isinstance(value, (int, float, str)) else ""
    if word and found[:1] not in (["is_zero"], ["is_empty"], ["is_true"], ["is_false"]):
        found.insert(found == ["is_negative"], f"is_{word}")
    return found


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
        return f"returns_{word}" if word else ""
    if first.subject.startswith("captured."):
        return "prints"
    if first.subject.startswith(("Path(", "not Path(")):
        return "removes_the_file" if first.subject.startswith("not") else "writes_the_file"
    changed = re.fullmatch(r"(?:\w+\.)*_*(\w+)", first.subject)
    return f"changes_{changed[1].lower()}" if changed and not first.subject.startswith(RESULT) else ""
