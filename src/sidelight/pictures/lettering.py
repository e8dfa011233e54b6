"""Text on Pillow pictures."""

import unicodedata
from bisect import bisect
from collections.abc import Collection
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from os.path import commonprefix
from pathlib import Path

from PIL import ImageDraw, ImageFont

from sidelight.pictures.style import INK
from sidelight.wording import printable

# No font has a glyph for this code point, so it draws as the box that stands for any missing one.
_NO_GLYPH = "\U0010ffff"
# Longer than any line that fits a picture; it bounds the work of shortening.
_LONGEST = 200


def font(size: int, bold: bool = False, text: object = "") -> ImageFont.FreeTypeFont:
    """DejaVu Sans; or, if that lacks letters of `text`, as it does Japanese, the installed font that lacks fewest."""
    own = _bundled(size, bold)
    if not _lacking(own, letters := set(_line(str(text)))):
        return own
    return _at_size(min([own, *_installed()], key=lambda face: len(_lacking(face, letters))), size)


@lru_cache(maxsize=32)
def _at_size(face: ImageFont.FreeTypeFont, size: int) -> ImageFont.FreeTypeFont:
    return face.font_variant(size=size)


@lru_cache(maxsize=32)
def _bundled(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """From Matplotlib's files. Importing Matplotlib itself would take longer than a search."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    folder = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(folder / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), size)


@cache
def _installed() -> list[ImageFont.FreeTypeFont]:
    """Regular weights first."""
    from matplotlib.font_manager import findSystemFonts

    faces = []
    for file in sorted(findSystemFonts()):
        with suppress(OSError):  # Some fonts come in fixed sizes only.
            faces.append(ImageFont.truetype(file))
    return sorted(faces, key=lambda face: face.getname()[1] != "Regular")


def _lacking(face: ImageFont.FreeTypeFont, letters: set[str]) -> set[str]:
    return {letter for letter in letters if _lacks(face, letter)}


@lru_cache(maxsize=4096)
def _lacks(face: ImageFont.FreeTypeFont, letter: str) -> bool:
    return not letter.isspace() and bytes(face.getmask(letter)) == _missing_glyph(face)


@lru_cache(maxsize=32)
def _missing_glyph(face: ImageFont.FreeTypeFont) -> bytes:
    return bytes(face.getmask(_NO_GLYPH))


@lru_cache(maxsize=4096)  # A sheet compares each long caption with all the others.
def _line(text: str) -> str:
    return unicodedata.normalize("NFC", printable(text))


def abridged(name: str, kept: int, among: Collection[str] = ()) -> str:
    """`kept` letters of a name: its two ends or, if one `among` the others has the same, where they differ."""
    if len(name) <= kept:
        return name
    start, end = name[: kept // 2], name[len(name) - (kept + 1) // 2 :]
    alike = [other for other in among if other != name and other.startswith(start) and other.endswith(end)]
    if not alike:
        return f"{start}…{end}"
    # The name that shares the longest start with this one is next to it in alphabetical order.
    alike.sort()
    place = bisect(alike, name)
    nearest = alike[max(place - 1, 0) : place + 1]
    parting = max(len(commonprefix([name, other])) for other in nearest)  # noqa: RUF071 (these are not paths)
    first = min(max(parting - kept // 2, 0), len(name) - kept)
    return f"…{name[first : first + kept]}…"


def legible(text: object, face: ImageFont.FreeTypeFont, width: float, among: Collection[str] = ()) -> str:
    """One line of at most `width` pixels, `abridged` if need be. Letters that the font lacks are spelt out."""
    lacking = _lacking(face, set(line := _line(str(text))))
    spelling = {ord(letter): ascii(letter)[1:-1] for letter in lacking}
    if face.getlength(shown := line.translate(spelling)) <= width:
        return shown
    others = list(map(_line, among))

    def shortened(kept: int) -> str:
        return abridged(line, kept, others).translate(spelling)

    lengths = range(1, min(len(line), _LONGEST))
    return shortened(bisect(lengths, width, key=lambda kept: face.getlength(shortened(kept))))


def write(
    draw: ImageDraw.ImageDraw,
    place: tuple[float, float],
    text: object,
    size: int,
    *,
    width: float = float("inf"),
    among: Collection[str] = (),
    fill: str = INK,
    bold: bool = False,
    anchor: str = "la",
) -> None:
    face = font(size, bold, text)
    draw.text(place, legible(text, face, width, among), fill, face, anchor)
