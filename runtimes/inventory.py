"""An ordinary program, run in a sandbox, that prints what the image has for the tools' descriptions and for doctor."""

from __future__ import annotations

import glob
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from itertools import takewhile

# What models reach for first. These are named even where they came as a dependency of something else.
PACKAGES = """numpy pandas matplotlib scipy sympy pillow scikit-learn seaborn openpyxl xlsxwriter xlrd python-docx
python-pptx reportlab pyyaml beautifulsoup4 lxml jinja2 requests networkx sqlalchemy markdown tabulate pygments
python-dateutil pyarrow pytest statsmodels duckdb polars plotly tqdm""".split()
COMMANDS = """ffmpeg sox convert magick exiftool qrencode tesseract dot gnuplot pdftotext pdftoppm gs qpdf pandoc
soffice wkhtmltopdf pdflatex jq sqlite3 mlr lp_solve openssl gpg 7z zip unzip unrar hunspell perl git curl rg make cmake
gcc g++ x86_64-w64-mingw32-gcc java go rustc ruby php Rscript""".split()
UNLISTED = {"pip", "setuptools", "wheel", "npm", "corepack", "e2b-charts"}
NODE_FOLDERS = ("/node_modules", *filter(None, os.environ.get("NODE_PATH", "").split(":")))
EXTRAS = "/usr/share/belljar/image.json"
RECIPE = "/usr/share/belljar/recipe"

# An older one cannot run node_start.js, and so counts as missing.
OLDEST_NODE = 16
MAX_NAMES = 60
NAME = re.compile(r"@?\w[\w.+/-]{0,63}", re.ASCII)


def version(command: str) -> str | None:
    if not shutil.which(command):
        return None
    printed = subprocess.run([command, "--version"], capture_output=True, text=True, check=False).stdout
    number = re.search(r"\d+\.\d+(\.\d+)?", printed)
    return number.group() if number else None


def lines(path: str) -> list[str]:
    """Up to the first empty one, where the headers of a package's metadata end."""
    try:
        with open(path, errors="replace") as file:
            return list(takewhile(bool, (line.rstrip("\n") for line in file)))
    except OSError:
        return []


def canonical(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def python_packages(extras: list[str]) -> list[str]:
    """Leaves out what is only there for another's sake. Not by importlib.metadata, which takes ten times as long."""
    installed, required = set(), set()
    for folder in sys.path[1:]:
        for path in glob.glob(f"{glob.escape(folder)}/*.*-info"):
            installed.add(canonical(os.path.splitext(os.path.basename(path))[0].partition("-")[0]))
            for header, _, value in (line.partition(":") for line in lines(f"{path}/METADATA")):
                if header == "Requires-Dist" and "extra" not in value.partition(";")[2]:
                    required.add(canonical(value))
    first = [name for name in (*map(canonical, extras), *PACKAGES) if name in installed]
    return [*first, *sorted(installed - required)]


def node_packages() -> list[str]:
    return sorted(
        os.path.relpath(os.path.dirname(path), folder)
        for folder in NODE_FOLDERS
        for depth in ("*", "@*/*")
        for path in glob.glob(f"{folder}/{depth}/package.json")
    )


def commands(extras: list[str]) -> list[str]:
    files = (line for package in extras for line in lines(f"/var/lib/dpkg/info/{package}.list"))
    added = [os.path.basename(file) for file in files if os.path.dirname(file).endswith("/bin")]
    return [name for name in (*added[: MAX_NAMES // 4], *COMMANDS) if shutil.which(name)]


def bounded(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if NAME.fullmatch(name) and name not in UNLISTED][:MAX_NAMES]


added = json.loads("".join(lines(EXTRAS)) or "{}")
node = version("node")
if node and int(node.partition(".")[0]) < OLDEST_NODE:
    node = None
versions = {"python": platform.python_version(), "node": node, "bash": version("bash")}
inventory = {
    "interpreters": {name: number for name, number in versions.items() if number},
    "python_packages": bounded(python_packages(added.get("pip", []))),
    "node_packages": bounded(node_packages()),
    "commands": bounded(commands(added.get("apt", []))),
    "recipe": "".join(lines(RECIPE)) if added else None,
}
print(json.dumps(inventory))
