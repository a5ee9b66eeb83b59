"""Makes the font names that programs ask for resolve, and gives matplotlib a ready font list and fallback fonts.

matplotlib has no setting for either. It reads a font list only from a folder that it can write, which a sandbox starts
without; and a fallback named in font.family is lost to each style that sets the family, such as seaborn's.
"""

from __future__ import annotations

import dataclasses
import importlib
import importlib.util
import py_compile
from pathlib import Path

FONTCONFIG = Path("/etc/fonts/conf.d")

# What stands in for the fonts of Windows and macOS.
SUBSTITUTES = {
    "Liberation Sans": ["Arial", "Helvetica", "Helvetica Neue"],
    "Liberation Serif": ["Times New Roman", "Times"],
    "Liberation Mono": ["Courier New", "Courier"],
    "Carlito": ["Calibri"],
    "Caladea": ["Cambria"],
    "DejaVu Sans": ["Verdana", "Tahoma"],
    "DejaVu Serif": ["Georgia"],
    "DejaVu Sans Mono": ["Consolas", "Menlo", "Monaco"],
    "Noto Sans": ["Segoe UI"],
    "Noto Sans CJK SC": [
        *("SimHei", "黑体", "Microsoft YaHei", "微软雅黑", "PingFang SC", "Heiti SC", "STHeiti", "Arial Unicode MS"),
        *("Noto Sans SC", "Source Han Sans SC", "WenQuanYi Zen Hei"),
    ],
    "Noto Serif CJK SC": ["SimSun", "宋体", "Songti SC", "STSong", "KaiTi", "FangSong"],
    "Noto Sans CJK TC": ["Microsoft JhengHei", "PingFang TC", "Heiti TC", "Noto Sans TC"],
    "Noto Sans CJK JP": ["MS Gothic", "Meiryo", "Yu Gothic", "Hiragino Sans", "IPAexGothic", "Noto Sans JP"],
    "Noto Sans CJK KR": ["Malgun Gothic", "AppleGothic", "NanumGothic", "Noto Sans KR"],
}

SCRIPTS = """Arabic Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thai Khmer Myanmar
Ethiopic""".split()
# matplotlib cannot draw the bitmaps of Noto Color Emoji, so its emoji are Symbola's.
FALLBACKS = ["DejaVu Sans", "WenQuanYi Micro Hei", *(f"Noto Sans {script}" for script in SCRIPTS), "Symbola"]

MARK = "\n\n# Added by Belljar's image build."
PATCH = """
# A glyph that the chosen fonts lack comes from one of these, and a warning is given once, not for each label.
def _with_fallbacks(find, fallbacks):
    def find_with_fallbacks(self, prop, fontext="ttf", *args, **kwargs):
        found = list(find(self, prop, fontext, *args, **kwargs))
        return found + [path for path in fallbacks if path not in found] if fontext == "ttf" else found
    return find_with_fallbacks


def _is_new(record, told=set()):
    message = record.getMessage()
    return message not in told and not told.add(message)


_log.addFilter(_is_new)
if hasattr(FontManager, "_find_fonts_by_props"):
    FontManager._find_fonts_by_props = _with_fallbacks(FontManager._find_fonts_by_props, %r)
"""


def configure_fontconfig() -> None:
    aliases = "".join(
        f'  <alias binding="same"><family>{name}</family><accept><family>{substitute}</family></accept></alias>\n'
        for substitute, names in SUBSTITUTES.items()
        for name in names
    )
    (FONTCONFIG / "31-substitutes.conf").write_text(f"<fontconfig>\n{aliases}</fontconfig>\n")


def configure_matplotlib(package: Path) -> None:
    module = package / "font_manager.py"
    source = module.read_text().partition(MARK)[0].replace("mpl.get_cachedir()", "mpl.get_data_path()")
    module.write_text(source)
    for stale in package.glob("mpl-data/fontlist-*.json"):
        stale.unlink()
    font_manager = importlib.import_module("matplotlib.font_manager")
    manager = font_manager.fontManager
    installed = set(manager.get_font_names())
    manager.ttflist += [
        dataclasses.replace(font, name=name)
        for font in manager.ttflist
        for name in SUBSTITUTES.get(font.name, [])
        if name not in installed
    ]
    font_manager.json_dump(manager, next(package.glob("mpl-data/fontlist-*.json")))
    fallbacks = [str(manager.findfont(name)) for name in FALLBACKS if name in installed]
    module.write_text(source + MARK + PATCH % fallbacks)
    py_compile.compile(str(module), doraise=True)


def main() -> None:
    if FONTCONFIG.is_dir():
        configure_fontconfig()
    spec = importlib.util.find_spec("matplotlib")
    if spec and spec.origin:
        configure_matplotlib(Path(spec.origin).parent)


if __name__ == "__main__":
    main()
