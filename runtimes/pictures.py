"""Scales the file "picture" to fit the number of bytes on stdin, and writes a PNG or a JPEG to stdout.

The file is hostile, so the host believes nothing of what comes back. PictureScaler knows the exit codes.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from io import BytesIO
from typing import Any

NO_PILLOW = 3
TOO_MANY_PIXELS = 4

try:
    from PIL import Image, ImageOps
except ImportError:
    sys.exit(NO_PILLOW)

MAX_PIXELS = 100_000_000
LONGEST_SIDE = 2000
JPEG_QUALITY = 80


class CappedBuffer(BytesIO):
    """Stops an encoder as soon as its output is too long."""

    def __init__(self, cap: int) -> None:
        super().__init__()
        self._cap = cap

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._cap:
            raise OverflowError
        return super().write(data)


def resized(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def in_eight_bits(image: Image.Image) -> Image.Image:
    """In a mode that Pillow can resample."""
    if image.mode.startswith("I"):
        # Converting 16-bit grey would clip it to white.
        return image.convert("I").point(lambda level: level * (1 / 257)).convert("L")
    mode = "RGBA" if image.mode in ("RGBA", "LA") or "transparency" in image.info else "RGB"
    return image if image.mode == mode else image.convert(mode)


def flattened(image: Image.Image) -> Image.Image:
    """Its first frame: small, upright, on white, and without metadata."""
    size = resized(image.size, min(1, LONGEST_SIDE / max(image.size)))
    # A JPEG is then decoded at a fraction of its size.
    image.draft(None, size)
    small = in_eight_bits(image).resize(size, Image.BICUBIC, reducing_gap=2)
    with suppress(Exception):  # Cameras write all kinds of broken EXIF.
        small = ImageOps.exif_transpose(small)
    page = Image.new("RGB", small.size, "white")
    page.paste(small, mask=small if small.mode == "RGBA" else None)
    return page


def as_jpeg(page: Image.Image, cap: int) -> bytes:
    scale = 1.0
    while True:
        out = BytesIO()
        page.resize(resized(page.size, scale), Image.BICUBIC).save(out, "JPEG", quality=JPEG_QUALITY)
        if out.tell() <= cap:
            return out.getvalue()
        scale *= 0.95 * (cap / out.tell()) ** 0.5


def fit(path: str, cap: int) -> bytes:
    # Pillow's own check only warns, up to twice its limit.
    Image.MAX_IMAGE_PIXELS = None
    image = Image.open(path, formats=("PNG", "JPEG", "GIF", "WEBP"))
    if image.width * image.height > MAX_PIXELS:
        sys.exit(TOO_MANY_PIXELS)
    page = flattened(image)
    if image.format not in ("JPEG", "MPO"):
        # It may be a chart, whose lines and letters a JPEG would blur.
        with suppress(OverflowError):
            out = CappedBuffer(cap)
            page.save(out, "PNG")
            return out.getvalue()
    return as_jpeg(page, cap)


sys.stdout.buffer.write(fit("picture", int(input())))
