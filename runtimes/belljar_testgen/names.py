"""What the tests call things, so that no name of the user's hides one of theirs or is collected by pytest."""

from __future__ import annotations

import builtins
import contextlib
import keyword
import re
import sys
from types import ModuleType
from typing import Any

from belljar_testgen.messages import RESULT, Recipe

HELPERS = {
    **{name: f"import {name}" for name in ("asyncio", "copy", "io", "itertools", "math", "pytest")},
    **{name: f"from datetime import {name}" for name in ("date", "datetime", "time", "timedelta", "timezone")},
    "Decimal": "from decimal import Decimal",
    "Fraction": "from fractions import Fraction",
    "Path": "from pathlib import Path",
    "SimpleNamespace": "from types import SimpleNamespace",
    "UUID": "from uuid import UUID",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}
_OWN = {RESULT, "capsys", "captured", "monkeypatch", "tmp_path", "raised", "collect", "entered", "fresh_state"}
_PRELUDES = {"sys", "importlib", "_spec", "_loader"}
_SPECIAL_TO_PYTEST = re.compile(r"test|Test|pytest|(setup|teardown|setUp|tearDown)(_?(module|function|Module))?$")


def is_reserved(name: str) -> bool:
    return (
        name in HELPERS
        or name in _OWN
        or name in _PRELUDES
        or hasattr(builtins, name)
        or keyword.iskeyword(name)
        or bool(_SPECIAL_TO_PYTEST.match(name))
    )


class Names:
    """Cases are evaluated in `namespace`, which has what the test module will import."""

    def __init__(self, module: ModuleType, recipe: Recipe) -> None:
        self.module = module
        self.alias = recipe.alias
        self._recipe = recipe
        self.namespace: dict[str, Any] = {recipe.alias: module}
        self.imports = dict(HELPERS)
        if recipe.plain:
            package, _, name = recipe.module.rpartition(".")
            renamed = "" if name == recipe.alias else f" as {recipe.alias}"
            if not package or getattr(sys.modules.get(package), name, None) is not module:
                self.imports[recipe.alias] = f"import {recipe.module}" + (f" as {recipe.alias}" if package else renamed)
            else:
                self.imports[recipe.alias] = f"from {package} import {name}{renamed}"

    def member(self, name: str) -> str:
        """The text for a global of the module under test."""
        value = vars(self.module).get(name)
        is_test_case = isinstance(value, type) and any(base.__name__ == "TestCase" for base in value.__mro__)
        if not self._recipe.plain or is_reserved(name) or name == self.alias or is_test_case:
            return f"{self.alias}.{name}"
        self.namespace[name] = value
        self.imports[name] = f"from {self._recipe.module} import {name}"
        return name

    def of_class(self, kind: type) -> str | None:
        """The text for a class, unless no import can reach it."""
        first, dot, rest = kind.__qualname__.partition(".")
        if kind.__module__ == "builtins":
            return first if getattr(builtins, first, None) is kind else None
        home = sys.modules.get(kind.__module__)
        outermost = found = getattr(home, first, None)
        for part in filter(None, rest.split(".")):
            found = getattr(found, part, None)
        if found is not kind:
            return None
        known = vars(self.module).get(first)
        is_nameable = all(part.isidentifier() for part in kind.__module__.split(".")) and (
            self._recipe.plain or kind.__module__.partition(".")[0] != self._recipe.module.partition(".")[0]
        )
        is_free = (known is None or known is outermost) and self.namespace.get(first, outermost) is outermost
        if home is not self.module and is_nameable and is_free and not is_reserved(first):
            self.namespace[first] = outermost
            self.imports[first] = f"from {kind.__module__} import {first}"
            return kind.__qualname__
        return self.member(first) + dot + rest if known is outermost else None

    def variable(self, wanted: str, taken: set[str]) -> str:
        """A name for a local variable of a test."""
        while is_reserved(wanted) or wanted in taken or wanted == self.alias or self._is_imported(wanted):
            wanted = f"the_{wanted}"
        taken.add(wanted)
        return wanted

    def provide(self, used: tuple[str, ...]) -> None:
        """Imports the helpers among these names. That waits until now because some take long."""
        for name in used:
            if name in HELPERS and name not in self.namespace:
                exec(HELPERS[name], self.namespace)

    def adopt(self, imports: tuple[tuple[str, str], ...]) -> None:
        """Takes over the names that another process has given out."""
        for name, statement in imports:
            if name not in HELPERS and name != self.alias:
                with contextlib.suppress(ImportError):
                    exec(statement, self.namespace)

    def _is_imported(self, name: str) -> bool:
        return callable(vars(self.module).get(name))
