"""The texts of %vars and %modules, and the bounded list of variables."""

from __future__ import annotations

import sys

from belljar_cells import access, bindings, imports, refusals, texts

MAX_NAMES = 1000
MAX_NAME_CHARACTERS = 20_000
MAX_VALUE = 100
MAX_TEXT = 50_000


def first_names(variables: dict[str, int]) -> list[str]:
    names = sorted(variables)[:MAX_NAMES]
    room = MAX_NAME_CHARACTERS
    kept = []
    for name in names:
        spelled = name if name.isascii() else texts.valid(name)
        if len(spelled) <= room:
            kept.append(spelled)
            room -= len(spelled)
    return kept


def of_variables(namespace: dict[str, object]) -> str:
    names = sorted(bindings.variables(namespace))
    lines = ["Variables:"]
    room = MAX_TEXT
    for count, name in enumerate(names):
        value = namespace.get(name)
        line = f"  {texts.cut(name, 200)}: {texts.type_name(value)} = {_one_line(value)}"
        room -= len(line) + 1
        if room < 0:
            lines.append(f"  ... and {len(names) - count} more")
            break
        lines.append(line)
    return "\n".join(lines)


def _one_line(value: object) -> str:
    try:
        text = texts.start_of_repr(value, 10 * MAX_VALUE)
    except BaseException as error:
        refusals.take()
        return f"<repr() raised {texts.type_name(error)}>"
    lines = text.splitlines()
    return texts.cut(" ".join(text.split()) if len(lines) > 1 else "".join(lines), MAX_VALUE)


def of_modules(restricted: bool) -> str:
    with imports.StandardLibrary():
        if restricted:
            from importlib.util import find_spec

            names = access.STANDARD_MODULES | set(filter(find_spec, access.OPTIONAL_MODULES))
        else:
            from pkgutil import iter_modules

            found = {*sys.builtin_module_names, *(module.name for module in iter_modules())}
            names = frozenset(name for name in found if name.isidentifier() and name[0] != "_")
    listing = f"Modules that can be imported:\n  {', '.join(sorted(names))}"
    return f"{listing}\n{refusals.WAY_ON} for any other." if restricted else texts.cut(listing, MAX_TEXT)
