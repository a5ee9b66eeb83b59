"""A quiet account's latency, on an idle server and while another account floods the queue.

The bound is three times the idle p99, plus one run's wait. One run's wait is the mean time for which one of the flood's
runs holds its place, during the flood: places in use, divided by runs a second. Under first come, first served, the
quiet account would wait for a whole queue of them.
"""

from __future__ import annotations

import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from harness import Service, percentile
from soak_calls import ONCE, ended
from soak_client import AFTER_BUSY_SECONDS, BusyError, Client, metric

SAMPLES = 200
PAUSE_SECONDS = 0.02
LEAD_IN_SECONDS = 2
PLACES = 8
# One flood fills the cores, and the other only the places. That takes long runs, since starts are paced.
FILLS_THE_PLACES = ("bash", "sleep 0.6", "")
FLOODS = (("python", "print(1)", "1\n"), FILLS_THE_PLACES)


def latency(quiet: Client) -> float:
    """In milliseconds. A quiet account is never told `busy`."""
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    ended(quiet.call(ONCE, language="python", code="print(1)"), "1\n")
    return (time.perf_counter() - start) * 1000


def once(job: tuple[str, str, str], client: Client) -> None:
    language, code, stdout = job
    ended(client.call(ONCE, language=language, code=code), stdout)


def flood(client: Client, job: Callable[[Client], None], over: threading.Event) -> None:
    while not over.is_set():
        try:
            job(client)
        except BusyError:
            time.sleep(AFTER_BUSY_SECONDS)
    client.hang_up()


def beside(flooders: list[Client], quiet: Client, scraper: Client) -> tuple[list[float], float, float, float]:
    """The quiet account's latencies, one run's wait, and the mean numbers of places in use and of calls that wait."""
    time.sleep(LEAD_IN_SECONDS)
    start, done = time.monotonic(), sum(len(each.run_ids) for each in flooders)
    latencies, places, waiting = [], [], []
    for sample in range(SAMPLES):
        latencies.append(latency(quiet))
        if sample % 20 == 0:
            places.append(metric(scraper, "belljar_queue_running"))
            waiting.append(metric(scraper, "belljar_queue_waiting"))
    runs = max(1, sum(len(each.run_ids) for each in flooders) - done)
    used = statistics.mean(places)
    return latencies, used * (time.monotonic() - start) / runs * 1000, used, statistics.mean(waiting)


def measure(service: Service, scraper: Client, callers: int) -> list[str]:
    """Returns what failed."""
    quiet = Client(service.port, service.new_key("quiet"), "quiet")
    key = service.new_key("flood")
    flooders = [Client(service.port, key, "flood") for _ in range(callers)]
    idle = [latency(quiet) for _ in range(SAMPLES + 20)][20:]
    print(f"\n{'a quiet print(1), ms':<26}{'p50':>8}{'p99':>8}{'one run':>9}{'bound':>8}{'places':>8}{'queue':>7}")
    print(f"{'idle':<26}{percentile(idle, 50):>8.1f}{percentile(idle, 99):>8.1f}")
    failures = []
    for job in FLOODS:
        over = threading.Event()
        with ThreadPoolExecutor(callers) as threads:
            floods = [threads.submit(flood, each, partial(once, job), over) for each in flooders]
            try:
                latencies, one_run, places, queue = beside(flooders, quiet, scraper)
            finally:
                over.set()
        for each in floods:
            each.result()
        median, p99, bound = percentile(latencies, 50), percentile(latencies, 99), 3 * percentile(idle, 99) + one_run
        figures = f"{median:>8.1f}{p99:>8.1f}{one_run:>9.1f}{bound:>8.1f}{places:>8.1f}{queue:>7.0f}"
        print(f"{'in a flood of ' + job[1]:<26}{figures}")
        if job == FILLS_THE_PLACES and places <= PLACES - 2:
            failures.append(f"a flood of {job[1]} held {places:.1f} of {PLACES} places, and may have all but one")
        if p99 > bound:
            failures.append(f"in a flood of {job[1]}, the quiet account's p99 is {p99:.0f} ms, over {bound:.0f} ms")
    quiet.hang_up()
    return failures
