"""Works out how a test module at the project's root can import the source file."""

from __future__ import annotations

import ast
import keyword
import os
import re
import sys
from importlib.machinery import PathFinder

from belljar_testgen.messages import Recipe
from belljar_testgen.names import is_reserved
from belljar_testgen.values import quote

HERE = "Path(__file__).resolve().parent"
_LOADED_BY_PYTEST = "__main__ __init__ conftest test pytest _pytest py pluggy iniconfig packaging pygments".split()
CONFIGURATIONS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")


def recipes(root: str, source_file: str, tree: ast.Module) -> list[Recipe]:
    """The ways that may work, likeliest first. Only an import can tell which folder the project expects on the path."""
    *folders, filename = source_file.split("/")
    stem = filename.removesuffix(".py")
    parts = folders if stem == "__init__" and folders else [*folders, stem]
    alias = _alias(parts[-1], tree)
    levels = max((node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)), default=0)
    top = max(len(folders) - levels, 0)
    while top and os.path.isfile(os.path.join(root, *folders[:top], "__init__.py")):
        top -= 1
    if levels > len(folders):
        return [_by_path(root, [], parts, alias, [])]

    found = []
    likeliest = folders.index("src") + 1 if "src" in folders[:top] else top
    if likeliest == len(folders) and "src" not in folders and _is_importable(parts):
        likeliest = 0
    for base in dict.fromkeys((likeliest, top, *range(top))):
        # A script's neighbours are imported by their bare names.
        for extra in ([], [folders]) if base < len(folders) else ([],):
            path = [folders[:base], *extra]
            if filename.endswith(".py") and not is_taken(parts[base]) and "." not in "".join(parts[base:]):
                found.append(_by_name(root, parts[base:], alias, path))
                # A folder without __init__.py loses to a library of its name.
                if not _origin(parts[base]):
                    continue
            if base == len(folders):
                found.append(_from_file([*folders, filename], alias, [] if is_taken(stem) else path))
                found.append(_from_file([*folders, filename], alias, path))
            elif base == top:
                found.append(_by_path(root, folders[: base + 1], parts[base + 1 :], alias, extra))
    return list(dict.fromkeys(found))


def is_taken(name: str) -> bool:
    """Whether Python or pytest has a top-level module of this name, which the project's cannot take the place of."""
    origin = _origin(name)
    is_standard = origin.startswith(os.path.dirname(os.__file__)) and "-packages/" not in origin
    return is_standard or name in sys.builtin_module_names or name in _LOADED_BY_PYTEST


def _origin(name: str) -> str:
    spec = PathFinder.find_spec(name)
    return (spec and spec.origin) or ""


def is_configured(root: str) -> bool:
    return any(os.path.isfile(os.path.join(root, name)) for name in ("conftest.py", *CONFIGURATIONS))


def _is_importable(parts: list[str]) -> bool:
    return _are_names(parts) and not is_taken(parts[0])


def _are_names(parts: list[str]) -> bool:
    return all(part.isidentifier() and part.isascii() and not keyword.iskeyword(part) for part in parts)


def _alias(stem: str, tree: ast.Module) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_") or "source"
    bound = {getattr(node, "name", None) or getattr(node, "id", None) for node in ast.walk(tree)}
    if name[0].isdigit() or name.lower().startswith(("test", "pytest")):
        return f"module_{name}"
    return f"{name}_module" if is_reserved(name) or is_taken(name) or name in bound else name


def _by_name(root: str, parts: list[str], alias: str, path: list[list[str]]) -> Recipe:
    # By default pytest puts the test's own folder on the path, but not when that is a package, or if told otherwise.
    if not (os.path.isfile(os.path.join(root, "__init__.py")) or _sets_import_mode(root)):
        path = [folder for folder in path if folder]
    imports = ("import sys", "from pathlib import Path") if path else ()
    module = ".".join(parts)
    if _are_names(parts):
        return Recipe(alias, module, imports, _insertions(path), plain=True)
    binding = f"{alias} = importlib.import_module({quote(module)})"
    return Recipe(alias, module, ("import importlib", *imports), (*_insertions(path), binding), plain=False)


def _from_file(file: list[str], alias: str, path: list[list[str]]) -> Recipe:
    module = f"{alias}_under_test"
    imports = ("import importlib.machinery", "import importlib.util", "import sys", "from pathlib import Path")
    prelude = (
        *_insertions(path),
        f"_loader = importlib.machinery.SourceFileLoader({quote(module)}, str({_place(file)}))",
        f"{alias} = importlib.util.module_from_spec(importlib.util.spec_from_loader(_loader.name, _loader))",
        f"sys.modules[_loader.name] = {alias}",
        f"_loader.exec_module({alias})",
    )
    return Recipe(alias, module, imports, prelude, plain=False)


def _by_path(root: str, package: list[str], rest: list[str], alias: str, path: list[list[str]]) -> Recipe:
    """Loads a package under another name than its folder's, so that its relative imports work."""
    name = f"{alias}_package"
    module = ".".join([name, *(part for part in rest if part != "__init__")])
    if os.path.isfile(os.path.join(root, *package, "__init__.py")):
        imports = ("import importlib.util",)
        loading: tuple[str, ...] = (
            f"_spec = importlib.util.spec_from_file_location({quote(name)}, {_place([*package, '__init__.py'])})",
            "sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)",
            "_spec.loader.exec_module(sys.modules[_spec.name])",
        )
    else:
        imports = ("import importlib",)
        loading = (
            f"sys.modules[{quote(name)}] = type(sys)({quote(name)})",
            f"sys.modules[{quote(name)}].__path__ = [str({_place(package)})]",
        )
    prelude = (*_insertions(path), *loading, f"{alias} = importlib.import_module({quote(module)})")
    return Recipe(alias, module, (*imports, "import sys", "from pathlib import Path"), prelude, plain=False)


def _insertions(path: list[list[str]]) -> tuple[str, ...]:
    return tuple(f"sys.path.insert(0, str({_place(folder)}))" for folder in path)


def _place(parts: list[str]) -> str:
    return f"{HERE} / {quote('/'.join(parts))}" if parts else HERE


def _sets_import_mode(root: str) -> bool:
    for name in CONFIGURATIONS:
        if os.path.isfile(os.path.join(root, name)):
            with open(os.path.join(root, name), "rb") as file:
                if b"import-mode" in file.read(1 << 20):
                    return True
    return False
