"""All that goes to stdout: results as a table for people, or as CSV or JSON for programs."""

import csv
import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from io import StringIO
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import typer

from sidelight.errors import StorageError
from sidelight.wording import describe_error, most_decimals, printable

if TYPE_CHECKING:
    from sidelight.pictures.tables import Table

Record = Mapping[str, Any]
"""Its values are text, numbers, booleans or None."""
Styles = Mapping[str, Callable[[Any], str]]
"""How a table writes the values of some columns."""

FORMULA_STARTS = ("=", "+", "-", "@")
"""A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first."""
NOTE_WIDTH = 100


def _degrees(angle: float) -> str:
    return f"{round(angle) % 360}°"


ANSWER_STYLES: Styles = {
    **dict.fromkeys(("tilt", "slant", "turn"), _degrees),
    **dict.fromkeys(("confidence", "fit", "share"), "{:.1%}".format),
    "scale": "{:.2f}".format,
}


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def print_records(
    records: Iterable[Record], columns: Sequence[str], form: Format, styles: Styles | None = None
) -> None:
    """Print `columns` of each record. JSON leaves out the columns that a record lacks."""
    rows = [_row(record, columns) for record in records]
    if form is Format.JSON:
        write("[" + ",".join(f"\n  {json.dumps(row)}" for row in rows) + "\n]\n")
    elif form is Format.CSV:
        write("".join(map(csv_line, [columns, *(map(row.get, columns) for row in rows)])))
    else:
        print_table(columns, [list(map(row.get, columns)) for row in rows], styles)


def stream_records(records: Iterable[Record], columns: Sequence[str], form: Format) -> None:
    """Print each record as it comes: as JSON Lines, or else as CSV, since a table cannot be aligned before its end."""
    if form is not Format.JSON:
        write(csv_line(columns))
    for row in (_row(record, columns) for record in records):
        write(f"{json.dumps(row)}\n" if form is Format.JSON else csv_line(map(row.get, columns)))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[Any]], styles: Styles | None = None) -> None:
    """Aligned columns, with numbers to the right. A line is never wrapped or cut, so a path can be copied whole."""
    if rows:
        columns = [
            _aligned(heading, values, (styles or {}).get(heading) or _style_for(values))
            for heading, values in zip(headings, zip(*rows, strict=True), strict=True)
        ]
        first, *lines = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
        write("\n".join([emphasised(first), *lines, ""]))


def print_tables(tables: Iterable["Table"]) -> None:
    for table in tables:
        write(f"{emphasised(printable(table.title))}\n")
        print_table(table.headings, rows := table.rows[: table.shown])
        if hidden := len(table.rows) - len(rows):
            write(f"and {hidden} more; --format csv lists them all\n")
        write("\n".join([*wrap(printable(table.note), NOTE_WIDTH), "\n"]))


def emphasised(text: str) -> str:
    return typer.style(text, bold=True) if sys.stdout.isatty() else text


def write(text: str) -> None:
    """Put text on stdout at once, so that it keeps its place among the messages on stderr."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
    except BrokenPipeError:  # The reader has seen enough, and Typer ends quietly.
        raise
    except OSError as error:
        raise StorageError(f"the results cannot be written: {describe_error(error)}") from error


def csv_line(values: Iterable[Any]) -> str:
    csv.writer(line := StringIO(), lineterminator="\n").writerow(map(_for_spreadsheets, values))
    return line.getvalue()


def _row(record: Record, columns: Sequence[str]) -> Record:
    return {column: _plain(record[column]) for column in columns if column in record}


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return printable(value) if isinstance(value, str) else value


def _for_spreadsheets(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value


def _style_for(values: Sequence[Any]) -> Callable[[Any], str]:
    decimals = most_decimals(values)

    def style(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:.{decimals}f}" if isinstance(value, float) else printable(str(value))

    return style


def _aligned(heading: str, values: Sequence[Any], style: Callable[[Any], str]) -> list[str]:
    cells = [printable(heading), *("-" if value is None else style(value) for value in values)]
    widths = list(map(_width, cells))
    widest, is_text = max(widths), any(isinstance(value, str | bool) for value in values)
    gaps = (" " * (widest - width) for width in widths)
    return [cell + gap if is_text else gap + cell for cell, gap in zip(cells, gaps, strict=True)]


def _width(text: str) -> int:
    """In terminal cells: an ideograph takes two, and a combining accent none."""
    from rich.cells import cell_len

    return cell_len(text)
