"""File names, numbers and the causes of errors, as people write and read them."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from sidelight.errors import ImageError, SidelightError, StorageError

# Control characters, line separators, overrides of the writing direction, and lone surrogates.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Python hands over a file name's bytes that are not UTF-8 as these code points, offset by 0xDC00.
ESCAPED_BYTES = range(0xDC80, 0xDD00)
DIGITS = re.compile("([0-9]+)")
NUMBER = re.compile(r"[-+−]?(?:(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[-+]?[0-9]+)?|nan|inf(?:inity)?)", re.I | re.A)
DEGREES = re.compile(r"(?:[°º˚\udcb0]|deg(?:rees?)?)$", re.IGNORECASE)  # \udcb0 is ° as Excel saves it on Windows.
CAUSE_LENGTH = 160
"""Some libraries quote a damaged file at length."""
QUOTED_LENGTH = 40
MOST_NOTICES = 10
MOST_NAMED = 8


def printable(name: str | os.PathLike[str]) -> str:
    r"""One line that any terminal, page or UTF-8 file can hold. What cannot be shown is spelt out, as in `caf\xe9`."""
    return UNPRINTABLE.sub(_spell_out, os.fspath(name))


def _spell_out(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code & 0xFF:02x}" if code in ESCAPED_BYTES else ascii(match[0])[1:-1]


def describe_error(error: BaseException) -> str:
    """Another library's error as the end of a one-line message."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error) or type(error).__name__
    return printable(_shortened(text.splitlines()[0], CAUSE_LENGTH))


@contextmanager
def naming(image: object) -> Iterator[None]:
    """Put the file's name, if `image` is a path, in front of any `ImageError`. A lack of memory becomes one."""
    try:
        try:
            yield
        except MemoryError:
            raise ImageError("there is not enough memory for it") from None
    except ImageError as error:
        if isinstance(image, str | os.PathLike):
            error.args = (f"{printable(image)}: {error}",)
        raise


@contextmanager
def blaming(
    path: str | os.PathLike[str], kind: type[SidelightError] = StorageError, verdict: str = ""
) -> Iterator[None]:
    """Raise the system's errors as a `kind` that names `path` and gives any `verdict`, then the cause."""
    try:
        yield
    except OSError as error:
        raise kind(f"{printable(path)}: {verdict}{describe_error(error)}") from error


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    return f'"{printable(_shortened(text, QUOTED_LENGTH))}"'


def fold(name: str) -> str:
    """A form in which names that differ only in letter case or Unicode form are equal."""
    return unicodedata.normalize("NFC", name).casefold()


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `2` before `10`."""
    return [int(part) if place % 2 else part for place, part in enumerate(DIGITS.split(fold(name)))], name


def to_number(text: str) -> float | None:
    """A number with a decimal point or comma, perhaps with a degree sign. None for anything else."""
    bare = DEGREES.sub("", text.strip()).rstrip()
    return float(bare.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(bare) else None


def summarised(notices: Sequence[str]) -> Sequence[str]:
    """A few notices of one kind as they are, and more as one that counts them."""
    return notices if len(notices) <= MOST_NOTICES else [f"{notices[0]}; and {len(notices) - 1:,} more like it"]


def counted(count: int, noun: str) -> str:
    """As in "1 photo" and "2 photos"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    """As in "oak, ash and 3 others", short enough for a message."""
    names = [printable(str(item)) for item in items]
    if len(names) > MOST_NAMED:
        names[MOST_NAMED - 1 :] = [counted(len(names) - MOST_NAMED + 1, "other")]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def most_decimals(values: Iterable[object]) -> int:
    """The decimals of the longest float among `values`. With that many each, the points in a column line up."""
    return max((len(str(value).partition(".")[2]) for value in values if isinstance(value, float)), default=0)
