"""fetch.py LIST FOLDER: unpacks archives into one folder. Each line of the list is a SHA-256 and an address."""

from __future__ import annotations

import hashlib
import subprocess
import sys
import time
import urllib.request
import zipfile
from io import BytesIO
from pathlib import Path

ATTEMPTS = 3
PATIENCE_SECONDS = 120
MAX_BYTES = 256 << 20


def download(address: str, attempts: int = ATTEMPTS) -> bytes:
    try:
        with urllib.request.urlopen(address, timeout=PATIENCE_SECONDS) as reply:
            return bytes(reply.read(MAX_BYTES))
    except OSError as error:
        if attempts == 1:
            sys.exit(f"{address} could not be downloaded: {error}")
        time.sleep(2)
        return download(address, attempts - 1)


def unpack(address: str, content: bytes, folder: str) -> None:
    options = ["--gzip", "--strip-components=1"]
    if address.endswith(".conda"):
        with zipfile.ZipFile(BytesIO(content)) as package:
            content = package.read(next(name for name in package.namelist() if name.startswith("pkg-")))
        options = ["--zstd"]
    unused = ["--exclude=share/man", "--exclude=share/doc", "--exclude=lib/*.a"]
    subprocess.run(["tar", "-x", "--no-same-owner", "-C", folder, *options, *unused], input=content, check=True)


def main(listing: str, folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for line in Path(listing).read_text().splitlines():
        expected, address = line.split()
        content = download(address)
        found = hashlib.sha256(content).hexdigest()
        if found != expected:
            sys.exit(f"{address} has the SHA-256 {found}, and the list says {expected}.")
        unpack(address, content, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
