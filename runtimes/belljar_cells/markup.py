"""Reduces HTML to tables and plain formatting. Any other tag becomes text, so nothing in it can run or load."""

from __future__ import annotations

import re

from belljar_cells import imports, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

TAGS = frozenset(
    "table caption thead tbody tfoot tr th td div span p pre code b i em strong small sub sup ul ol li dl dt dd"
    " h1 h2 h3 h4 h5 h6 br hr".split()
)
EMPTY_TAGS = ("br", "hr")
ATTRIBUTES = {"colspan": r"\d{1,4}", "rowspan": r"\d{1,4}", "border": r"\d", "class": "dataframe", "id": r"T_\w+"}
# What a pandas Styler writes for the cells of its own table, as far as it is colour and type.
SELECTORS = r"#T_\w+(, #T_\w+)*"
DECLARATION = r"(color|background-color|font-weight|font-style|text-align): *([\w#. -]+|rgba?\([\d.,% ]+\))"
CONTROLS = r"[\x00-\x08\x0b-\x1f]"


def clean(markup: str, drop_other_tags: bool = False) -> str:
    with imports.StandardLibrary():
        from html import escape
        from html.parser import HTMLParser

    pieces: list[str] = []
    unclosed: list[str] = []

    class Cleaner(HTMLParser):
        in_style = False

        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            if tag in TAGS:
                pieces.append(f"<{tag}{''.join(_harmless_attributes(attrs))}>")
                if tag not in EMPTY_TAGS:
                    unclosed.append(tag)
            elif drop_other_tags:
                self.in_style = tag in ("style", "script")
            elif tag == "style" and "table" not in unclosed:
                self.in_style = True
            else:
                self.handle_data(self.get_starttag_text() or "")

        def handle_endtag(self, tag: str) -> None:
            if self.in_style:
                self.in_style = False
            elif tag not in TAGS:
                self.handle_data("" if drop_other_tags else f"</{tag}>")
            elif tag in unclosed:
                while (closed := unclosed.pop()) != tag:
                    pieces.append(f"</{closed}>")
                pieces.append(f"</{tag}>")

        def handle_data(self, data: str) -> None:
            if not self.in_style:
                pieces.append(escape(data, quote=False))
            elif rules := "".join(_harmless_rules(data)):
                pieces.append(f"<style>{rules}</style>")

    cleaner = Cleaner()
    cleaner.feed(texts.valid(markup))
    cleaner.close()
    pieces += (f"</{tag}>" for tag in reversed(unclosed))
    return re.sub(CONTROLS, "\ufffd", "".join(pieces)).strip()


def text_in(markup: str) -> str:
    """What a browser would show, with a line for each row or block, and tabs between cells."""
    with imports.StandardLibrary():
        from html import unescape

    text = re.sub(r"<style>.*?</style>|(?<=>)\s*\n\s*(?=<)", "", clean(markup, drop_other_tags=True))
    text = re.sub(r"</(tr|p|div|pre|li|dd|dt|caption|h\d)>|<[bh]r>", "\n", re.sub(r"</t[dh]>(?=<t[dh])", "\t", text))
    return unescape(re.sub(r"<[^>]*>", "", text)).strip("\n")


def _harmless_attributes(attributes: list[tuple[str, str | None]]) -> Iterator[str]:
    for name, value in attributes:
        if name in ATTRIBUTES and re.fullmatch(ATTRIBUTES[name], value or ""):
            yield f' {name}="{value}"'


def _harmless_rules(sheet: str) -> Iterator[str]:
    for rule in sheet.split("}"):
        selectors, _, block = (part.strip() for part in rule.partition("{"))
        kept = [each for each in map(str.strip, block.split(";")) if re.fullmatch(DECLARATION, each)]
        if kept and re.fullmatch(SELECTORS, selectors):
            yield f"{selectors} {{{'; '.join(kept)}}}"
