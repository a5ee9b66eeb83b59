"""Lets cells import the modules of the project, and keeps those out of our own use of the standard library."""

from __future__ import annotations

import builtins
import sys
from os import getcwd, listdir
from os.path import isfile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

# A plain interpreter has these before it looks at any project.
STARTED_WITH = {"os", "io", "abc", "stat", "site", "codecs", "encodings", "posixpath", "genericpath", "__main__"}
MIN_RECURSION_LIMIT = 1000

_PathFinder = sys.modules["_frozen_importlib_external"].PathFinder
_BUILTINS = dict(vars(builtins))


class _Project:
    folder = ""

    def __init__(self) -> None:
        self.library_path: list[str] = []
        self.preloaded: set[str] = set()
        self.finders = (0, "")
        # The library's modules whose names the project has taken.
        self.displaced: dict[str, ModuleType] = {}


_project = _Project()


def begin() -> None:
    """In the project's folder, before the first cell."""
    _project.folder = getcwd()
    _project.library_path = [entry for entry in sys.path if entry not in ("", _project.folder)]
    _project.preloaded = set(sys.modules) - STARTED_WITH - set(sys.builtin_module_names)


def follow_the_project(text: str, namespace: dict[str, object]) -> None:
    """Before each cell in full mode."""
    # A finder trusts its listing while the folder's time is the same, and remembers a missing folder for good.
    # To look at every path would copy a page of the snapshot for each, so that is done only when there are new ones.
    if _finders() != _project.finders:
        for path in list(sys.path_importer_cache):
            if path.startswith(_project.folder) or not path.startswith("/"):
                del sys.path_importer_cache[path]
        _project.finders = _finders()
    if "import" in text:
        # A project's own ast.py is found as in plain Python, though the library's was loaded before the first cell.
        names = _modules_of_the_project() & _project.preloaded
        _project.preloaded -= names
        held = set(map(id, namespace.values())) if names else ()
        _project.displaced.update(_take_out({name for name in names if id(sys.modules.get(name)) not in held}))


def _finders() -> tuple[int, str]:
    """How many paths have one, and the newest."""
    return len(sys.path_importer_cache), next(reversed(sys.path_importer_cache), "")


def project_entries() -> list[str]:
    try:
        return listdir(_project.folder)
    except OSError:
        return []


def project_namespaces() -> list[dict[str, object]]:
    """Those of the project's modules that are loaded."""
    packages = _modules_of_the_project() - STARTED_WITH - _project.preloaded
    scopes = [getattr(sys.modules[name], "__dict__", {}) for name in _loaded(packages)]
    return [scope for scope in scopes if str(scope.get("__file__")).startswith(f"{_project.folder}/")]


def _modules_of_the_project() -> set[str]:
    return {
        entry.removesuffix(".py")
        for entry in project_entries()
        if entry.endswith(".py") or ("." not in entry and isfile(f"{_project.folder}/{entry}/__init__.py"))
    }


def _loaded(packages: set[str]) -> list[str]:
    return [name for name in list(sys.modules) if name.partition(".")[0] in packages] if packages else []


def _take_out(packages: set[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in _loaded(packages)}


class StandardLibrary:
    """Within this, library code works whatever the cells have done to builtins, and imports nothing of the project."""

    def __enter__(self) -> None:
        current = vars(builtins)
        self._limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(self._limit, MIN_RECURSION_LIMIT))
        self._deleted = _BUILTINS.keys() - current.keys()
        self._patched = {name: value for name, value in current.items() if _BUILTINS.get(name, value) is not value}
        current.update(_BUILTINS)
        self._taken = {
            name
            for name in _modules_of_the_project() - STARTED_WITH - _project.preloaded
            if _PathFinder.find_spec(name, _project.library_path)
        }
        self._path = sys.path
        sys.path = [*_project.library_path, *sys.path]
        self._own = _take_out(self._taken)
        displaced = _project.displaced.items()
        sys.modules.update({name: module for name, module in displaced if name.partition(".")[0] in self._taken})

    def __exit__(self, *_: object) -> None:
        _project.displaced.update(_take_out(self._taken))
        sys.modules.update(self._own)
        sys.path = self._path
        vars(builtins).update(self._patched)
        for name in self._deleted:
            del vars(builtins)[name]
        sys.setrecursionlimit(self._limit)
