"""Contact sheets: each query beside the photos that it found."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from PIL import Image, ImageDraw

from sidelight.errors import ImageError, OptionError
from sidelight.io.images import ImageLike, read_thumbnail
from sidelight.pictures.lettering import write
from sidelight.pictures.style import INK, MUTED, PAPER, RIGHT, RULE

_SIDE, _GAP, _CAPTION, _LETTER = 192, 16, 44, 13
_MATCHES_PER_LINE = 5
_MOST_TILES = 2000
"""A sheet of more would pass 100 megapixels, which viewers refuse."""


@dataclass(frozen=True)
class Tile:
    image: ImageLike
    caption: str
    note: str = ""
    dimmed: bool = False
    """For a match that is not close. Its caption is muted; its colours stay true, so that it can be judged."""


def contact_sheet(rows: Sequence[Sequence[Tile]]) -> Image.Image:
    """Thumbnails with captions. The first tile of a row is the query; its matches wrap beside it."""
    if not 0 < sum(map(len, rows)) <= _MOST_TILES:
        raise OptionError(f"a contact sheet holds 1 to {_MOST_TILES} photos, not {sum(map(len, rows))}")
    across, down = _SIDE + _GAP, _SIDE + _CAPTION
    heights = [max(1, -(-(len(row) - 1) // _MATCHES_PER_LINE)) * down + _GAP for row in rows]
    columns = min(max(map(len, rows)), 1 + _MATCHES_PER_LINE)
    sheet = Image.new("RGB", (columns * across + 2 * _GAP, sum(heights)), PAPER)
    draw = ImageDraw.Draw(sheet)
    for (query, *matches), top in zip(rows, accumulate(heights, initial=_GAP), strict=False):
        if top > _GAP:
            draw.line((_GAP, top - _GAP * 0.75, sheet.width - _GAP, top - _GAP * 0.75), RULE)
        _paste(sheet, query, _GAP, top, is_query=True)
        for place, match in enumerate(matches):
            line, column = divmod(place, _MATCHES_PER_LINE)
            _paste(sheet, match, 2 * _GAP + (column + 1) * across, top + line * down, is_query=False)
    return sheet


def _paste(sheet: Image.Image, tile: Tile, left: int, top: int, *, is_query: bool) -> None:
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((left, top, left + _SIDE - 1, top + _SIDE - 1), RULE)
    try:
        picture = read_thumbnail(tile.image, _SIDE)
        sheet.paste(picture, (left + (_SIDE - picture.width) // 2, top + (_SIDE - picture.height) // 2))
    except ImageError:  # The file has changed since it was indexed; the other matches are still worth seeing.
        write(draw, (left + _SIDE / 2, top + _SIDE / 2), "cannot be read", _LETTER, fill=MUTED, anchor="mm")
    caption, note = (MUTED, MUTED) if tile.dimmed else (INK, MUTED if is_query else RIGHT)
    write(draw, (left, top + _SIDE + 4), tile.caption, _LETTER, width=_SIDE, fill=caption, bold=is_query)
    write(draw, (left, top + _SIDE + 21), tile.note, _LETTER, width=_SIDE, fill=note)
