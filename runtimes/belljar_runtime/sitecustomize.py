"""Waits for pyplot to be imported, and then has its figures kept: see belljar_figures.py.

A worker calls `install`. Every other Python of a project's sandbox finds this file on its PYTHONPATH.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

FOLDER = "/tmp/.belljar"
PYPLOT = "matplotlib.pyplot"

_PathFinder = sys.modules["_frozen_importlib_external"].PathFinder


class _PyplotFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec: ModuleSpec | None = _PathFinder.find_spec(name, path, target) if name == PYPLOT else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adopt(module: ModuleType) -> None:
                execute(module)
                _adopt(module)

            vars(spec.loader)["exec_module"] = execute_and_adopt
        return spec


def install() -> None:
    sys.meta_path.insert(0, _PyplotFinder)
    if PYPLOT in sys.modules:
        _adopt(sys.modules[PYPLOT])


def _adopt(pyplot: ModuleType) -> None:
    try:
        with open(f"{FOLDER}/belljar_figures.py", "rb") as file:
            source = file.read()
    except FileNotFoundError:
        return  # The program has emptied /tmp.
    # matplotlib blames a warning on the first frame outside it, by module name or path. That must be the user's.
    namespace = {"__name__": "matplotlib.belljar_figures"}
    exec(compile(source, f"{pyplot.__file__}/belljar_figures", "exec"), namespace)


def _run_the_images_own() -> None:
    spec = _PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != FOLDER])
    if spec and spec.loader:
        module = sys.modules[__name__] = sys.modules["_frozen_importlib"].module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    install()
    _run_the_images_own()
