"""Puts what a Python cell shows in the form of E2B's results."""

from __future__ import annotations

import base64
import math
import os
import sys
from contextlib import suppress
from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from belljar_guest.wire import Message

FIELDS = {
    "text/plain": "text",
    "text/html": "html",
    "text/markdown": "markdown",
    "image/svg+xml": "svg",
    "image/png": "png",
    "image/jpeg": "jpeg",
    "application/pdf": "pdf",
    "text/latex": "latex",
    "application/json": "json",
    "application/javascript": "javascript",
    "e2b/data": "data",
    "e2b/chart": "chart",
}


def of(formats: Message, is_main: bool) -> Message:
    result: Message = {"type": "result", "is_main_result": is_main}
    for kind, value in formats.items():
        if kind in FIELDS:
            result[FIELDS[kind]] = _plain(value)
        else:
            result.setdefault("extra", {})[kind] = _plain(value)
    text = result.get("text")
    if isinstance(text, str) and len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        result["text"] = text[1:-1]
    return result


def own_formats(value: Any) -> Message:
    """Those that IPython lacks. A value that cannot have one still has its text."""
    with suppress(Exception):
        if isinstance(value, (list, dict)):
            return {"application/json": _plain(value)}
        if _is(value, "pandas", "DataFrame"):
            return {"e2b/data": _plain(value.to_dict(orient="list"))}
        if _is(value, "matplotlib.figure", "Figure"):
            return {"e2b/chart": _plain(__import__("e2b_charts").chart_figure_to_dict(value))}
    return {}


def add_formats(formatter: Any) -> None:
    usual = formatter.format

    def with_own(value: object, *arguments: object, **named: object) -> tuple[Message, Message]:
        formats, metadata = usual(value, *arguments, **named)
        return formats and {**own_formats(value), **formats}, metadata

    formatter.format = with_own


def show_pictures(pillow: Any, shell: Any) -> None:
    """An image that is shown, or saved under a name, is a result."""
    save = pillow.Image.save

    def show(image: Any, *_: object, **__: object) -> None:
        shell.display_pub.publish(shell.display_formatter.format(image)[0])

    def save_and_show(image: Any, fp: object, *arguments: object, **named: object) -> None:
        save(image, fp, *arguments, **named)
        # A figure that matplotlib saves is shown at the cell's end.
        if isinstance(fp, (str, os.PathLike)) and not sys._getframe(1).f_globals["__name__"].startswith("matplotlib"):
            show(image)

    pillow.Image.show, pillow.Image.save = show, save_and_show


def show_plotly(renderers: Any) -> None:
    """It refuses to show a figure without nbformat, of which it reads only the version."""
    renderers.nbformat = renderers.nbformat or SimpleNamespace(__version__="5")


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _plain(value: Any) -> Any:
    """As strict JSON has it."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, dict):
        return {key if isinstance(key, str) else str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [_plain(each) for each in value]
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return _plain(value.tolist()) if _is(value, "numpy", "generic") or _is(value, "numpy", "ndarray") else str(value)
