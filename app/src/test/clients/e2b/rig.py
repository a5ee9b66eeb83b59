"""What the checks share. E2B_API_URL, E2B_SANDBOX_URL and E2B_API_KEY must name a Belljar on loopback."""

import os
import time
import unittest
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import httpx

URL = os.environ["E2B_API_URL"]
assert urlsplit(URL).hostname == "127.0.0.1" and os.environ["E2B_SANDBOX_URL"] == URL


def until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(0.03)


def at_host(host: str, path: str = "/", method: str = "GET", headers: Any = None, **more: Any) -> httpx.Response:
    """As if the name led to the server."""
    return httpx.request(method, URL + path, headers={"Host": host, **(headers or {})}, **more)


def tool(name: str, **arguments: object) -> Any:
    key = "belljar_" + os.environ["E2B_API_KEY"].partition("_")[2]
    reply = httpx.post(f"{URL}/v1/tools/{name}", json=arguments, headers={"Authorization": f"Bearer {key}"}, timeout=60)
    return reply.raise_for_status().json()


class Case(unittest.TestCase):
    kind: Any

    def create(self, *template: str, **options: Any) -> Any:
        sandbox = self.kind.create(*template, **options)
        self.addCleanup(sandbox.kill)
        return sandbox

    def assertPrints(self, sandbox: Any, command: str, stdout: str, **options: Any) -> None:
        result = sandbox.commands.run(command, **options)
        self.assertEqual((result.stdout, result.stderr), (stdout, ""))
