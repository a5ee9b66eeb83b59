"""Gives pip a place in the project, and has a Python that is already running find what is installed there."""

from __future__ import annotations

import site
import sys
from os import O_CREAT, environ, listdir, makedirs, stat  # By name, since the code may patch os.

from belljar_guest import kernel

# See ProjectPath.java.
NAME = ".belljar-packages"
# IPython loads it, and packages often need a newer one. Two of it can be loaded side by side.
REPLACEABLE = "typing_extensions"


class _Site:
    folder = ""
    stamp: object = None
    checked: object = None
    path_files: frozenset[str] = frozenset()


class _Finder:
    """Finds nothing itself. An import may follow an install at once."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if path is None:
            follow()


def furnish(project: str | None, in_python: bool) -> None:
    can_install = "PIP_INDEX_URL" in environ
    if not (project or can_install):
        return
    base = environ["PYTHONUSERBASE"] = f"{project}/{NAME}" if project else "/tmp/.local"
    environ["PATH"] = f"{base}/bin:{environ['PATH']}"
    _Site.folder = f"{base}/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    if can_install and project:
        makedirs("/tmp/.config/git")
        kernel.write_file("/tmp/.config/git/ignore", f"/{NAME}/\n".encode(), O_CREAT)
    if can_install and in_python:
        sys.meta_path.insert(0, _Finder)


def add_to_path() -> None:
    """Where a plain Python has the user's packages: after the standard library, and before the image's own."""
    if _Site.folder and _Site.folder not in sys.path:
        places = (place for place, entry in enumerate(sys.path) if str(entry).endswith("-packages"))
        sys.path.insert(next(places, len(sys.path)), _Site.folder)


def follow() -> None:
    """Takes in what has been installed since the last call."""
    try:
        seen = stat(_Site.folder)
        if _Site.stamp == (seen.st_ino, seen.st_mtime_ns):
            return
        _Site.stamp = seen.st_ino, seen.st_mtime_ns
        path_files = {name for name in listdir(_Site.folder) if name.endswith(".pth")} - _Site.path_files
    except OSError:
        return
    add_to_path()
    sys.path_importer_cache.pop(_Site.folder, None)
    _Site.path_files |= path_files
    for name in sorted(path_files):
        site.addpackage(_Site.folder, name, None)


def superseded() -> list[str]:
    """The loaded packages of the image that an install has replaced. Each install is looked at once."""
    follow()
    if _Site.checked == _Site.stamp:
        return []
    _Site.checked = _Site.stamp
    try:
        names = {name.removesuffix(".py") for name in listdir(_Site.folder)} & sys.modules.keys()
    except OSError:
        return []
    files = {name: str(getattr(sys.modules[name], "__file__", "")) for name in names}
    stale = {name for name, file in files.items() if "-packages/" in file and not file.startswith(_Site.folder)}
    if REPLACEABLE in stale:
        del sys.modules[REPLACEABLE]
    return sorted(stale - {REPLACEABLE})
