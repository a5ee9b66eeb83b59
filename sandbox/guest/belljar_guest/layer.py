"""Gives a lasting sandbox a root that it can write: one capped tmpfs, with an overlay on each folder of the image.

An overlay's folder has the owner of its topmost copy, and the image's owner has no id in here. So a skeleton of empty
folders, which are ours, lies between the two. The image's files can be removed and replaced, but not written in place.
"""

from __future__ import annotations

import os

from belljar_guest import kernel

# Bubblewrap.java makes these two. Neither is in the new root.
STAGE, SKELETON = "/.layer", "/.skeleton"
# Where the code can read what it has written, apart from the image. No search goes there: its folder is not listed.
VIEW = "/run/belljar/layer"
AS_THEY_ARE = ("/proc", "/dev", "/work")
# The one cover that hides nothing.
HOSTS = "/etc/hosts"
BOOT_ID = "/proc/sys/kernel/random/boot_id"
MOST_FOLDERS = 20_000

_PLAIN = kernel.MS_NOSUID | kernel.MS_NODEV


class _Plan:
    """What the read-only root has. A template makes it once, for all its forks."""

    def __init__(self) -> None:
        self.mounts = {path for path, _, _ in kernel.mounts()}
        self.folders: list[str] = []
        self.links: dict[str, str] = {}
        self.files = {HOSTS: kernel.read_file(HOSTS)}
        self.overlays: list[str] = []
        self.binds: list[str] = []
        self._survey("")
        kernel.mount("tmpfs", SKELETON, "tmpfs", _PLAIN)
        _make_skeleton(list(self.overlays))

    def _survey(self, folder: str) -> None:
        for path in {f"{folder}/{name}" for name in os.listdir(folder or "/")} - {STAGE, SKELETON}:
            if os.path.islink(path):
                self.links[path] = os.readlink(path)
            elif not os.path.isdir(path):
                self.files[path] = b"" if path in self.mounts else kernel.read_file(path)
                self.binds += self.mounts & {path}
            else:
                self.folders.append(path)
                if path not in self.mounts and path not in AS_THEY_ARE:
                    self._survey(path)
                # An overlay would show what a mount covers, such as Belljar's own state.
                elif path in AS_THEY_ARE or any(each.startswith(f"{path}/") for each in self.mounts - {HOSTS}):
                    self.binds.append(path)
                elif os.access(path, os.R_OK) and os.listdir(path):
                    self.overlays.append(path)


_plans: list[_Plan] = []


def prepare() -> _Plan:
    if not _plans:
        _plans.append(_Plan())
    return _plans[0]


def enter(options: str) -> None:
    """The last of the mounts. It leaves this process in the new root, and the old one out of reach."""
    plan, root = prepare(), f"{STAGE}/root"
    kernel.mount("tmpfs", STAGE, "tmpfs", _PLAIN, options)
    _give_own_boot_id()
    for path in ("", *plan.folders, "/etc", VIEW):
        os.makedirs(root + path, 0o755, exist_ok=True)
    for path, target in plan.links.items():
        os.symlink(target, root + path)
    for path, content in plan.files.items():
        kernel.write_file(root + path, content, os.O_CREAT)
    _show_read_only(root, root + VIEW)
    os.chmod(root + os.path.dirname(VIEW), 0o111)
    # Linux before 5.11 lets nobody here make an overlay. Such a folder stays read-only.
    refused = [
        path for number, path in enumerate(plan.overlays) if not _overlay(path, f"{STAGE}/{number}", root + path)
    ]
    for path in (*refused, *plan.binds):
        kernel.mount(path, root + path, "", kernel.MS_BIND | kernel.MS_REC)
    kernel.mount(root, root, "", kernel.MS_BIND | kernel.MS_REC)
    kernel.pivot_root(root)


def _overlay(image: str, work: str, target: str) -> bool:
    """Its upper folder is the one that it is mounted on, so the code reaches that through the overlay alone."""
    os.mkdir(work)
    # By descriptor, since a name may hold a comma.
    folders = [os.open(path, os.O_PATH) for path in (SKELETON + image, image, target)]
    skeleton, lower, upper = (f"/proc/self/fd/{each}" for each in folders)
    try:
        options = f"userxattr,lowerdir={skeleton}:{lower},upperdir={upper},workdir={work}"
        kernel.mount("overlay", target, "overlay", _PLAIN, options)
        return True
    except OSError:
        return False
    finally:
        for each in folders:
            os.close(each)


def _make_skeleton(folders: list[str]) -> None:
    """The shallowest first. A folder that it has no room for is as read-only as the image."""
    for folder in folders:
        os.makedirs(SKELETON + folder)
        with os.scandir(folder) as entries:
            inner = [each.path for each in entries if each.is_dir(follow_symlinks=False)]
        folders += [path for path in inner if os.access(path, os.R_OK | os.X_OK)][: MOST_FOLDERS - len(folders)]
    for folder in folders:
        # Caches, such as fontconfig's, go by a folder's time.
        os.utime(SKELETON + folder, ns=(os.lstat(folder).st_mtime_ns,) * 2)


def _give_own_boot_id() -> None:
    """By it a program tells that its files have outlived its processes."""
    kernel.write_file(f"{STAGE}/boot_id", kernel.read_file("/proc/sys/kernel/random/uuid"), os.O_CREAT)
    _show_read_only(f"{STAGE}/boot_id", BOOT_ID)


def _show_read_only(source: str, target: str) -> None:
    kernel.mount(source, target, "", kernel.MS_BIND)
    kernel.mount("", target, "", kernel.MS_BIND | kernel.MS_REMOUNT | kernel.MS_RDONLY | _PLAIN)
