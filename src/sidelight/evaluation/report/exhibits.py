"""What the report shows, as plain values for its templates: plots, photos, and the columns of tables."""

import re
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from sidelight.errors import ImageError
from sidelight.pictures.encoding import data_url, encode
from sidelight.pictures.screen import read_thumbnail
from sidelight.pictures.tables import Cell, Table
from sidelight.wording import most_decimals

THUMBNAIL = 256
_QUALITY = 85
_FIGURE_INCHES, _WIDE_INCHES = 5.2, 10.8
# Matplotlib's settings and its font cache belong to the whole process.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Exhibit:
    """A plot or a photo, with its caption."""

    title: str
    caption: str
    source: str | None
    """The image as a data URL. None for a photo that can no longer be read."""
    wide: bool = False


@dataclass(frozen=True)
class Pairs:
    """Some of a protocol's photos, two by two."""

    title: str
    note: str
    pairs: Sequence[tuple[Exhibit, Exhibit]]


@dataclass(frozen=True)
class Illustrations:
    """All that follows a protocol's tables."""

    plots: Sequence[Exhibit] = ()
    photos: Pairs | None = None
    note: str = ""


class PhotoFile(NamedTuple):
    path: Path
    name: str
    """Its path within the evaluated folder."""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    is_text: bool


def columns(table: Table) -> list[Column]:
    return [_column(heading, cells) for heading, *cells in zip(table.headings, *table.rows, strict=True)]


def _column(heading: str, cells: list[Cell]) -> Column:
    decimals = most_decimals(cells)
    marks = [("✓" if cell else "") if isinstance(cell, bool) else cell for cell in cells]
    texts = [
        "–" if cell is None else f"{cell:.{decimals}f}" if isinstance(cell, float) else str(cell) for cell in marks
    ]
    heading = re.sub(" (?=[%°]$)", "\N{NO-BREAK SPACE}", heading)  # A heading may wrap, but not before its unit.
    return Column(heading, texts, is_text=any(isinstance(cell, str) for cell in marks))


def plot(
    title: str, caption: str, draw: Callable[[Axes], object], *, height: float = 3.3, wide: bool = False
) -> Exhibit:
    """An SVG image, `height` inches high. Its letters stay text, so the browser's fonts can show any script."""
    svg = BytesIO()
    with _drawing, warnings.catch_warnings(), matplotlib.rc_context({"svg.fonttype": "none", "text.usetex": False}):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        page = Figure((_WIDE_INCHES if wide else _FIGURE_INCHES, height), layout="constrained")
        draw(page.add_subplot())
        page.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Exhibit(title, caption, data_url(svg.getvalue(), "svg+xml"), wide)


def thumbnail(path: Path, title: str, caption: str) -> Exhibit:
    try:
        return embedded(read_thumbnail(path, THUMBNAIL), title, caption)
    except ImageError:  # It has changed since it was measured.
        return Exhibit(title, caption, None)


def embedded(picture: Image.Image, title: str, caption: str) -> Exhibit:
    return Exhibit(title, caption, data_url(encode(picture, "JPEG", _QUALITY), "jpeg"))
