"""Keeps the figures that a program shows, for the host to collect. It is run once pyplot has been imported.

Figure N is FOLDER/N.png, and N.json lists the files of the project that hold the same picture.
"""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

FOLDER = "/tmp/.figures"
WORK = "/work/"
MAX_FIGURES = 8
MAX_PATHS = 16
MAX_PIXELS = 2400

pyplot = sys.modules["matplotlib.pyplot"]
Figure = Any


class Picture:
    """A figure as it looks between two changes."""

    def __init__(self) -> None:
        self.shown = False
        self.number: int | None = None
        self.saved_as: list[str] = []

    def record(self) -> None:
        if self.number:
            with open(f"{FOLDER}/{self.number}.json", "w") as file:
                json.dump({"saved_as": self.saved_as[-MAX_PATHS:]}, file)


pictures: WeakKeyDictionary[Figure, Picture] = WeakKeyDictionary()
picture_in: dict[str, Picture] = {}
being_printed: list[Figure] = []
last_closed: list[Figure] = []


def picture_of(figure: Figure) -> Picture:
    # matplotlib marks a figure stale at any change, and clears the mark when it draws.
    if figure.stale or figure not in pictures:
        pictures[figure] = Picture()
    return pictures[figure]


@contextmanager
def drawing(figure: Figure, *_: object, **__: object) -> Iterator[None]:
    if figure.stale and figure not in being_printed:
        pictures.pop(figure, None)
    yield


@contextmanager
def saving(figure: Figure, fname: object = None, *_: object, **options: object) -> Iterator[None]:
    picture = picture_of(figure)
    being_printed.append(figure)
    try:
        yield
    finally:
        being_printed.remove(figure)
    # Saving sets colours and sizes, and sets them back.
    figure.stale = False
    path = project_path(fname, options.get("format"))
    if path:
        if former := picture_in.get(path):
            former.saved_as.remove(path)
            former.record()
        picture_in[path] = picture
        picture.saved_as.append(path)
        picture.record()


def project_path(target: object, named_format: object) -> str | None:
    if isinstance(target, (str, os.PathLike)):
        name = os.fsdecode(target)
        if named_format is None and not os.path.splitext(name)[1][1:]:
            name = f"{name.rstrip('.')}.{pyplot.rcParams['savefig.format']}"
    else:
        name = getattr(target, "name", "")
    path = os.path.realpath(name) if name and isinstance(name, str) else ""
    return path.removeprefix(WORK) if path.startswith(WORK) else None


def keep(figure: Figure) -> None:
    picture = picture_of(figure)
    if picture.shown:
        return
    os.makedirs(FOLDER, exist_ok=True)
    png = io.BytesIO()
    if not os.path.exists(f"{FOLDER}/{MAX_FIGURES}.png"):
        # Else picture_of would take the figure for a changed one again.
        figure.stale = False
        dpi = min(figure.dpi, MAX_PIXELS / max(figure.get_size_inches()))
        figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight", transparent=False)
    picture.shown = True
    for number in range(1, MAX_FIGURES + 1):
        # Other processes of the program take their numbers the same way.
        with suppress(FileExistsError), open(f"{FOLDER}/{number}.png", "xb") as file:
            file.write(png.getvalue())
            picture.number = number
            picture.record()
            return
    open(f"{FOLDER}/more", "w").close()


@wraps(pyplot.show)
def show(*_: object, block: bool | None = None, **__: object) -> None:
    managers = sys.modules["matplotlib._pylab_helpers"].Gcf.get_all_fig_managers()
    for manager in sorted(managers, key=lambda each: each.num):
        keep(manager.canvas.figure)
    # A program that does not block, as with pause(), means to go on drawing.
    if managers and block is not False:
        last_closed[:] = [pyplot.gcf()]
        pyplot.close("all")


@contextmanager
def after_show(*_: object, **__: object) -> Iterator[None]:
    """plt.savefig() after plt.show() saves the figure that was shown, as it does with no display, and not a blank."""
    if pyplot.get_fignums() or not last_closed:
        yield
        return
    current, vars(pyplot)["gcf"] = pyplot.gcf, lambda: last_closed[0]
    try:
        yield
    finally:
        vars(pyplot)["gcf"] = current


def start_over() -> None:
    """For an interpreter that outlives its call, once FOLDER has been emptied: each figure may be shown again."""
    pictures.clear()
    picture_in.clear()


def surround(owner: object, name: str, context: Callable[..., AbstractContextManager[None]]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def surrounded(*arguments: object, **options: object) -> object:
        try:
            with context(*arguments, **options):
                return original(*arguments, **options)
        except BaseException as error:
            # The traceback should be the one that the program would get without us.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise

    setattr(owner, name, surrounded)


surround(pyplot.Figure, "draw", drawing)
surround(pyplot.Figure, "savefig", saving)
surround(pyplot, "savefig", after_show)
vars(pyplot)["show"] = show
vars(show)["start_over"] = start_over
pyplot.Figure.show = wraps(pyplot.Figure.show)(lambda figure, warn=True: keep(figure))
