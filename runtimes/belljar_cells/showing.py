"""Shows a value: as text always, as HTML if it is a table, and as a picture if it is one."""

from __future__ import annotations

import re
import sys
from binascii import a2b_base64

from belljar_runtime import sitecustomize

from belljar_cells import errors, markup, refusals, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

MAX_TEXT = 50_000
MAX_HTML_BYTES = 200_000
# Rows and columns, each tried in turn until the table fits.
TABLE_SIZES = ((60, sitecustomize.MAX_COLUMNS), (60, 20), (10, 10), (2, 4))
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
# Text that says nothing of the value, such as <IPython.core.display.Markdown object>.
PLACEHOLDER = re.compile(r"(<[\w.<>]+( object)?( at 0x\w+)?>)?")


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
    if _is_styler(value):
        rows, columns = TABLE_SIZES[0]
        return texts.valid(value.to_string(max_rows=rows, max_columns=columns, delimiter="\t").rstrip("\n"))
    return texts.start_of_repr(value, limit)


class Screen:
    """What one call has shown besides its text."""

    def __init__(self) -> None:
        self.html = ""
        self.warnings: list[str] = []
        # A value's forms by media type. IPython's formatter takes over, and knows more of them.
        self.bundle_of: Callable[[object], dict[str, Any]] = _bundle_of
        self._restricted = False

    def clear(self, restricted: bool) -> None:
        self.html, self.warnings, self._restricted = "", [], restricted
        # The figures of earlier calls have been taken away, so each may be shown again.
        if sitecustomize.FIGURES in sys.modules:
            sitecustomize.figures().start_over()

    def show_open_figures(self) -> None:
        if sitecustomize.FIGURES in sys.modules:
            sitecustomize.figures().end_cell()

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def warn_of_failure(self, value: object, error: BaseException) -> None:
        reason = texts.cut(f"{texts.type_name(error)}: {errors.message_of(error)}", 200)
        self.warn(f"The {texts.type_name(value)} is shown as text only, because of {reason}")

    def display(self, *values: object) -> None:
        """Shows each value as if it were the last expression of a cell, with its text on stdout."""
        for value in values:
            text = texts.cut(text_of(value, MAX_TEXT), MAX_TEXT)
            print(text)
            self.show(value, text)

    def show(self, value: object, text: str) -> None:
        """All but the text, which has been given."""
        if type(value).__module__ == "builtins":
            return
        try:
            if tables := _tables_of(value):
                self._add_html(tables)
            elif not self.show_picture(value):
                self._publish(self.bundle_of(value), text, given=True)
        except Exception as error:
            self.warn_of_failure(value, error)

    def publish(self, bundle: dict[str, Any]) -> None:
        self._publish(bundle, str(bundle.get("text/plain", "")), given=False)

    def show_picture(self, value: Any) -> bool:
        """For the kinds that may also have been saved, and must still come back once."""
        figure = value.figure if _is_a(value, "matplotlib.axes", "Axes") else value
        if _is_a(figure, "matplotlib.figure", "Figure"):
            # With pyplot comes the code that keeps figures.
            self._keep(lambda: __import__("matplotlib.pyplot") and figure.show())
        elif _is_a(value, "PIL.Image", "Image"):
            self._keep(value.show)
        elif _is_a(value, "IPython.core.display", "Image") and type(value.data) is bytes:
            self._keep(lambda: sitecustomize.figures().keep_encoded(value.data, value.filename))
        else:
            return False
        return True

    def _keep(self, keep: Callable[[], object]) -> None:
        if self._restricted:
            self.warn(f"Restricted mode returns no pictures. {refusals.WAY_ON} to see them.")
        else:
            keep()

    def _publish(self, bundle: dict[str, Any], text: str, given: bool) -> None:
        if picture := next(filter(None, map(bundle.get, PICTURES)), None):
            content = a2b_base64(picture) if isinstance(picture, str) else picture
            self._keep(lambda: sitecustomize.figures().keep_encoded(content))
            return
        html = self._add_html(iter([bundle["text/html"]])) if isinstance(bundle.get("text/html"), str) else ""
        if "image/svg+xml" in bundle:
            self.warn("An SVG picture cannot be shown. Convert it to PNG.")
        if not self._restricted and PLACEHOLDER.fullmatch(text):
            forms = map(bundle.get, ("text/markdown", "text/latex", "application/json"))
            if better := next(filter(None, forms), None) or (html and markup.text_in(bundle["text/html"])):
                text, given = str(better), False
        if text and not given:
            print(texts.cut(text, MAX_TEXT))

    def _add_html(self, forms: Iterator[str]) -> str:
        """The first that fits."""
        room = MAX_HTML_BYTES - len(self.html.encode())
        for html in forms:
            if len(html) <= 2 * MAX_HTML_BYTES and len((cleaned := markup.clean(html)).encode()) <= room:
                self.html += cleaned
                return cleaned
        self.warn(f"HTML was left out: a call returns at most {MAX_HTML_BYTES:,} bytes of it.")
        return ""


def _tables_of(value: Any) -> Iterator[str] | None:
    """Ever smaller forms."""
    table = value.to_frame() if _is_a(value, "pandas", "Series") else value
    if _is_a(table, "pandas", "DataFrame"):
        options = {"show_dimensions": "truncate", "notebook": True}
        return (table.to_html(max_rows=rows, max_cols=columns, **options) for rows, columns in TABLE_SIZES)
    if _is_styler(value):
        return (value.to_html(max_rows=rows, max_columns=columns) for rows, columns in TABLE_SIZES)
    return None


def _bundle_of(value: object) -> dict[str, Any]:
    for kind, method in (("image/png", "_repr_png_"), ("text/html", "_repr_html_")):
        # Asked of the type, since a class has the method too, and a mock has every one.
        data = getattr(value, method)() if hasattr(type(value), method) else None
        if data:
            return {kind: data[0] if isinstance(data, tuple) else data}
    return {}
