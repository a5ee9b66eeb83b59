"""An ordinary program, run in a sandbox, that prints what the image has for the tools' descriptions and for doctor."""

from __future__ import annotations

import importlib.util
import json
import platform
import re
import shutil
import subprocess

# What models reach for first.
PACKAGES = ("numpy", "pandas", "matplotlib", "scipy", "sympy", "PIL", "sklearn", "openpyxl", "yaml", "bs4", "pytest")


def version(command: str) -> str | None:
    if not shutil.which(command):
        return None
    printed = subprocess.run([command, "--version"], capture_output=True, text=True, check=False).stdout
    number = re.search(r"\d+\.\d+(\.\d+)?", printed)
    return number.group() if number else None


versions = {"python": platform.python_version(), "node": version("node"), "bash": version("bash")}
inventory = {
    "interpreters": {name: number for name, number in versions.items() if number},
    "python_packages": [name for name in PACKAGES if importlib.util.find_spec(name)],
}
print(json.dumps(inventory))
