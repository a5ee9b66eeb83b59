"""A run's figures as Markdown, and their places in a page."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence

from .goals import judge, number
from .rows import NAMES, ROWS, Results
from .timing import Timing

PLACES = ("goals", "timings")


def goals(results: Results) -> list[Sequence[str]]:
    head = ("Measure", "Belljar", "Against", "Ratio", "Goal", "Result")
    verdicts = judge(results)
    return [
        head,
        *((v.measure, v.ours, v.against, v.ratio, v.goal, "met" if v.met else "**missed**") for v in verdicts),
    ]


def timings(results: Results) -> list[Sequence[str]]:
    lines: list[Sequence[str]] = [("Measure", "Run by", "Calls", "p50, ms", "p99, ms", "Calls a second")]
    for row, contenders in results.timings.items():
        for place, (name, timing) in enumerate(contenders.items()):
            lines.append(("" if place else ROWS[row].title, NAMES[name], *_figures(timing)))
    return lines


def _figures(timing: Timing) -> Iterable[str]:
    yield f"{len(timing.milliseconds):,}"
    yield from ("" if each is None else number(each) for each in (timing.p50, timing.p99, timing.per_second))


def as_markdown(table: Sequence[Sequence[str]]) -> str:
    head, *lines = ("| " + " | ".join(line) + " |" for line in table)
    return "\n".join([head, "|" + "---|" * len(table[0]), *lines])


def as_columns(table: Sequence[Sequence[str]]) -> str:
    plain = [[re.sub(r"[`*]", "", cell) for cell in line] for line in table]
    widths = [max(map(len, column)) for column in zip(*plain)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in plain)


def filled(page: str, texts: Mapping[str, str]) -> str:
    """The page, with each text between the two comments that name its place."""
    for place, text in texts.items():
        opening, closing = f"<!-- bench/speed: {place} -->\n", "<!-- /bench/speed -->"
        before, _, rest = page.partition(opening)
        _, found, after = rest.partition(closing)
        if not found:
            sys.exit(f"The page lacks {opening.strip()} or the {closing} after it.")
        page = f"{before}{opening}\n{text}\n\n{closing}{after}"
    return page
