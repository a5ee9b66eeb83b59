"""Prints a digest of what is installed, for an image that has none of its own. Installing anything changes it."""

import glob
import hashlib
import os
import shutil
import sys

programs = [sys.executable, *filter(None, map(shutil.which, ("node", "bash")))]
prefixes = [os.path.dirname(os.path.dirname(os.path.realpath(program))) for program in programs]
folders = [
    *(folder for folder in sys.path if folder != os.getcwd()),
    *os.environ.get("PATH", "").split(":"),
    *os.environ.get("NODE_PATH", "").split(":"),
    *(prefix + "/lib/node_modules" for prefix in prefixes),
    "/node_modules",
]
entries = [entry for folder in folders if folder for entry in glob.glob(glob.escape(folder) + "/*")]
digest = hashlib.sha256(sys.version.encode())
for path in sorted({*programs, *entries, "/var/lib/dpkg/status"}):
    # A host's Python adds to its caches all the time.
    if os.path.exists(path) and not path.endswith("__pycache__"):
        status = os.stat(path)
        digest.update(repr((path, status.st_size, status.st_mtime_ns)).encode())
print(digest.hexdigest())
