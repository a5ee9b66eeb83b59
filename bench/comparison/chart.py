"""The chart: print(1) by every contender, with a ready pool and back to back."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from html import escape

from .goals import number
from .rows import NAMES, Results
from .timing import CALLERS, Timing

WIDTH, TOP, LINE, FOOT = 880, 76, 30, 44
LATENCY_LEFT, LATENCY_WIDTH = 180, 330
RATE_LEFT, RATE_WIDTH = 600, 220

# It has a ground of its own, since a page's theme need not be the system's.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title, .name.ours { font-weight: 600 } .note { font-size: 12px; fill: #59636e }
.ground { fill: #ffffff; stroke: #d1d9e0 } .grid { stroke: #e4e8ec }
.mark { fill: #818b98; stroke: #818b98 } .mark.ours { fill: #0969da; stroke: #0969da }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 }
  .ground { fill: #0d1117; stroke: #3d444d } .grid { stroke: #262c36 }
  .mark.ours { fill: #4493f8; stroke: #4493f8 }
}
"""


def draw(results: Results) -> str:
    ready, sustained = results.timings["ready"], results.timings["sustained"]
    order = sorted(ready, key=lambda name: ready[name].p50)
    places = {name: TOP + LINE * index + LINE // 2 for index, name in enumerate(order)}
    height = TOP + LINE * len(order) + FOOT
    names = (_text(20, y, NAMES[name].replace("`", ""), _kind("name", name)) for name, y in places.items())
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"',
            f'  width="{WIDTH}" height="{height}" role="img">',
            "<title>print(1): the time of one call, and calls a second, for Belljar and its peers</title>",
            f"<style>{STYLE}</style>",
            f'<rect class="ground" x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="8"/>',
            *names,
            *_latencies(ready, places, height - FOOT),
            *_rates(sustained, places),
            "</svg>\n",
        ]
    )


def _latencies(timings: Mapping[str, Timing], places: Mapping[str, int], bottom: int) -> Iterator[str]:
    """Dots, since a bar's length means nothing on a logarithmic scale."""
    yield _text(LATENCY_LEFT, 28, "One call of print(1), in ms", "title")
    yield _text(LATENCY_LEFT, 48, "Dot and figure: p50. Line: to p99. Lower is better", "note")
    low = math.floor(math.log10(min(each.p50 for each in timings.values())))
    high = max(low + 1, math.ceil(math.log10(max(each.p99 or each.p50 for each in timings.values()))))

    def x(milliseconds: float) -> float:
        return round(LATENCY_LEFT + (math.log10(milliseconds) - low) / (high - low) * LATENCY_WIDTH, 1)

    for tick in (10.0**power for power in range(low, high + 1)):
        yield f'<path class="grid" d="M{x(tick)} {TOP}V{bottom}"/>'
        yield _text(x(tick), bottom + 16, f"{tick:,g}", "note", "middle")
    for name, y in places.items():
        median, tail, kind = timings[name].p50, timings[name].p99 or timings[name].p50, _kind("mark", name)
        yield f'<path class="{kind}" stroke-width="2" d="M{x(median)} {y}H{x(tail)}"/>'
        yield f'<circle class="{kind}" cx="{x(median)}" cy="{y}" r="5"/>'
        yield _text(x(tail) + 10, y, number(median))


def _rates(timings: Mapping[str, Timing], places: Mapping[str, int]) -> Iterator[str]:
    yield _text(RATE_LEFT, 28, "Calls a second", "title")
    yield _text(RATE_LEFT, 48, f"{CALLERS} callers, back to back. Higher is better", "note")
    rates = {name: timing.per_second or 0 for name, timing in timings.items()}
    for name, y in places.items():
        width = round(rates[name] / max(rates.values()) * RATE_WIDTH, 1)
        yield f'<rect class="{_kind("mark", name)}" x="{RATE_LEFT}" y="{y - 7}" width="{width}" height="14"/>'
        yield _text(RATE_LEFT + width + 8, y, number(rates[name]))


def _kind(kind: str, name: str) -> str:
    return f"{kind} ours" if name == "belljar" else kind


def _text(x: float, y: float, words: str, kind: str = "figure", anchor: str = "start") -> str:
    return f'<text class="{kind}" x="{x:g}" y="{y + 4:g}" text-anchor="{anchor}">{escape(words)}</text>'
