"""One caller of the soak: its connection, and the ways in which it can make a call."""

from __future__ import annotations

import http.client
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from harness import Api

Result = dict[str, Any]

AFTER_BUSY_SECONDS = 0.25
PATIENCE_SECONDS = 120
EVENTS = {"Accept": "text/event-stream"}


class WrongError(Exception):
    """An answer that is neither the caller's own nor `busy`."""


class BusyError(Exception):
    pass


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise WrongError(f"{what} is {found!r:.300}, not {wanted!r:.300}")


def refuse(body: Result) -> Exception:
    error = body.get("error", {})
    return BusyError(error["message"]) if error.get("code") == "busy" else WrongError(f"refused: {body!r:.400}")


@dataclass
class Client:
    port: int
    key: str
    account: str
    name: str = "default"
    user: str | None = None
    busy: Counter[str] = field(default_factory=Counter)
    cells: int = 0
    run_ids: list[str] = field(default_factory=list)
    receipts: list[Result] = field(default_factory=list)
    abandoned_files: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.api = Api(self.port, self.key, PATIENCE_SECONDS)

    def send(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> None:
        self.api.send(method, path, body, {**({"Belljar-User": self.user} if self.user else {}), **(headers or {})})

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> http.client.HTTPResponse:
        self.send(method, path, body, headers)
        response = self.api.connection.getresponse()
        if response.status >= 400:
            raise refuse(json.loads(response.read()))
        return response

    def get(self, path: str) -> bytes:
        return self.request("GET", path).read()

    def call(self, tool: str, headers: dict[str, str] | None = None, **arguments: object) -> Result:
        response = self.request("POST", f"/v1/tools/{tool}", json.dumps(arguments).encode(), headers)
        return self.note(json.loads(response.read()))

    def events(self, tool: str, **arguments: object) -> Iterator[tuple[str, Result]]:
        name = ""
        for line in self.request("POST", f"/v1/tools/{tool}", json.dumps(arguments).encode(), EVENTS):
            if line.startswith(b"event: "):
                name = line[7:].strip().decode()
            elif line.startswith(b"data: "):
                data = json.loads(line[6:])
                if name == "error":
                    raise refuse(data)
                yield name, self.note(data)

    def call_by_mcp(self, request_id: str, tool: str, **arguments: object) -> Result:
        parameters = {"name": tool, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": parameters}
        answer = json.loads(self.request("POST", "/mcp", json.dumps(message).encode()).read())
        expect("the answer's id", answer["id"], request_id)
        if answer["result"]["isError"]:
            raise refuse(json.loads(answer["result"]["content"][0]["text"]))
        return self.note(answer["result"]["structuredContent"])

    def note(self, result: Result) -> Result:
        if "run_id" in result:
            self.run_ids.append(result["run_id"])
        return result

    def hang_up(self) -> None:
        self.api.connection.close()


def metric(scraper: Client, name: str) -> float:
    """The sum over all labels."""
    samples = (line.rpartition(" ") for line in scraper.get("/metrics").decode().splitlines())
    return sum(float(value) for series, _, value in samples if series.partition("{")[0] == name)
