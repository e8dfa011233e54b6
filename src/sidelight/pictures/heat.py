"""Pictures of an inspection."""

from textwrap import wrap

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageOps
from scipy.ndimage import maximum_filter

from sidelight.arrays import Bools
from sidelight.features.foreground.surround import bounds
from sidelight.features.local.cells import CELL
from sidelight.models.inspection import Inspection
from sidelight.photo import Photo
from sidelight.pictures.lettering import font, write
from sidelight.pictures.screen import to_display
from sidelight.pictures.style import LAMP, PAPER, RIGHT, WRONG

# The tint at each heat: none where good parts lie, amber near the limit and red past it. It stays thin enough to show
# the defect under it.
_HEATS, _SHADES, _OPACITIES = (0.75, 1.0, 1.3), (LAMP, LAMP, WRONG), (0, 0.25, 0.35)
# The heat between two of a palette's 256 entries, which then reach well past the last of those.
_PALETTE_STEP = 0.01
# A smaller photo is enlarged, or the letters would hide it.
_LEAST_SIDE = 256
# Only the worst defects get a score beside their box.
_MOST_SCORES = 12
# A close-up shows at least this many pixels each way from its middle.
_LEAST_REACH = 64


def heat_overlay(photo: Photo, found: Inspection, *, longest: int | None = None, verdict: bool = True) -> Image.Image:
    """The whole photo, tinted by its heat, with a box and a score for each defect.

    `longest` limits the photo's sides. With `verdict`, a caption says whether the part passed, or why not.
    """
    picture = to_display(photo, longest)
    if max(picture.size) < min(_LEAST_SIDE, longest or _LEAST_SIDE):
        picture = picture.resize([side * (_LEAST_SIDE // max(picture.size)) for side in picture.size])
    zoom = picture.width / photo.shape[1]
    heat = found.heat_map.at(*((np.arange(side) + 0.5) / zoom - 0.5 for side in picture.size[::-1]))
    tint = Image.fromarray((heat / _PALETTE_STEP).clip(0, 255).astype(np.uint8))
    tint.putpalette(_palette(), "RGBA")
    tint = tint.convert("RGBA")
    picture.paste(tint, mask=tint)
    # Lines and letters grow with the picture, so that it looks the same when fitted to a screen.
    side = np.sqrt(picture.width * picture.height)
    line, letter = max(2, round(side / 300)), max(12, round(side / 40))
    draw = ImageDraw.Draw(picture)
    for rank, defect in reversed(list(enumerate(found.defects))):
        x, y, width, height = np.multiply(defect.box, zoom)
        draw.rectangle((x, y, x + max(width - 1, 0), y + max(height - 1, 0)), outline=WRONG, width=line)
        if rank < _MOST_SCORES:
            text = f"{defect.score:.2f}"
            wide, high = font(letter, bold=True).getlength(text) + letter / 2, 1.3 * letter
            x, y = min(x, picture.width - wide), y - high if y >= high else min(y + height, picture.height - high)
            draw.rectangle((x, y, x + wide, y + high), WRONG)
            write(draw, (x + wide / 2, y + high / 2), text, letter, fill=PAPER, bold=True, anchor="mm")
    return _with_verdict(picture, found, letter) if verdict else picture


def close_up(photo: Photo, found: Inspection, truth: Bools | None, side: int) -> Image.Image:
    """A square picture around the `truth` mask, which is outlined, or else around the hottest place."""
    if truth is None:
        hottest = np.unravel_index(found.heat_map.cells.argmax(), found.heat_map.cells.shape)
        middle, reach = found.heat_map.box[1::-1] + (np.array(hottest) + 0.5) * CELL, _LEAST_REACH
    else:
        spans = np.array([(span.start, span.stop) for span in bounds(truth)])
        middle, reach = spans.mean(axis=1), max(_LEAST_REACH, int(0.6 * np.ptp(spans, axis=1).max()))
    top, left = np.clip(middle - reach, 0, np.maximum(np.subtract(photo.shape, 2 * reach), 0)).astype(int)
    window = np.s_[top : top + 2 * reach, left : left + 2 * reach]
    picture = ImageOps.contain(to_display(Photo(photo.pixels[window])), (side, side))
    if truth is not None:
        # The outline stands off the defect, which may be a line no wider than it.
        marked = np.asarray(
            Image.fromarray(truth[window].astype(np.float32)).resize(picture.size, Image.Resampling.BOX)
        )
        outline = maximum_filter(marked > 0, 13) & ~maximum_filter(marked > 0, 9)
        picture.paste(LAMP, mask=Image.fromarray(outline))
    return picture


def _palette() -> bytes:
    stops = [(*ImageColor.getrgb(shade), 255 * opacity) for shade, opacity in zip(_SHADES, _OPACITIES, strict=True)]
    channels = [np.interp(np.arange(256) * _PALETTE_STEP, _HEATS, channel) for channel in zip(*stops, strict=True)]
    return np.stack(channels, axis=1).astype(np.uint8).tobytes()


def _with_verdict(picture: Image.Image, found: Inspection, letter: int) -> Image.Image:
    lines = [
        f"{'Passed' if found.passed else 'Failed'}  {found.score:.2f}  {'' if found.label is None else found.label}"
    ]
    width = max(picture.width, 16 * letter)
    lines += wrap(found.reason or "", int(1.7 * width / letter) - 2)
    sheet = Image.new("RGB", (width, picture.height + round((1.3 * len(lines) + 0.7) * letter)), PAPER)
    sheet.paste(picture)
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((0, picture.height, *sheet.size), RIGHT if found.passed else WRONG)
    for number, line in enumerate(lines):
        place = letter / 2, picture.height + (1 + 1.3 * number) * letter
        write(draw, place, line, letter, width=width - letter, fill=PAPER, anchor="lm")
    return sheet
