"""Sets up what programs need when their working directory is a project. Nothing of it lies in the project."""

from __future__ import annotations

import os
import sys

from belljar_guest import SOURCES, kernel

from belljar_runtime import installs, sitecustomize
from belljar_runtime.sitecustomize import FOLDER

WORK = "/work"
HELPERS = ("belljar_runtime/sitecustomize.py", "belljar_figures.py", "node_project.js")


def furnish(workdir: str, in_python: bool) -> None:
    installs.furnish(workdir if workdir == WORK else None, in_python)
    if workdir != WORK:
        return
    os.mkdir(FOLDER)
    for path in HELPERS:
        kernel.write_file(f"{FOLDER}/{os.path.basename(path)}", SOURCES[path].encode(), os.O_CREAT | os.O_EXCL)
    os.symlink(sys.executable, f"{FOLDER}/python3")  # See VenvView.java.
    _prepend("PYTHONPATH", FOLDER, ":")
    _prepend("PYTEST_ADDOPTS", "-o cache_dir=/tmp/.cache/pytest", " ")
    if in_python:
        sitecustomize.install()


def _prepend(variable: str, value: str, separator: str) -> None:
    os.environ[variable] = separator.join(filter(None, (value, os.environ.get(variable))))
