"""Gives matplotlib, where it is installed, a font list that is built once and a fallback for CJK text.

No setting does either. It reads a font list only from a folder that it can write, which a sandbox starts without; and
a fallback named in font.family is lost to each style that sets the family, such as seaborn's.
"""

from __future__ import annotations

import importlib.util
import py_compile
import subprocess
import sys
from pathlib import Path

FALLBACK = """

# Added by Belljar's image build: a glyph that the chosen fonts lack is taken from a CJK font.
def _with_fallback(find):
    def find_with_fallback(self, prop, fontext="ttf", *args, **kwargs):
        found = list(find(self, prop, fontext, *args, **kwargs))
        if fontext == "ttf":
            found += [font.fname for font in self.ttflist if font.name == "WenQuanYi Micro Hei"][:1]
        return found
    return find_with_fallback


if hasattr(FontManager, "_find_fonts_by_props"):
    FontManager._find_fonts_by_props = _with_fallback(FontManager._find_fonts_by_props)
"""


def main() -> None:
    spec = importlib.util.find_spec("matplotlib")
    if spec is None or spec.origin is None:
        return
    package = Path(spec.origin).parent
    module = package / "font_manager.py"
    source = module.read_text()
    if FALLBACK not in source:
        module.write_text(source.replace("mpl.get_cachedir()", "mpl.get_data_path()") + FALLBACK)
        py_compile.compile(str(module), doraise=True)
    for stale in package.glob("mpl-data/fontlist-*.json"):
        stale.unlink()
    subprocess.run([sys.executable, "-c", "import matplotlib.font_manager"], check=True)


if __name__ == "__main__":
    main()
