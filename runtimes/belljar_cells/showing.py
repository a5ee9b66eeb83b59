"""Shows a value: as text always, as HTML if it is a table, and as a picture if it is one."""

from __future__ import annotations

import sys
from os import makedirs

from belljar_cells import errors, markup, refusals, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAX_TEXT = 50_000
MAX_HTML_BYTES = 200_000
# Rows and columns, each tried in turn until the table fits.
TABLE_SIZES = ((60, 20), (10, 10), (2, 4))
# As in belljar_figures.py, which cannot be loaded without matplotlib.
FIGURES = "/tmp/.figures"
MAX_FIGURES = 8
PYPLOT = "matplotlib.pyplot"


def _is_a(value: object, module: str, name: str) -> bool:
    """Imports nothing: with no such module loaded there is no such value."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and issubclass(type(value), kind)


def _is_styler(value: object) -> bool:
    return _is_a(value, "pandas.io.formats.style", "Styler")


def is_scalar(value: object) -> bool:
    """A number, string or boolean, numpy's and the standard library's included."""
    plain = issubclass(type(value), (int, float, complex, str))
    return plain or _is_a(value, "numbers", "Number") or _is_a(value, "numpy", "bool_")


def text_of(value: Any, limit: int) -> str:
    """Longer than `limit` if there is more."""
    return texts.start_of_repr(value.data if _is_styler(value) else value, limit)


class Screen:
    """What one call has shown besides its text."""

    def __init__(self) -> None:
        self.html = ""
        self.warnings: list[str] = []
        self._restricted = False

    def clear(self, restricted: bool) -> None:
        self.html, self.warnings, self._restricted = "", [], restricted
        # The figures of earlier calls have been taken away, so each may be shown again.
        start_over = getattr(getattr(sys.modules.get(PYPLOT), "show", None), "start_over", None)
        if start_over:
            start_over()

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def display(self, *values: object) -> None:
        """Shows each value as if it were the last expression of a cell, with its text on stdout."""
        for value in values:
            print(texts.cut(text_of(value, MAX_TEXT), MAX_TEXT))
            self.show(value)

    def show(self, value: object) -> None:
        if type(value).__module__ == "builtins":
            return
        try:
            if not self._show_picture(value):
                self._show_html(value)
        except Exception as error:
            reason = texts.cut(f"{texts.type_name(error)}: {errors.message_of(error)}", 200)
            self.warn(f"The {texts.type_name(value)} is shown as text only, because of {reason}")

    def _show_picture(self, value: Any) -> bool:
        figure = value.figure if _is_a(value, "matplotlib.axes", "Axes") else value
        is_figure = _is_a(figure, "matplotlib.figure", "Figure")
        png = _representation(value, "_repr_png_")
        if not is_figure and not isinstance(png, bytes):
            return False
        if self._restricted:
            self.warn(f"Restricted mode returns no pictures. {refusals.WAY_ON} to see them.")
        elif isinstance(png, bytes):
            _keep_picture(png)
        else:
            # With pyplot comes the code that keeps figures.
            __import__(PYPLOT)
            figure.show()
        return True

    def _show_html(self, value: object) -> None:
        room = MAX_HTML_BYTES - len(self.html.encode())
        too_large = False
        for html in _html_of(value):
            if len(html) <= 2 * MAX_HTML_BYTES and len((cleaned := markup.clean(html)).encode()) <= room:
                self.html += cleaned
                return
            too_large = True
        if too_large:
            self.warn(f"HTML was left out: a call returns at most {MAX_HTML_BYTES:,} bytes of it.")


def _html_of(value: Any) -> Iterator[str]:
    """Ever smaller forms."""
    table = value.to_frame() if _is_a(value, "pandas", "Series") else value
    if _is_a(table, "pandas", "DataFrame"):
        for rows, columns in TABLE_SIZES:
            yield table.to_html(max_rows=rows, max_cols=columns, show_dimensions="truncate", notebook=True)
    elif _is_styler(value):
        for rows, columns in TABLE_SIZES:
            yield value.to_html(max_rows=rows, max_columns=columns)
    elif isinstance(html := _representation(value, "_repr_html_"), str):
        yield html


def _representation(value: object, method: str) -> object:
    # Asked of the type, since a class has the method too, and a mock has every one.
    data = getattr(value, method)() if hasattr(type(value), method) else None
    return data[0] if isinstance(data, tuple) and data else data


def _keep_picture(png: bytes) -> None:
    makedirs(FIGURES, exist_ok=True)
    for number in range(1, MAX_FIGURES + 1):
        try:
            with open(f"{FIGURES}/{number}.png", "xb") as picture, open(f"{FIGURES}/{number}.json", "w") as record:
                picture.write(png)
                record.write('{"saved_as": []}')
            return
        except FileExistsError:
            continue
    open(f"{FIGURES}/more", "w").close()
