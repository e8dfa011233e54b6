"""Light files: tables, RTI's `.lp`, and bare lists of numbers."""

import csv
import logging
import re
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats
from sidelight.errors import CollectionError
from sidelight.io.collections.tables import MAX_HEADER_LENGTH, Row, find_header, read_table
from sidelight.io.files import PathLike, atomic_write, open_regular
from sidelight.light import to_light
from sidelight.wording import blaming, counted, printable, quoted, to_number

logger = logging.getLogger(__name__)

MAX_MIB = 16
"""Room for some 200,000 photos in one table."""
HINT = 'a table needs a header such as "file,tilt,slant"'
COUNT_LINE = re.compile(r"([0-9]{1,9})[\s;,]*")
LIST_LINE = re.compile(r"(?:[^,;]{1,300}[\s,;])?(?:[-+]?[0-9.]++(?:,[0-9]+)?(?:e[-+]?[0-9]+)?[\s,;]*+){2,3}", re.I)
"""Perhaps a name, then two or three numbers."""
LIGHT_NAME = re.compile("(?<![a-z])(?:light|lamp|illum|dirs|direction)", re.IGNORECASE)
STRAY_NUMBER = re.compile(r"(?:\.[a-z]{3,4}[\s;,]+[-+0-9.,e]{1,30}|(?:^|[\s;,])[-+]?[0-9]?[.,][0-9]{1,30})$", re.I)
"""How a name ends when its line has four numbers."""


def read_lights(file: PathLike) -> Floats:
    """Tilt and slant, (n, 2), from a table, an `.lp` file, or lines of `x y z` or `tilt slant`."""
    rows = read_rows(file)
    for row in rows:
        if row.light is None:
            raise CollectionError(f"{printable(file)}: line {row.line}: it gives no light")
    return np.array([row.light for row in rows])


def write_lights(file: PathLike, names: Sequence[str], lights: ArrayLike) -> None:
    """Write the table `file,tilt,slant`, which `read_collection` finds if it is a `.csv` beside the photos."""
    text = StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["file", "tilt", "slant"])
    for name, (tilt, slant) in zip(names, np.asarray(lights, float), strict=True):
        # `./=1+1.png` is the same file, and no spreadsheet takes it for a formula.
        table.writerow([name if name[0].isalnum() else f"./{name}", f"{tilt:.10g}", f"{slant:.10g}"])
    with atomic_write(file) as output:
        output.write(text.getvalue().encode("utf-8", "surrogateescape"))


def find_rows(file: Path) -> list[Row]:
    """The rows of a text file that lies among photos. A note, or a table of something else, has none."""
    if file.suffix.lower() == ".lp" or find_header(start := read_lines(file, start_only=True)):
        return read_rows(file)
    first = [line.strip() for line in start if line.strip() and not line.startswith("#")][:2]
    is_list = any(map(LIST_LINE.fullmatch, first[-1:])) and any(p.fullmatch(first[0]) for p in (LIST_LINE, COUNT_LINE))
    if is_list and LIGHT_NAME.search(file.name):
        return read_rows(file)
    if is_list or file.stem.lower() == "lights":  # Bare numbers could be anything, so they are not guessed at.
        logger.warning("%s: not read as lights; %s", printable(file), HINT)
    return []


def read_rows(file: PathLike) -> list[Row]:
    """The rows of a light file of any form: at least one."""
    header = find_header(lines := read_lines(file))
    try:
        rows = _read_list(lines, file) if header is None else read_table(lines, header)
    except ValueError as error:
        raise CollectionError(f"{printable(file)}: {error}") from None
    if not rows:
        raise CollectionError(f"{printable(file)}: lists no lights or labels")
    return rows


def read_lines(file: PathLike, start_only: bool = False) -> list[str]:
    """A text file's lines. `start_only` reads enough to find a header, and refuses nothing."""
    with blaming(file, CollectionError), open_regular(file) as stream:
        data = stream.read(MAX_HEADER_LENGTH if start_only else (MAX_MIB << 20) + 1)
    if len(data) > MAX_MIB << 20:
        raise CollectionError(f"{printable(file)}: is over the limit of {MAX_MIB} MiB for a light file")
    if b"\0" in data and not start_only:
        raise CollectionError(f"{printable(file)}: is not UTF-8 text (UTF-16, perhaps); save it as UTF-8")
    # Bytes that are not UTF-8 stay as Python keeps them in file names, so the two still match.
    return StringIO(data.decode("utf-8-sig", "surrogateescape"), newline=None).readlines()


def _read_list(lines: Sequence[str], file: PathLike) -> list[Row]:
    """An optional count, then lines that all have the same one of the forms `name x y z`, `x y z` and `tilt slant`."""
    rows: list[Row] = []
    count = first_form = None
    for line, text in enumerate(map(str.strip, lines), 1):
        if not text.strip(";,\t "):
            continue
        if not rows and count is None and (match := COUNT_LINE.fullmatch(text)):
            count = int(match[1])
            continue
        name, numbers = _split(text)
        if text.startswith("#") and not (name and numbers and text[1] != " "):
            continue
        try:
            if not numbers:
                raise ValueError(f'expected "name x y z", "x y z" or "tilt slant", not {quoted(text)}; {HINT}')
            form = "name x y z" if name else "x y z" if len(numbers) == 3 else "tilt slant"
            if form != (first_form := first_form or form):
                raise ValueError(f'expected "{first_form}" as above, not {quoted(text)}')
            rows.append(Row(line, name, to_light(numbers), None, bool(name) or Path(file).suffix.lower() == ".lp"))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    if rows and count not in (None, len(rows)):
        logger.warning("%s: announces %d but lists %s", printable(file), count, counted(len(rows), "light"))
    return rows


def _split(text: str) -> tuple[str | None, list[float]]:
    """A line's name, which may hold spaces, and its numbers. No numbers if it has none of the forms."""
    text = text.rstrip(";,\t ")
    # Commas separate only where they cannot be decimal commas.
    for fields in (text.rsplit(";", 3), text.rsplit(None, 3), text.rsplit(",", 3)):
        name = fields[0].strip().strip('"') if len(fields) == 4 else None
        numbers = [number for field in fields[-3:] if (number := to_number(field.strip('"'))) is not None]
        if len(numbers) == len(fields[-3:]) > 1 and not (name and STRAY_NUMBER.search(name[-80:])):
            return name or None, numbers
    return None, []
