"""The peers that need Docker. They use the private engine of scripts/test-engine and its image, and never pull."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from harness import ROOT, output_of, without_settings

from .callers import Caller, in_a_process, in_this_process, of_a_command
from .programs import Program

LLM_SANDBOX_PIN = "llm-sandbox[docker]==0.3.46"
LLM_SANDBOX_IMAGE = "belljar-test:llm-sandbox"
HARDENING = (
    "--rm --pull=never --network=none --read-only --cap-drop=ALL --security-opt=no-new-privileges --pids-limit=256"
    " --memory=512m --memory-swap=512m --cpus=1 --tmpfs=/tmp:size=256m --user=65534:65534"
).split()


def enter_the_engine() -> None:
    """Starts this script again beside a private engine, unless it has one."""
    if "TEST_DOCKER_HOST" not in os.environ:
        engine = str(ROOT / "scripts/test-engine")
        os.execv(engine, [engine, sys.executable, *sys.argv])


def versions() -> str:
    return f"Docker {output_of(*_docker(), 'version', '--format={{.Server.Version}}').strip()}"


def docker_run(program: Program, *flags: str) -> AbstractContextManager[Caller]:
    command = [*_docker(), "run", *HARDENING, *flags, os.environ["TEST_DOCKER_IMAGE"], "/usr/bin/python3", "-c"]
    return in_a_process(program, of_a_command([*command, program.code], without_settings()))


def gvisor_run(program: Program) -> AbstractContextManager[Caller]:
    return docker_run(program, "--runtime=runsc")


@contextmanager
def llm_sandbox(containers: int) -> Iterator[Callable[[Program], Caller]]:
    """One pool, as its manual advises. Each call opens a session on it, runs the code and gives the container back."""
    import docker
    from llm_sandbox import SandboxSession
    from llm_sandbox.pool import PoolConfig, create_pool_manager

    _add_the_venv()
    pool = create_pool_manager(
        backend="docker",
        lang="python",
        config=PoolConfig(min_pool_size=containers, max_pool_size=containers),
        client=docker.DockerClient(base_url=os.environ["TEST_DOCKER_HOST"], version="auto"),
        image=LLM_SANDBOX_IMAGE,
        # Its set-up would upgrade pip over the network. Its containers ignore SIGTERM.
        skip_environment_setup=True,
        runtime_configs={"network_mode": "none", "stop_signal": "SIGKILL"},
    )

    def run(code: str) -> str:
        with SandboxSession(pool=pool, lang="python") as session:
            result = session.run(code)
        return str(result.stdout) if result.exit_code == 0 else sys.exit(f"llm-sandbox answered {result}")

    try:
        yield lambda program: in_this_process(program, run)
    finally:
        pool.close()


def _add_the_venv() -> None:
    """The one that llm-sandbox's set-up would make, but for pip."""
    venv = ("python3", "-m", "venv", "--without-pip", "--system-site-packages", "/sandbox/.sandbox-venv")
    create = ("create", "--pull=never", "--network=none", os.environ["TEST_DOCKER_IMAGE"], *venv)
    container = output_of(*_docker(), *create).strip()
    output_of(*_docker(), "start", "--attach", container)
    output_of(*_docker(), "commit", '--change=CMD ["bash"]', container, LLM_SANDBOX_IMAGE)
    output_of(*_docker(), "rm", container)


def _docker() -> list[str]:
    return [shutil.which("docker") or sys.exit("Install the docker command."), "--host", os.environ["TEST_DOCKER_HOST"]]
