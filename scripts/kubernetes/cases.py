"""The checks of scripts/test-pod, which runs this as root in namespaces of its own.

cases.py qemu|namespaces FOLDER NODE IMAGE BELLJAR CASE...
"""

from __future__ import annotations

import json
import sys
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import storage
from control_plane import ControlPlane, eventually, forget_the_callers_setup, run
from node import HOST, WRITABLE_CGROUP, make_network, start_node
from privileges import check_each_is_needed, command
from release import PATIENCE, Release, address, check, is_ready, outcomes, remove_all

MEMORY = 64 << 20
PROCESSES = 24
USER = 60750
# The chart's defaults, but for small sizes and HTTPS.
VALUES: dict[str, Any] = {
    **storage.VALUES,
    "image": {"repository": "localhost/belljar-server", "tag": "test", "pullPolicy": "Never"},
    "service": {"tlsSecret": "tls"},
    "resources": {"requests": {"cpu": "100m", "memory": "512Mi"}, "limits": {"memory": "2Gi"}},
    "settings": {"memory": MEMORY, "processes": PROCESSES, "confirm": "off", "max-session-timeout": "600s"},
}
SLOW = {"periodSeconds": 30, "timeoutSeconds": 120, "failureThreshold": 3}
EMULATED: dict[str, Any] = {
    "settings": VALUES["settings"] | {"pool": 0},
    "probes": {"startup": SLOW | {"failureThreshold": 50}, "readiness": SLOW, "liveness": SLOW},
    # A server compiles eagerly, and an emulator must translate all that again.
    "javaOptions": "-XX:CompileThresholdScaling=1",
    "shutdown": {"delaySeconds": 45},
}
IN_USER_NAMESPACE = {"privileges": {"mode": "userNamespace"}, "runtimeClassName": WRITABLE_CGROUP}
MODES: dict[str, dict[str, Any]] = {"setup": {}, "userNamespace": IN_USER_NAMESPACE}

FLOOD = f"""
import os, signal
made = 0
try:
    while made < {2 * PROCESSES}:
        if os.fork() == 0:
            signal.pause()
        made += 1
except BlockingIOError:
    pass
print(made)
"""
CHART = """
import pandas
sales = pandas.read_csv("sales.csv")
sales.plot.bar(x="month").figure.savefig("sales.png")
print(sales.total.sum())
"""


class Cases:
    def __init__(self, plane: ControlPlane, database: storage.Service, belljar: str, emulated: bool) -> None:
        self.values = VALUES | EMULATED if emulated else VALUES
        self.cgroups = 2 if emulated else 1
        self.plane = plane
        self.database = database
        self.belljar = belljar

    def one_pod(self) -> None:
        """One replica with the default privileges"""
        release = Release(self.plane, "belljar-one", self.values | {"replicas": 1})
        (pod,) = self.install(release, 1)
        check_confinement(release, pod, self.cgroups)
        check_the_main_job(release, release.service(), release.service())

    def two_pods(self) -> None:
        """Two replicas with the default privileges"""
        release = Release(self.plane, "belljar", self.values)
        first, second = self.install(release, 2)
        check_confinement(release, first, self.cgroups)
        check_the_main_job(release, address(first), address(second))
        self.check_a_receipt(release, address(first), address(second))
        self.check_an_outage(release)
        check_a_rollout(release)

    def user_namespace(self) -> None:
        """One replica in a user namespace, with no root and no capability"""
        release = Release(self.plane, "belljar-userns", self.values | IN_USER_NAMESPACE | {"replicas": 1})
        (pod,) = self.install(release, 1)
        mapping = release.execute(pod, "cat", "/proc/1/uid_map").split()
        check("its ids are not the node's", mapping[0] == "0" and mapping[1] != "0", mapping)
        check_confinement(release, pod, self.cgroups)
        check_the_main_job(release, address(pod), address(pod))

    def limits(self) -> None:
        """A run's limits in each mode, by the command line, which is much quicker to emulate than a server"""
        for mode, more in MODES.items():
            release = Release(self.plane, "belljar-idle", self.values | more | {"replicas": 0})
            release.apply()
            code = f"{FLOOD}import sys; sys.stdout.flush()\nheld = b'x' * {2 * MEMORY}"
            sizes = [f"--memory={MEMORY}", f"--processes={PROCESSES}", "--timeout=600"]
            said = command(release, ["run", "--attest", "-l", "python", *sizes, "-c", code])
            result = json.loads(said[said.index("{") : said.rindex("}") + 1])
            check(f"{mode}: processes are capped", PROCESSES - 5 < int(result["stdout"] or 0) < PROCESSES, said)
            check(f"{mode}: too much memory ends a run", result["ended_by"] == "memory", said)

    def privileges(self) -> None:
        """Each privilege, taken away"""
        for mode, more in MODES.items():
            print(f"  {mode}")
            release = Release(self.plane, "belljar-less", self.values | more | {"replicas": 0})
            release.apply()
            check_each_is_needed(release, mode)
        release.apply("--set=replicas=1,runtimeClassName=")
        check_a_refusal(release)

    def install(self, release: Release, count: int) -> list[Any]:
        release.apply()
        pods = release.await_pods(count)
        release.key = release.execute(pods[0], "belljar", "keys", "create", "--account", release.name)
        check("kubectl exec makes a key", release.key.startswith("belljar_"), release.key)
        return pods

    def check_a_receipt(self, release: Release, signer: str, other: str) -> None:
        result, keys = self.plane.folder / "result.json", self.plane.folder / "jwks.json"
        result.write_text(json.dumps(release.run(signer, "print(6 * 7)", attest=True)))
        release.run(other, "pass", attest=True)
        keys.write_bytes(release.request(other, "GET", "/.well-known/jwks.json")[1])
        check("both replicas sign with one key", len(json.loads(keys.read_text())["keys"]) == 1, keys.read_text())
        said = run("sh", "-c", '"$@" 2>&1; echo "exit $?"', "-", self.belljar, "verify", result, "--key", keys)
        check("a receipt verifies outside the cluster", said.endswith("exit 0"), said)

    def check_an_outage(self, release: Release) -> None:
        restarts = release.restarts()
        self.database.stop()
        refusal = release.run(release.service(), "pass")
        check("without the database a call gets 503", refusal["http"] == 503, refusal)
        # Longer than either probe takes to give up.
        time.sleep(100)
        pods = release.pods()
        check(
            "no pod is restarted or unready for it", all(map(is_ready, pods)) and release.restarts() == restarts, pods
        )
        self.database.start()
        eventually("a run", lambda: release.run(release.service(), "print(1)").get("stdout") == "1\n", PATIENCE, 10)
        print("  ok    service returns with the database")


def check_confinement(release: Release, pod: Any, cgroups: int) -> None:
    restarts = release.restarts()
    said = release.execute(pod, "belljar", "doctor")
    for line in (
        f"version {cgroups} limits memory, processes, CPU",
        "forked from a template",
        f"host user: uid {USER}",
    ):
        check(f"doctor says: {line}", line in said, said)
    check("three languages run, and nothing is missing", said.count("run passed") == 3 and "MISS" not in said, said)

    statuses = release.execute(pod, "sh", "-c", "cat $(grep -lE '^Name:.(tini|java)$' /proc/[0-9]*/status)")
    for line in (f"Uid:\t{USER}\t{USER}\t{USER}\t{USER}", "CapPrm:\t0000000000000000", "NoNewPrivs:\t1"):
        check(f"tini and the server have {' '.join(line.split()[:2])}", statuses.count(line) == 2, statuses)
    writable = f"find /sys/fs/cgroup -maxdepth {1 if cgroups == 2 else 2} -type f -writable -printf '%f '"
    said = release.execute(pod, "/usr/local/libexec/unprivileged", "sh", "-c", writable)
    limits = {"memory.max", "memory.limit_in_bytes", "pids.max", "cpu.max", "cpu.cfs_quota_us"} & set(said.split())
    check("the server's user may not write the pod's own limits", "cgroup.procs" in said and not limits, said)

    result = release.run(address(pod), f"held = b'x' * {2 * MEMORY}")
    check("too much memory ends a run", result.get("ended_by") == "memory", result)
    result = release.run(address(pod), FLOOD)
    check("processes are capped", PROCESSES - 5 < int(result.get("stdout") or 0) < PROCESSES, result)
    result = release.run(address(pod), "ls -d /run/belljar /etc/belljar /sys/fs; env | grep -E 'AWS|BELLJAR'", "bash")
    check("a sandbox sees no key or setting", (result.get("stdout"), result.get("warnings")) == ("", []), result)
    check("the pod lives through that", release.restarts() == restarts, release.pods())


def check_a_refusal(release: Release) -> None:
    def started() -> list[Any]:
        return [pod for pod in release.pods() if pod["status"].get("containerStatuses", [{}])[0].get("started")]

    def refusal() -> bool:
        return b"cgroups_unavailable" in release.request(address(pod), "GET", "/healthz")[1]

    (pod,) = eventually("a pod", started, PATIENCE, pause=5)
    eventually("its refusal", refusal, PATIENCE, pause=15)
    check("a server with no cgroup says so, and is not ready", not any(map(is_ready, release.pods())), release.pods())


def check_the_main_job(release: Release, one: str, other: str) -> None:
    files = "/v1/projects/default/files"
    answer = release.request(one, "PUT", f"{files}/sales.csv", b"month,total\nMay,40\nJune,2\n")
    check("a CSV is uploaded", answer[0] == 201, answer)
    result = release.call(other, "code_execute", language="python", code=CHART, timeout=600)
    check("pandas reads it", result.get("stdout") == "42\n", result)
    answer = release.request(one, "GET", f"{files}/sales.png")
    check("its chart is a PNG", answer[1].startswith(b"\x89PNG"), answer)
    undone = release.call(one, "run_undo")
    check("undo removes the chart", release.request(other, "GET", f"{files}/sales.png")[0] == 404, undone)

    opened = release.call(one, "execute_python", code="x = 6", timeout=600)
    result = release.call(other, "execute_python", code="x * 7", timeout=600)
    # Replicas have three seconds to greet each other, which an emulated JVM may miss at its first try.
    if result["http"] == 503:
        result = release.call(other, "execute_python", code="x * 7", timeout=600)
    check("a session keeps its variables", "Result: 42" in result.get("text", ""), (opened, result))


def check_a_rollout(release: Release) -> None:
    old = release.pods()
    names = {pod["metadata"]["name"] for pod in old}
    service = release.service()
    answers = []
    slow: dict[str, Future[dict[str, Any]]] = {}

    def has_rolled() -> bool:
        answers.append(release.run(service, "echo 42", "bash"))
        pods = release.pods()
        for pod in pods:
            name = pod["metadata"]["name"]
            if name in names - slow.keys() and "deletionTimestamp" in pod["metadata"]:
                # It begins in the delay, and ends after SIGTERM.
                slow[name] = threads.submit(release.run, address(pod), "sleep 60; echo 42", "bash")
        return len(pods) == 2 and all(is_ready(pod) and pod["metadata"]["name"] not in names for pod in pods)

    with ThreadPoolExecutor() as threads:
        release.apply("--set=settings.queue=100")
        eventually("the rollout", has_rolled, 2 * PATIENCE, pause=5)
    lost = [answer for answer in answers if answer.get("stdout") != "42\n"]
    check(f"all {len(answers)} calls to the Service during a rollout are answered, with no retry", not lost, lost)
    drained = [each.result() for each in slow.values()]
    check(
        "each old pod finishes a call after SIGTERM", [each.get("stdout") for each in drained] == ["42\n"] * 2, drained
    )
    answer = release.request(service, "GET", "/v1/projects/default/files/sales.csv")
    check("the new pods have the old ones' file", answer[1].startswith(b"month"), answer)


def main(emulated: bool, folder: Path, system: Path, image: Path, belljar: str, wanted: list[str]) -> bool:
    forget_the_callers_setup()
    make_network(emulated)
    with ExitStack() as stack:
        (folder / "cluster").mkdir(0o700)
        plane = ControlPlane(stack, folder / "cluster", HOST)
        plane.start_controllers()
        cases = Cases(plane, storage.start_storage(plane, folder), belljar, emulated)
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": WRITABLE_CGROUP}
        plane.kubectl("create", "--filename=-", stdin=json.dumps(runtime | {"metadata": {"name": WRITABLE_CGROUP}}))
        pair = [f"--cert={plane.folder}/certificate.pem", f"--key={plane.folder}/key.pem"]
        plane.kubectl("create", "secret", "tls", "tls", *pair)
        start_node(plane, system, image, emulated)
        node = plane.get("node", "node")["status"]["nodeInfo"]
        print(", ".join(node[key] for key in ("osImage", "kernelVersion", "containerRuntimeVersion", "kubeletVersion")))
        for name in wanted:
            case = getattr(cases, name)
            print(f"{name}: {case.__doc__}")
            try:
                case()
            except Exception:
                check("the case runs to its end", False, traceback.format_exc() + plane.kubectl("get", "events"))
            remove_all(plane)
    print(f"All {len(outcomes)} checks passed." if all(outcomes) else f"{outcomes.count(False)} checks failed.")
    return all(outcomes)


if __name__ == "__main__":
    kind, work, node_files, archive, launcher, *names = sys.argv[1:]
    sys.exit(0 if main(kind == "qemu", Path(work), Path(node_files), Path(archive), launcher, names) else 1)
