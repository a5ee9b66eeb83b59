"""The kinds of call in the soak. Each checks that its answer is its own, by a token that no other call has."""

from __future__ import annotations

import base64
import hashlib
import json
import time
from collections.abc import Callable

from soak_client import Client, Result, WrongError, expect

ONCE = "iliad_code_sandbox"
MEMORY_MIB = 128
PROCESSES = 48
MAX_OUTPUT = 1 << 20
# What the hostile programs would take with no limit at all: twice the limit, and no more.
HOG = f"kept = [b'x' * (8 << 20) for _ in range({2 * MEMORY_MIB // 8})]"
FORKS = f"""
import os, time
made = 0
try:
    while made < {2 * PROCESSES}:
        os.posix_spawn('/bin/sleep', ['sleep', '20'], {{}})
        made += 1
except BlockingIOError:
    print('stopped' if made < {PROCESSES} else made)
"""

Kind = Callable[[Client, str], None]


def ended(result: Result, stdout: str, by: str = "exit", code: int = 0) -> None:
    found = (result["ended_by"], result["exit_code"], result["stdout"], result["stderr"])
    expect("the result", found, (by, code, stdout, ""))


def python(client: Client, token: str) -> None:
    result = client.call(ONCE, language="python", code="print(input())", stdin=token)
    ended(result, f"{token}\n")
    # Without cgroups every run has one.
    expect("the list of warnings", result["warnings"], [])


def bash(client: Client, token: str) -> None:
    ended(client.call(ONCE, language="bash", code=f"echo {token}; exit 3"), f"{token}\n", code=3)


def node(client: Client, token: str) -> None:
    ended(client.call(ONCE, language="node", code=f"console.log('{token}')"), f"{token}\n")


def streamed(client: Client, token: str) -> None:
    events = list(client.events(ONCE, language="python", code=f"print('{token}')"))
    expect("the stream", "".join(data["text"] for name, data in events if name == "stdout"), f"{token}\n")
    ended(events[-1][1], f"{token}\n")


def mcp(client: Client, token: str) -> None:
    ended(client.call_by_mcp(token, ONCE, language="python", code=f"print('{token}')"), f"{token}\n")


def attested(client: Client, token: str) -> None:
    result = client.call(ONCE, language="python", code=f"print('{token}')", attest=True, nonce=token)
    ended(result, f"{token}\n")
    statement = json.loads(base64.b64decode(result["attestation"]["payload"]))
    facts = statement["predicate"]
    found = (facts["nonce"], facts["run_id"], facts["chain"]["account"])
    expect("the receipt", found, (token, result["run_id"], client.account))
    client.receipts.append(result["attestation"])


def repeated(client: Client, token: str) -> None:
    first, second = (
        client.call(ONCE, {"Idempotency-Key": token}, language="bash", code=f"echo {token}") for _ in range(2)
    )
    ended(first, f"{token}\n")
    expect("the repeated answer", second, first)


def project(client: Client, token: str) -> None:
    client.request("PUT", f"/v1/projects/{client.name}/files/in.txt", token.encode()).read()
    code = "text = open('in.txt').read(); open('out.txt', 'w').write(text); print(text)"
    result = client.call("code_execute", language="python", code=code, project=client.name)
    ended(result, f"{token}\n")
    files = [(file["path"], file["sha256"]) for file in result["files"]]
    expect("the list of files", files, [("out.txt", hashlib.sha256(token.encode()).hexdigest())])


def shell(client: Client, token: str) -> None:
    ended(client.call("execute_shell_command", command=f"echo {token} | tee sh.txt", project=client.name), f"{token}\n")
    expect("the file", client.get(f"/v1/projects/{client.name}/files/sh.txt"), f"{token}\n".encode())


def session(client: Client, token: str) -> None:
    """The count shows that each answered call ran once, and each refused one not at all."""
    code = f"count = {'count + 1' if client.cells else 1}\nf'{token} {{count}}'"
    result = client.call("execute_python", code=code, session_id=client.name)
    client.cells += 1
    expect("the cell's result", (result["result"], result["state"]), (f"'{token} {client.cells}'", "kept"))


def session_timeout(client: Client, token: str) -> None:
    code = f"import time\ncount = -1\nprint('{token}', flush=True)\ntime.sleep(20)"
    result = client.call("execute_python", code=code, session_id=client.name, timeout=1)
    expect(
        "the cell", (result["stdout"], result["ended_by"], result["state"]), (f"{token}\n", "timeout", "rolled_back")
    )


def timeout(client: Client, token: str) -> None:
    ended(client.call(ONCE, language="bash", code=f"echo {token}; sleep 20", timeout=1), f"{token}\n", "timeout", 137)


def memory_hog(client: Client, token: str) -> None:
    result = client.call(ONCE, language="python", code=f"print('{token}', flush=True)\n{HOG}")
    ended(result, f"{token}\n", "memory", 137)


def process_flood(client: Client, token: str) -> None:
    ended(client.call(ONCE, language="python", code=f"print('{token}')\n{FORKS}"), f"{token}\nstopped\n")


def output_flood(client: Client, token: str) -> None:
    result = client.call(ONCE, language="bash", code=f"yes {token} | head -c 4M | tee /dev/stderr")
    kept = (f"{token}\n" * (MAX_OUTPUT // len(token)))[:MAX_OUTPUT]
    expect("the flood", [result[name] for name in ("stdout", "stderr", "stdout_truncated")], [kept, kept, True])


def escape_flood(client: Client, token: str) -> None:
    """The dearest reply: six bytes of JSON for each of output, two for each in the heap, stored and replayed."""
    code = f"import sys\nfor stream in sys.stdout, sys.stderr: stream.write('{token}\\u20ac' + '\\1' * (2 << 20))"
    kept = f"{token}\u20ac".encode().ljust(MAX_OUTPUT, b"\1").decode()
    for _ in range(2):
        result = client.call(ONCE, {"Idempotency-Key": token}, language="python", code=code)
        expect("the flood", [result["stdout"], result["stderr"]], [kept, kept])


def disconnect_at_once(client: Client, token: str) -> None:
    arguments = {"language": "bash", "code": f"echo {token}; sleep 20"}
    client.send("POST", f"/v1/tools/{ONCE}", json.dumps(arguments).encode())
    time.sleep(0.02)
    client.hang_up()


def disconnect_in_mid_run(client: Client, token: str) -> None:
    code = f"echo {token} | tee {token}.txt; sleep 20"
    _, first = next(client.events("code_execute", language="bash", code=code, project=client.name))
    client.hang_up()
    client.abandoned_files.append(f"{token}.txt")
    expect("the first event", first, {"text": f"{token}\n"})


def finish(client: Client) -> None:
    """Closes the caller's session, and sees that no run which it walked away from has left a file."""
    for each in json.loads(client.get("/v1/sessions"))["sessions"]:
        if (each["session_id"], each["user"]) == (client.name, client.user):
            client.request("POST", f"/v1/sessions/{client.name}/close").read()
    files = {file["path"] for file in client.call("file_list", project=client.name)["files"]}
    client.hang_up()
    if kept := files.intersection(client.abandoned_files):
        raise WrongError(f"cancelled runs committed {sorted(kept)}")


# In a thousand calls.
MIX: dict[Kind, int] = {
    python: 330,
    bash: 150,
    node: 40,
    streamed: 60,
    mcp: 60,
    attested: 100,
    repeated: 20,
    project: 50,
    shell: 30,
    session: 100,
    session_timeout: 2,
    timeout: 8,
    memory_hog: 10,
    process_flood: 10,
    output_flood: 8,
    escape_flood: 2,
    disconnect_at_once: 10,
    disconnect_in_mid_run: 10,
}
