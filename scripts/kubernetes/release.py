"""One install of the chart, and calls to it."""

from __future__ import annotations

import json
import ssl
import urllib.error
import urllib.request
from contextlib import suppress
from typing import Any

from control_plane import ROOT, ControlPlane, eventually

# Emulation on a busy host is a hundred times slower than a real machine.
PATIENCE = 1500
PORT = 8750

outcomes: list[bool] = []


def check(claim: str, holds: object, seen: object) -> None:
    outcomes.append(bool(holds))
    print(f"  ok    {claim}" if holds else f"  FAIL  {claim}: {seen}")


class Release:
    def __init__(self, plane: ControlPlane, name: str, values: dict[str, Any]) -> None:
        self.plane = plane
        self.name = name
        self.values = values
        self.key = ""
        self.tls = ssl.create_default_context(cafile=plane.folder / "certificate.pem")
        # Pods are called by their addresses, which no certificate can know.
        self.tls.check_hostname = False

    def apply(self, *flags: str) -> None:
        chart = ROOT / "deploy/helm/belljar"
        self.plane.helm("upgrade", "--install", self.name, chart, "--values=-", *flags, stdin=json.dumps(self.values))

    def pods(self) -> list[Any]:
        return list(self.plane.get("pods", f"--selector=app.kubernetes.io/instance={self.name}")["items"])

    def await_pods(self, count: int) -> list[Any]:
        """Until there are just so many, all ready."""

        def ready() -> list[Any] | None:
            self.plane.require_alive()
            pods = self.pods()
            for pod in pods:
                # Once may be a first connection to the database that emulation made too slow.
                if restarts(pod) > 2:
                    raise RuntimeError(self.plane.kubectl("logs", pod["metadata"]["name"], "--previous"))
            return pods if len(pods) == count and all(map(is_ready, pods)) else None

        return eventually(f"{count} ready pods", ready, PATIENCE, pause=5)

    def restarts(self) -> int:
        return sum(map(restarts, self.pods()))

    def service(self) -> str:
        return str(self.plane.get("service", self.name)["spec"]["clusterIP"])

    def execute(self, pod: Any, *command: str) -> str:
        return self.plane.kubectl("exec", pod["metadata"]["name"], "--container=belljar", "--", *command)

    def request(self, address: str, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        """By the Service's name, as a client in the cluster would ask."""
        headers = {"Authorization": f"Bearer {self.key}", "Host": f"{self.name}.default.svc:{PORT}"}
        headers["Content-Type"] = "application/json" if method == "POST" else "application/octet-stream"
        request = urllib.request.Request(f"https://{address}:{PORT}{path}", body, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=PATIENCE, context=self.tls) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()

    def call(self, address: str, tool: str, **arguments: object) -> dict[str, Any]:
        """The result, or the body of a refusal. Nothing is tried twice."""
        status, body = self.request(address, "POST", f"/v1/tools/{tool}", json.dumps(arguments).encode())
        return dict(json.loads(body), http=status)

    def run(self, address: str, code: str, language: str = "python", **more: object) -> dict[str, Any]:
        return self.call(address, "iliad_code_sandbox", language=language, code=code, timeout_seconds=600, **more)


def address(pod: Any) -> str:
    return str(pod["status"]["podIP"])


def is_ready(pod: Any) -> bool:
    statuses = pod["status"].get("containerStatuses", [])
    return "deletionTimestamp" not in pod["metadata"] and any(each["ready"] for each in statuses)


def restarts(pod: Any) -> int:
    return sum(each["restartCount"] for each in pod["status"].get("containerStatuses", []))


def remove_all(plane: ControlPlane) -> None:
    """Keeps the pods' logs."""
    for pod in plane.kubectl("get", "pods", "--output=name").split():
        with suppress(RuntimeError):
            (plane.folder / f"{pod.removeprefix('pod/')}.log").write_text(plane.kubectl("logs", pod))
    for name in plane.helm("list", "--short").split():
        plane.helm("uninstall", name)
    eventually("the pods to go", lambda: not plane.get("pods")["items"], PATIENCE, pause=5)
