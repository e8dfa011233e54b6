"""Contact sheets: each query beside the photos that it found, or each group's leader beside the rest."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from PIL import Image, ImageDraw

from sidelight.errors import ImageError, OptionError
from sidelight.io.images import ImageLike
from sidelight.pictures.lettering import write
from sidelight.pictures.screen import read_thumbnail
from sidelight.pictures.style import INK, MUTED, PAPER, RIGHT, RULE
from sidelight.retrieval.map_sets import lit_for_display
from sidelight.runtime import budget
from sidelight.runtime.cores import count_cores

_SIDE, _GAP, _CAPTION, _LETTER = 192, 16, 44, 13
_MATCHES_PER_LINE = 5
_MOST_LINES = 250
"""A JPEG can be no taller than 65,500 pixels, and viewers refuse a PNG that is much larger."""


@dataclass(frozen=True)
class Tile:
    image: ImageLike
    caption: str
    note: str = ""
    dimmed: bool = False
    """For a match that is not close. Its caption is muted; its colours stay true, so that it can be judged."""


def count_lines(matches: Iterable[int]) -> list[int]:
    """The lines that each query takes, given its number of matches. Raises unless they all fit on one sheet."""
    lines = [max(1, -(-count // _MATCHES_PER_LINE)) for count in matches]
    if not 0 < sum(lines) <= _MOST_LINES:
        raise OptionError(
            f"a contact sheet holds 1 to {_MOST_LINES} lines of {_MATCHES_PER_LINE} matches, and this one needs "
            f"{sum(lines)}; use fewer queries or results"
        )
    return lines


def contact_sheet(rows: Sequence[Sequence[Tile]], *, lit: bool = False) -> Image.Image:
    """Thumbnails with captions. The first tile of a row is the query; its matches wrap beside it.

    With `lit`, the colour map of a PBR set is shown as the material under a lamp.
    """
    across, down = _SIDE + _GAP, _SIDE + _CAPTION
    heights = [lines * down + _GAP for lines in count_lines(len(row) - 1 for row in rows)]
    columns = min(max(map(len, rows)), 1 + _MATCHES_PER_LINE)
    sheet = Image.new("RGB", (columns * across + 2 * _GAP, sum(heights)), PAPER)
    draw = ImageDraw.Draw(sheet)
    captions = sorted({tile.caption for row in rows for tile in row})
    with ThreadPoolExecutor(count_cores()) as pool:
        pictures = pool.map(partial(_thumbnail, lit=lit), [tile.image for row in rows for tile in row])
        for (query, *matches), top in zip(rows, accumulate(heights, initial=_GAP), strict=False):
            if top > _GAP:
                draw.line((_GAP, top - _GAP * 0.75, sheet.width - _GAP, top - _GAP * 0.75), RULE)
            _paste(sheet, query, next(pictures), (_GAP, top), captions, is_query=True)
            for place, match in enumerate(matches):
                line, column = divmod(place, _MATCHES_PER_LINE)
                corner = 2 * _GAP + (column + 1) * across, top + line * down
                _paste(sheet, match, next(pictures), corner, captions, is_query=False)
    return sheet


def _thumbnail(image: ImageLike, *, lit: bool) -> Image.Image | None:
    """None if the file has changed since it was indexed; the other matches are still worth seeing."""
    with budget.share(), suppress(ImageError):
        return read_thumbnail(lit_for_display(image, _SIDE) if lit else image, _SIDE)
    return None


def _paste(
    sheet: Image.Image,
    tile: Tile,
    picture: Image.Image | None,
    corner: tuple[int, int],
    captions: list[str],
    *,
    is_query: bool,
) -> None:
    draw, (left, top) = ImageDraw.Draw(sheet), corner
    draw.rectangle((left, top, left + _SIDE - 1, top + _SIDE - 1), RULE)
    if picture is None:
        write(draw, (left + _SIDE / 2, top + _SIDE / 2), "cannot be read", _LETTER, fill=MUTED, anchor="mm")
    else:
        sheet.paste(picture, (left + (_SIDE - picture.width) // 2, top + (_SIDE - picture.height) // 2))
    caption, note = (MUTED, MUTED) if tile.dimmed else (INK, MUTED if is_query else RIGHT)
    write(
        draw, (left, top + _SIDE + 4), tile.caption, _LETTER, width=_SIDE, among=captions, fill=caption, bold=is_query
    )
    write(draw, (left, top + _SIDE + 21), tile.note, _LETTER, width=_SIDE, fill=note)
