"""A quiet account with a large idle session, beside a chat product's many sessions, large projects and photos."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import soak_fairness as fairness
from harness import Service, percentile
from soak_calls import ended
from soak_client import Client, expect

# Room for the sessions, and not for all of the large runs at once.
MEMORY_MIB_PER_USER = 16
OTHER_MEMORY_MIB = 1024
LARGE_CALLERS = 6
PHOTO_CALLERS = 2
CHAT_CALLERS = 4
# A large run takes many seconds, and the quiet account must never have waited for one.
LONGEST_WAIT_MS = 1000
KEPT = 256 << 20
LARGE_FILES = "for i in 1 2 3 4; do head -c 100M /dev/urandom > large$i; done"
# The noise is the same in every process, and a file that is saved unchanged is not shown.
PHOTO = """import uuid
from PIL import Image
Image.effect_noise((4000, 3000), 40).convert('RGB').save('photo.jpg', quality=90, comment=uuid.uuid4().hex)"""


def flags(users: int) -> list[str]:
    memory = users * MEMORY_MIB_PER_USER + OTHER_MEMORY_MIB
    return [
        "--confirm=off",
        "--allow-weak-limits=off",
        f"--concurrency={fairness.PLACES}",
        f"--total-memory={memory}MiB",
    ]


def large(client: Client) -> None:
    ended(client.call("code_execute", language="bash", code="cat large? | wc -c", timeout=120), f"{400 << 20}\n")


def photo(client: Client) -> None:
    result = client.call("code_execute", language="python", code=PHOTO, project=client.name, timeout=120)
    ended(result, "")
    expect("the number of pictures", len(result["images"]), 1)


def cell(client: Client, code: str, wanted: str) -> None:
    result = client.call("execute_python", code=code)
    expect(f"the session of {client.user or client.account}", (result["result"], result["state"]), (wanted, "kept"))


def visit(users: list[Client], code: str) -> None:
    def one(user: Client) -> None:
        cell(user, code.format(user.user), repr(user.user))
        user.hang_up()

    with ThreadPoolExecutor(CHAT_CALLERS) as threads:
        list(threads.map(one, users))


def measure(service: Service, count: int) -> list[str]:
    """Returns what failed. A wrong answer, a lost session, and `busy` for a session or the quiet account are raised."""
    scraper = Client(service.port, service.new_key("scraper", "metrics"), "scraper")
    quiet, chat, bulk, photos = (
        Client(service.port, service.new_key(name), name) for name in ("quiet", "chat", "bulk", "photos")
    )
    quiet.call("execute_python", code=f"kept = b'x' * {KEPT}", mode="full")
    ended(bulk.call("code_execute", language="bash", code=LARGE_FILES, timeout=120), "")
    users = [Client(service.port, chat.key, "chat", user=f"user{number}") for number in range(count)]
    start = time.monotonic()
    visit(users, "name = '{}'\nname")
    print(f"\n{count} users opened a session each in {time.monotonic() - start:.0f} s")
    idle = [fairness.latency(quiet) for _ in range(fairness.SAMPLES + 20)][20:]

    jobs: list[tuple[Client, Callable[[Client], None]]] = [
        *((Client(service.port, bulk.key, "bulk"), large) for _ in range(LARGE_CALLERS)),
        *((Client(service.port, photos.key, "photos", f"album{number}"), photo) for number in range(PHOTO_CALLERS)),
    ]
    over = threading.Event()
    with ThreadPoolExecutor(len(jobs)) as threads:
        floods = [threads.submit(fairness.flood, client, job, over) for client, job in jobs]
        try:
            latencies, one_run, places, _ = fairness.beside([client for client, _ in jobs], quiet, scraper)
        finally:
            over.set()
    for each in floods:
        each.result()

    visit(users, "name")
    cell(quiet, "len(kept)", str(KEPT))
    expect("the number of the account's sessions", len(json.loads(chat.get("/v1/sessions"))["sessions"]), count)
    p99, bound = percentile(latencies, 99), 3 * percentile(idle, 99) + min(one_run, LONGEST_WAIT_MS)
    runs = sum(len(client.run_ids) for client, _ in jobs)
    print(
        f"Beside {runs} large runs and photos in {places:.1f} places, no session"
        f" was lost. A quiet print(1), ms: idle p99 {percentile(idle, 99):.1f}; p50 {percentile(latencies, 50):.1f},"
        f" p99 {p99:.1f}, bound {bound:.0f}"
    )
    return [f"beside large runs, the quiet account's p99 is {p99:.0f} ms, over {bound:.0f} ms"] if p99 > bound else []
