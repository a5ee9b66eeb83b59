"""Running other programs, and installing the ones that a benchmark needs."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BELLJAR = str(ROOT / "belljar")
SYSTEM_PYTHON = "/usr/bin/python3"


def output_of(*command: str, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=env)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}")
    return done.stdout


def without_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("BELLJAR_")}


def enter_venv(folder: Path, pins: Sequence[str]) -> None:
    """Starts this script again in a virtual environment that has the pinned packages, unless it is there already."""
    if Path(sys.prefix) == folder:
        return
    python, mark = f"{folder}/bin/python", folder / ".pins"
    if not mark.exists() or mark.read_text() != f"{folder} {pins}":
        print(f"Installing {', '.join(pins)} in {folder}", file=sys.stderr)
        output_of(SYSTEM_PYTHON, "-m", "venv", "--clear", str(folder))
        output_of(python, "-m", "pip", "install", "--quiet", *pins)
        mark.write_text(f"{folder} {pins}")
    os.execv(python, [python, *sys.argv])
