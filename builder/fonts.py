"""The fonts of pages, PDFs and pictures, taken from their packages.

Vollkorn is packaged as a variable font, and browsers need small subsets. Both kinds of derived file
are made on first use, and cached on disk.
"""

import hashlib
import io
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import font_source_sans_pro
import fontpkg
import platformdirs
from django.conf import settings
from filelock import FileLock

SANS_FAMILY, SERIF_FAMILY = "Source Sans Pro", "Vollkorn"


class FontFace(NamedTuple):
    family: str
    weight: int


FONT_FACES = {
    "regular": FontFace(SANS_FAMILY, 400),
    "semibold": FontFace(SANS_FAMILY, 600),
    "bold": FontFace(SANS_FAMILY, 700),
    "serif": FontFace(SERIF_FAMILY, 700),
}

# Without "semibold", to keep the first load small. Browsers use "bold" in its place.
WEB_FACE_NAMES = ("regular", "bold", "serif")
# Every page loads "latin", which includes Polish, and "extended" only if its text needs it.
WEB_SUBSETS = {
    "latin": (
        *range(0x20, 0x7F),
        *range(0xA0, 0x100),
        *map(ord, "ĄąĆćĘęŁłŃńŚśŹźŻż–—‘’“”„•…′″‹›←→−≤≥◆✓"),
    ),
    "extended": (*range(0x100, 0x180), *range(0x218, 0x21C), *range(0x400, 0x492)),
}
# Latin, Greek, Cyrillic, punctuation and symbols.
_SERIF_CODE_POINTS = (*range(0x20, 0x500), *range(0x1E00, 0x1F00), *range(0x2000, 0x2700))
_SERIF_BASELINE_SHIFT = 70  # In thousandths of an em.
_LAYOUT_FEATURES = ["ccmp", "kern", "liga", "mark"]


def get_font_path(face_name: str) -> Path:
    """Return the path of the static TTF file for `face_name`, a key of `FONT_FACES`."""
    if FONT_FACES[face_name].family == SERIF_FAMILY:
        return _get_or_create_file(f"{face_name}.ttf", _build_serif_font)
    directory = Path(font_source_sans_pro.__file__).parent / "files"
    return directory / f"SourceSansPro-{face_name.title()}.ttf"


def get_web_font_path(face_name: str, subset_name: str) -> Path:
    """Return the path of the WOFF2 file of `face_name` with `WEB_SUBSETS[subset_name]`."""

    def build_web_font() -> Any:
        font = _open_font(get_font_path(face_name))
        _subset_font(font, WEB_SUBSETS[subset_name])
        font.flavor = "woff2"
        return font

    return _get_or_create_file(f"{face_name}-{subset_name}.woff2", build_web_font)


def _get_or_create_file(filename: str, build_font: Callable[[], Any]) -> Path:
    path = _get_cache_directory() / _compute_source_digest() / filename
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            output = io.BytesIO()
            build_font().save(output)
            partial_path = path.with_suffix(".partial")
            partial_path.write_bytes(output.getvalue())
            partial_path.replace(path)
    return path


@cache
def _get_cache_directory() -> Path:
    """Return the user's cache directory if it is writable, or else one in the data directory."""
    with suppress(OSError):
        directory = platformdirs.user_cache_path("eldfall", ensure_exists=True)
        if os.access(directory, os.W_OK):
            return directory / "fonts"
    return Path(settings.DATA_DIR) / "cache" / "fonts"


@cache
def _compute_source_digest() -> str:
    """Return a digest of this module and the packaged fonts, which determine the derived files."""
    paths = (Path(__file__), fontpkg.path(SERIF_FAMILY), get_font_path("regular"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:10]


def _build_serif_font() -> Any:
    from fontTools.varLib.instancer import instantiateVariableFont

    font = _open_font(fontpkg.path(SERIF_FAMILY))
    _map_digits_to_lining_figures(font)
    _center_capitals(font)
    # Subsetting first makes instantiation several times faster.
    _subset_font(font, _SERIF_CODE_POINTS)
    axis_values = {"wght": FONT_FACES["serif"].weight}
    return instantiateVariableFont(font, axis_values, inplace=True, updateFontNames=True)


def _map_digits_to_lining_figures(font: Any) -> None:
    """Replace Vollkorn's default old-style figures, in which 1 resembles I and 0 resembles o."""
    for table in font["cmap"].tables:
        for code_point in map(ord, "0123456789"):
            if code_point in table.cmap:
                table.cmap[code_point] = table.cmap[code_point].split(".")[0] + ".lf"


def _center_capitals(font: Any) -> None:
    """Lower the baseline, because Vollkorn's deep descent puts its text above a line's centre."""
    font["hhea"].ascent += _SERIF_BASELINE_SHIFT
    font["hhea"].descent += _SERIF_BASELINE_SHIFT
    font["OS/2"].sTypoAscender += _SERIF_BASELINE_SHIFT
    font["OS/2"].sTypoDescender += _SERIF_BASELINE_SHIFT


def _open_font(path: Path) -> Any:
    from fontTools.ttLib import TTFont  # Imported lazily: a cached file does not need it.

    return TTFont(io.BytesIO(path.read_bytes()), recalcTimestamp=False)


def _subset_font(font: Any, code_points: Iterable[int]) -> None:
    from fontTools.subset import Options, Subsetter

    options = Options(layout_features=_LAYOUT_FEATURES, hinting=False, notdef_outline=True)
    options.drop_tables += ["meta", "TTFA"]
    subsetter = Subsetter(options)
    subsetter.populate(unicodes=code_points)
    subsetter.subset(font)
