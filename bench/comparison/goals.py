"""The goals, and whether a run has met them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .rows import NAMES, ROWS, Results


@dataclass(frozen=True)
class Goal:
    """One of Belljar's figures in a row, divided by a peer's median there, or by its rate."""

    row: str
    peer: str
    bound: float
    figure: str = "p50"
    own: str = "belljar"
    title: str = ""


GOALS = (
    Goal("ready", "bare", 0.2),
    Goal("ready", "docker", 0.02),
    Goal("ready", "bare", 1, "p99"),
    Goal("exit", "bare", 0.3),
    Goal("modules", "bare", 0.15),
    Goal("sustained", "bare", 1.5, "rate"),
    Goal("sustained", "docker", 30, "rate"),
    Goal("project", "bare", 1, "rate"),
    Goal("bash", "bare", 0.22, "rate"),
    Goal("pandas", "bare", 0.1),
    Goal("chart", "bare", 0.25),
    Goal("node-ready", "bare", 0.25),
    Goal("node-sustained", "bare", 0.8, "rate"),
    Goal("cpu", "bare", 1.03),
    Goal("start", "docker", 1, own="run", title="A whole `belljar run`, with no server"),
    Goal("start", "docker", 3, own="mcp", title="`belljar mcp`, from start to tool list"),
)
MOST_MEGABYTES = 350
# A JVM's own timers always tick, so this stands for none.
MOST_PERCENT_OF_A_CORE = 0.1


@dataclass(frozen=True)
class Verdict:
    measure: str
    ours: str
    against: str
    ratio: str
    goal: str
    met: bool


def number(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 999.5 else f"{value:#.3g}".rstrip(".")


def judge(results: Results) -> Iterator[Verdict]:
    """Leaves out a goal whose figures this run did not take."""
    for goal in GOALS:
        timings = results.timings.get(goal.row, {})
        if goal.peer not in timings:
            continue
        own, peer, is_rate = timings[goal.own], timings[goal.peer], goal.figure == "rate"
        ours = {"p50": own.p50, "p99": own.p99, "rate": own.per_second}[goal.figure]
        theirs, unit = (peer.per_second, "/s") if is_rate else (peer.p50, " ms")
        if ours is not None and theirs is not None:
            ratio = ours / theirs
            yield Verdict(
                f"{goal.title or ROWS[goal.row].title}: {goal.figure}",
                number(ours) + unit,
                f"{NAMES[goal.peer]}{', p50' if goal.figure == 'p99' else ''}: {number(theirs)}{unit}",
                number(ratio),
                f"at {'least' if is_rate else 'most'} {goal.bound}",
                ratio >= goal.bound if is_rate else ratio <= goal.bound,
            )
    if idle := results.at_rest:
        size = f"{idle.megabytes:.0f} MB in {idle.processes} processes; the JVM has {idle.jvm_megabytes:.0f}"
        limit = f"at most {MOST_MEGABYTES} MB"
        yield Verdict("Idle server: memory", size, "", "", limit, idle.megabytes <= MOST_MEGABYTES)
        grown = idle.megabytes_after_calls
        yield Verdict("The same, 5 s after its calls", f"{grown:.0f} MB", "", "", limit, grown <= MOST_MEGABYTES)
        share, limit = idle.percent_of_a_core, f"at most {MOST_PERCENT_OF_A_CORE}%"
        yield Verdict("Idle server: CPU", f"{share:.3f}% of a core", "", "", limit, share <= MOST_PERCENT_OF_A_CORE)
