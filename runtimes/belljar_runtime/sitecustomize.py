"""Fits libraries to a sandbox with no screen, each once it has been imported.

A worker calls `install`. Every other Python of a project's sandbox finds this file on its PYTHONPATH.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

FOLDER = "/tmp/.belljar"
FIGURES = "_belljar_figures"
MAX_COLUMNS = 100
NO_PLOTLY = (
    "A plotly figure cannot become a picture here: there is no browser. Save it with fig.write_html(path),"
    " or draw it with matplotlib to see it."
)

_PathFinder = sys.modules["_frozen_importlib_external"].PathFinder


def figures() -> Any:
    """The module belljar_figures. Raises FileNotFoundError if the program has emptied /tmp."""
    if FIGURES not in sys.modules:
        with open(f"{FOLDER}/belljar_figures.py", "rb") as file:
            source = file.read()
        # matplotlib blames a warning on the first frame outside it, by module name or path. That must be the user's.
        module = type(sys)("matplotlib.belljar_figures")
        place = getattr(_PathFinder.find_spec("matplotlib"), "origin", FOLDER)
        exec(compile(source, f"{place}/belljar_figures", "exec"), vars(module))
        sys.modules[FIGURES] = module
    return sys.modules[FIGURES]


def _show_all_columns(pandas: Any) -> None:
    # It would fit a table to a terminal of 80 characters by leaving columns out.
    pandas.set_option("display.max_columns", MAX_COLUMNS)


def _show_all_polars_columns(polars: Any) -> None:
    polars.Config.set_tbl_cols(MAX_COLUMNS)
    # Else it would break names and numbers to fit 100 characters.
    polars.Config.set_tbl_width_chars(30 * MAX_COLUMNS)


def _explain_plotly(renderers: Any) -> None:
    # It would print megabytes of JavaScript.
    renderers.show = lambda *_, **__: print(NO_PLOTLY, file=sys.stderr)


def _slow_bars(_: Any) -> None:
    # With no terminal to overwrite it, each of ten states a second would be read.
    sys.modules["os"].environ.setdefault("TQDM_MININTERVAL", "10")


def _use_text_bars(notebook: Any) -> None:
    bars = sys.modules["tqdm.std"]
    vars(notebook).update(tqdm=bars.tqdm, tqdm_notebook=bars.tqdm, trange=bars.trange, tnrange=bars.trange)


_hooks: dict[str, Callable[[Any], object]] = {
    "matplotlib.pyplot": lambda pyplot: figures().adopt_pyplot(pyplot),
    "PIL.Image": lambda pillow: figures().adopt_pillow(pillow),
    "pandas": _show_all_columns,
    "polars": _show_all_polars_columns,
    "plotly.io._renderers": _explain_plotly,
    # Its own advice is to install a package that needs a browser.
    "plotly.io._kaleido": lambda export: setattr(export, "KALEIDO_REQUIRED_MSG", NO_PLOTLY),
    "tqdm.utils": _slow_bars,
    # Its thread would outlive the bar, and be missed at each rollback.
    "tqdm.std": lambda bars: setattr(bars.tqdm, "monitor_interval", 0),
    "tqdm.notebook": _use_text_bars,
}


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec: ModuleSpec | None = _PathFinder.find_spec(name, path, target) if name in _hooks else None
        if spec is None or not hasattr(spec.loader, "path"):  # A mere folder, or in an archive with a shared loader.
            return None
        execute = spec.loader.exec_module  # type: ignore[union-attr]

        def execute_and_fit(module: ModuleType) -> None:
            execute(module)
            _fit(name, module)

        vars(spec.loader)["exec_module"] = execute_and_fit
        return spec


def install(*only: str) -> None:
    for name in _hooks.keys() - set(only) if only else ():
        del _hooks[name]
    sys.meta_path.insert(0, _Finder)
    for name in _hooks.keys() & sys.modules.keys():
        _fit(name, sys.modules[name])


def after_import(name: str, hook: Callable[[Any], object]) -> None:
    _hooks[name] = hook
    if name in sys.modules:
        _fit(name, sys.modules[name])


def _fit(name: str, module: ModuleType) -> None:
    try:
        _hooks[name](module)
    except (AttributeError, FileNotFoundError):
        pass  # It is the project's own module of that name, or the program has emptied /tmp.


def _run_the_images_own() -> None:
    spec = _PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != FOLDER])
    if spec and spec.loader:
        module = sys.modules[__name__] = sys.modules["_frozen_importlib"].module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    install()
    _run_the_images_own()
