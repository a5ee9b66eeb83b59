"""Who runs what in each row, and how often."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace

from harness.kernel import Kernel

from . import containers, idle
from .belljar import Belljar
from .callers import Caller, in_this_process
from .image import Image
from .programs import BASH, CHART, CPU_BOUND, EXIT, IN_A_PROJECT, MODULES, NODE, PANDAS, PRINT, SKLEARN, Program
from .timing import CALLERS, Entrant, Timing, back_to_back, in_turns

# Each contender's name in the tables.
NAMES = {
    "belljar": "Belljar",
    "run": "`belljar run`",
    "mcp": "`belljar mcp`",
    "bare": "No sandbox",
    "bubblewrap": "Cold bubblewrap",
    "docker": "Hardened `docker run`",
    "gvisor": "Docker with gVisor",
    "llm-sandbox": "llm-sandbox, pooled",
    "ipykernel": "ipykernel",
}
OURS = ("belljar", "run", "mcp")
PEERS = tuple(name for name in NAMES if name not in OURS)
NEED_DOCKER = {"docker", "gvisor", "llm-sandbox"}
IDLE = "idle"


@dataclass(frozen=True)
class Row:
    title: str
    program: Program
    calls: dict[str, int]
    sustained: bool = False
    # Calls to the server before the clock starts, and how long it takes to replace a sandbox of this kind.
    warm_up: int = 200
    refill_seconds: float = 0


def _everyone(*calls: int) -> dict[str, int]:
    return dict(zip(("belljar", *PEERS), calls))


ROWS = {
    "ready": Row("`print(1)`, pool ready", PRINT, _everyone(400, 200, 100, 100, 100, 100, 100)),
    "exit": Row("The same, ending in `sys.exit(0)`", EXIT, _everyone(200, 200)),
    "modules": Row("Six common standard modules", MODULES, _everyone(200, 100)),
    "sustained": Row("`print(1)`, back to back", PRINT, _everyone(5000, 5000, 400, 40, 24, 60, 400), sustained=True),
    "project": Row("The same through `code_execute`", IN_A_PROJECT, _everyone(3000, 3000), sustained=True),
    "bash": Row("`echo 1` in Bash, back to back", BASH, _everyone(5000, 20000), sustained=True),
    "pandas": Row("Import pandas and sum a column", PANDAS, _everyone(50, 15), warm_up=20, refill_seconds=0.06),
    "chart": Row("pandas and a saved chart", CHART, _everyone(25, 11), warm_up=5, refill_seconds=0.06),
    "sklearn": Row("Import scikit-learn and fit a line", SKLEARN, _everyone(11, 7), warm_up=2, refill_seconds=0.06),
    "node-ready": Row("Node one-liner, pool ready", NODE, _everyone(100, 100), warm_up=50, refill_seconds=0.2),
    "node-sustained": Row("Node one-liner, back to back", NODE, _everyone(400, 400), sustained=True, warm_up=50),
    "cpu": Row("CPU-bound work", CPU_BOUND, _everyone(13, 13), warm_up=1),
    "start": Row("From a cold start", PRINT, {"run": 11, "mcp": 11, "docker": 11}),
}


@dataclass
class Results:
    timings: dict[str, dict[str, Timing]] = field(default_factory=dict)
    at_rest: idle.Idle | None = None


@dataclass(frozen=True)
class Bench:
    belljar: Belljar
    image: Image
    peers: Collection[str]
    quick: bool

    def measure(self, name: str, results: Results) -> None:
        """Each row has a server of its own, so that its figures do not depend on which rows came before."""
        if name == IDLE:
            with self.belljar.server() as server:
                results.at_rest = idle.weigh(server, 3 if self.quick else 10)
            return
        row = ROWS[name]
        if row.program in (PANDAS, CHART, SKLEARN):
            self.image.require_bytecode()
        names = [each for each in row.calls if each in OURS or each in self.peers]
        if row.sustained:
            results.timings[name] = {each: self._alone(row, each) for each in names}
        else:
            with self._entrants(row, names) as entrants:
                results.timings[name] = in_turns(row.program, entrants)

    def _alone(self, row: Row, name: str) -> Timing:
        with self._entrants(row, [name]) as (entrant,):
            return back_to_back(row.program, entrant)

    @contextmanager
    def _entrants(self, row: Row, names: Sequence[str]) -> Iterator[list[Entrant]]:
        with ExitStack() as stack:
            entrants = [self._entrant(row, name, stack) for name in names]
            yield [replace(each, calls=_fewer(each)) for each in entrants] if self.quick else entrants

    def _entrant(self, row: Row, name: str, stack: ExitStack) -> Entrant:
        calls = row.calls[name]
        if name == "belljar":
            server = stack.enter_context(self.belljar.server())
            return Entrant(name, server.caller, calls, row.warm_up, row.refill_seconds)
        if name == "llm-sandbox":
            pooled = stack.enter_context(containers.llm_sandbox(CALLERS))
            return Entrant(name, lambda program: nullcontext(pooled(program)), calls, CALLERS, 0.05)
        return {
            "run": Entrant(name, self.belljar.whole_run, calls, 2, 0.1),
            "mcp": Entrant(name, self.belljar.tool_list, calls, 2, 0.1),
            "bare": Entrant(name, self.image.unconfined, calls, min(row.warm_up, 2 + calls // 10)),
            "bubblewrap": Entrant(name, self.image.bubblewrapped, calls, 20),
            "docker": Entrant(name, containers.docker_run, calls, 2, 0.05),
            "gvisor": Entrant(name, containers.gvisor_run, calls, 2, 0.05),
            "ipykernel": Entrant(name, _kernel, calls, 50),
        }[name]


def _fewer(entrant: Entrant) -> int:
    return max(3, entrant.calls // 5 if entrant.name in ("belljar", "bare") else entrant.calls // 20)


@contextmanager
def _kernel(program: Program) -> Iterator[Caller]:
    kernel = Kernel()
    kernel.start()
    try:
        yield in_this_process(program, kernel.run)
    finally:
        kernel.close()
