"""Tells the pictures that commands draw, such as contact sheets, from photos: they carry a comment."""

from typing import BinaryIO

MARK = "Drawn by sidelight"
HEADER_BYTES = 2048
"""The comment comes before the pixels, and after a palette at most."""


def is_drawing(file: BinaryIO) -> bool:
    """Whether a file, open at its start and left there, carries the mark."""
    header = file.read(HEADER_BYTES)
    file.seek(0)
    return MARK.encode() in header
