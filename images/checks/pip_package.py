"""Imports what a package of the user's installs. Its name comes on stdin."""

import importlib
import importlib.metadata

# Some packages ship these beside their own modules.
STRAYS = {"test", "tests", "docs", "examples", "benchmarks", "setup", "conftest"}

files = importlib.metadata.distribution(input()).files or []
packages = {file.parts[0] for file in files if file.parts[1:] == ("__init__.py",)}
modules = {file.name.split(".")[0] for file in files if len(file.parts) == 1 and file.suffix in (".py", ".so")}
for name in sorted((packages | modules) - STRAYS):
    if name.isidentifier() and not name.startswith("_"):
        importlib.import_module(name)
