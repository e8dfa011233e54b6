"""The parts of the report's page. Every plain string that enters is escaped; only `Html` passes as it is."""

import base64
import html
import threading
import warnings
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sidelight.errors import ImageError
from sidelight.io.images import read_thumbnail
from sidelight.io.names import counted, printable
from sidelight.pictures.tables import Cell, Table

_MOST_ROWS = 300
_THUMBNAIL = 256
_FIGURE_INCHES, _WIDE_INCHES = 5.2, 10.8
# Matplotlib's settings and its font cache belong to the whole process.
_drawing = threading.Lock()


class Html(str):
    """Markup that is already safe."""


Content = str | Iterable["Content"]


def join(content: Content) -> Html:
    if isinstance(content, str):
        return content if isinstance(content, Html) else Html(html.escape(printable(content)))
    return Html("".join(map(join, content)))


def tag(element: str, content: Content = (), /, **attributes: str) -> Html:
    """An element. Write `class_` for the attribute `class`."""
    listed = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    return Html(f"<{element}{listed}>" + ("" if element in ("img", "meta") else f"{join(content)}</{element}>"))


def table(source: Table) -> Html:
    columns = [
        _column(heading, cells) for heading, *cells in zip(source.headings, *source.rows[:_MOST_ROWS], strict=True)
    ]
    head, *body = (tag("tr", cells) for cells in zip(*columns, strict=True))
    hidden = len(source.rows) - len(body)
    note = f"{source.note} The command's CSV output has {counted(hidden, 'more row')}." if hidden else source.note
    grid = tag("div", tag("table", [tag("thead", head), tag("tbody", body)]), class_="scroll", tabindex="0")
    return join([tag("h3", source.title), grid, tag("p", note, class_="note") if note else ""])


def _column(heading: str, cells: list[Cell]) -> list[Html]:
    """Numbers line up on the right, with as many decimals as the longest."""
    kind = "text" if all(isinstance(cell, str) for cell in cells) else "number"
    decimals = max((len(str(cell).partition(".")[2]) for cell in cells if isinstance(cell, float)), default=0)
    texts = [
        "–" if cell is None else f"{cell:.{decimals}f}" if isinstance(cell, float) else str(cell) for cell in cells
    ]
    return [tag("th", heading, class_=kind), *(tag("td", text, class_=kind) for text in texts)]


def figure(
    title: str, caption: str, draw: Callable[[Axes], object], *, height: float = 3.3, wide: bool = False
) -> Html:
    """A plot as an SVG image. Its letters stay text, so the browser's fonts can show a name in any script."""
    svg = BytesIO()
    with _drawing, warnings.catch_warnings(), matplotlib.rc_context({"svg.fonttype": "none", "text.usetex": False}):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        page = Figure((_WIDE_INCHES if wide else _FIGURE_INCHES, height), layout="constrained")
        draw(page.add_subplot())
        page.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    image = _image(svg.getvalue(), "svg+xml", f"{title}. {caption}")
    legend = tag("figcaption", [tag("strong", f"{title}."), f" {caption}"])
    return tag("figure", [legend, image], class_="wide" if wide else "half")


def photo(path: Path, title: str, caption: str) -> Html:
    jpeg = BytesIO()
    try:
        read_thumbnail(path, _THUMBNAIL).save(jpeg, "JPEG", quality=85)
    except ImageError:  # It has changed since it was measured.
        return tag("figure", tag("figcaption", [tag("strong", title), f"{caption} (can no longer be read)"]))
    return tag("figure", [_image(jpeg.getvalue(), "jpeg", title), tag("figcaption", [tag("strong", title), caption])])


def _image(data: bytes, kind: str, alternative: str) -> Html:
    return tag("img", src=f"data:image/{kind};base64,{base64.b64encode(data).decode()}", alt=printable(alternative))
