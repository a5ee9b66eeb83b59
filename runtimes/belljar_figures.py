"""Keeps the pictures that a program shows, for the host to collect. sitecustomize.py loads it at first need.

Picture N is FOLDER/N.png, whatever its format, and N.json lists the files of the project that hold the same picture.
"""

from __future__ import annotations

import io
import json
import os
import sys
import zlib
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

# A larger photograph would take megabytes as a PNG.
MAX_PNG_PIXELS = 1_000_000

pyplot: Any = None
pillow: Any = None
Figure = Any
Image = Any


class Picture:
    """A figure or an image as it looks between two changes."""

    def __init__(self) -> None:
        self.shown = False
        self.number: int | None = None
        self.saved_as: list[str] = []

    def record(self) -> None:
        if self.number:
            with open(f"{FOLDER}/{self.number}.json", "w") as file:
                json.dump({"saved_as": self.saved_as[-MAX_PATHS:]}, file)

    def saved_to(self, path: str | None) -> None:
        if path:
            if former := picture_in.get(path):
                former.saved_as.remove(path)
                former.record()
            picture_in[path] = self
            self.saved_as.append(path)
            self.record()

    def keep(self, render: Callable[[], bytes]) -> None:
        if self.shown:
            return
        os.makedirs(FOLDER, exist_ok=True)
        content = b"" if os.path.exists(f"{FOLDER}/{MAX_FIGURES}.png") else render()
        self.shown = True
        for number in range(1, MAX_FIGURES + 1):
            # Other processes of the program take their numbers the same way.
            with suppress(FileExistsError), open(f"{FOLDER}/{number}.png", "xb") as file:
                file.write(content)
                self.number = number
                self.record()
                return
        open(f"{FOLDER}/more", "w").close()


pictures: WeakKeyDictionary[Figure, Picture] = WeakKeyDictionary()
picture_with_pixels: dict[object, Picture] = {}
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
    if isinstance(fname, (str, os.PathLike)) and options.get("format") is None:
        name = os.fsdecode(fname)
        if not os.path.splitext(name)[1][1:]:
            fname = f"{name.rstrip('.')}.{pyplot.rcParams['savefig.format']}"
    picture.saved_to(project_path(fname))


def project_path(target: object) -> str | None:
    name = os.fsdecode(target) if isinstance(target, (str, os.PathLike)) else getattr(target, "name", "")
    path = os.path.realpath(name) if name and isinstance(name, str) else ""
    return path.removeprefix(WORK) if path.startswith(WORK) else None


def keep(figure: Figure) -> None:
    def render() -> bytes:
        png = io.BytesIO()
        # Else picture_of would take the figure for a changed one again.
        figure.stale = False
        dpi = min(figure.dpi, MAX_PIXELS / max(figure.get_size_inches()))
        figure.savefig(png, format="png", dpi=dpi, bbox_inches="tight", transparent=False)
        return png.getvalue()

    # Its background is all that an empty one has, as is left by plt.figure() before df.plot().
    if len(figure.get_children()) > 1:
        picture_of(figure).keep(render)


def keep_encoded(content: bytes, filename: object = None) -> None:
    """A picture that was read from that file, if one is named."""
    picture_in.get(project_path(filename) or "", Picture()).keep(lambda: content)


def pixels_of(image: Image) -> object:
    return image.mode, image.size, zlib.crc32(image.tobytes()), bytes(image.getpalette() or ())


@contextmanager
def saving_image(image: Image, fp: object = None, *_: object, **__: object) -> Iterator[None]:
    yield
    if not being_printed and (path := project_path(fp)):
        picture_with_pixels.setdefault(pixels_of(image), Picture()).saved_to(path)


def show_image(image: Image, title: str | None = None) -> None:
    def render() -> bytes:
        small = image.copy() if image.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16") else image.convert("RGB")
        small.thumbnail((MAX_PIXELS, MAX_PIXELS))
        is_photograph = small.mode == "RGB" and small.width * small.height > MAX_PNG_PIXELS
        small.save(content := io.BytesIO(), "JPEG" if is_photograph else "PNG", quality=90)
        return content.getvalue()

    pixels = pixels_of(image)
    source = project_path(getattr(image, "filename", None))
    if source in picture_in:
        with suppress(OSError), pillow.open(WORK + source) as saved:
            if pixels_of(saved) == pixels:
                picture_with_pixels[pixels] = picture_in[source]
    picture_with_pixels.setdefault(pixels, Picture()).keep(render)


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


def end_cell() -> None:
    """Shows and closes the open figures, as a notebook does. One that cannot be drawn must not fail the next cell."""
    if pyplot and pyplot.get_fignums():
        try:
            show()
        finally:
            pyplot.close("all")


def start_over() -> None:
    """For an interpreter that outlives its call, once FOLDER has been emptied: each picture may be shown again."""
    for known in (pictures, picture_with_pixels, picture_in):
        known.clear()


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


def adopt_pyplot(module: Any) -> None:
    global pyplot
    if module is not pyplot:
        surround(module.Figure, "draw", drawing)
        surround(module.Figure, "savefig", saving)
        surround(module, "savefig", after_show)
        module.show = wraps(module.show)(show)
        module.Figure.show = wraps(module.Figure.show)(lambda figure, warn=True: keep(figure))
        pyplot = module


def adopt_pillow(module: Any) -> None:
    global pillow
    if module is not pillow:
        surround(module.Image, "save", saving_image)
        module.Image.show = wraps(module.Image.show)(show_image)
        pillow = module
