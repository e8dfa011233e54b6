"""The colours that every picture shares."""

import colorsys

INK, MUTED, RULE, PAPER = "#1f2430", "#667085", "#d9dde3", "#ffffff"
RIGHT, WRONG, LAMP = "#1b7f5a", "#c8372d", "#f5a800"
UNKNOWN = "#4a4f59"

# Ordered so that neighbours differ in lightness as well as hue, and the first few survive colour blindness.
_FIRST_COLOURS = (
    *("#2a7de1", "#f28e1c", "#17a57a", "#d6457f", "#8659d6", "#d9c521"),
    *("#38c3dc", "#a65e2e", "#86c440", "#f49ac1", "#22408f", "#d92b2b"),
)
_GOLDEN_SHARE = 0.381966


def colour(index: int) -> str:
    """The "#rrggbb" of a class or method, the same in every picture."""
    if index < len(_FIRST_COLOURS):
        return _FIRST_COLOURS[index]
    channels = colorsys.hls_to_rgb(index * _GOLDEN_SHARE % 1, (0.35, 0.55, 0.72)[index % 3], 0.65)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
