"""The values in a request's query string. One that makes no sense is an `OptionError`."""

import sys
from contextlib import suppress

from starlette.datastructures import QueryParams

from sidelight.errors import OptionError

MOST_RESULTS = 1000


def whole_number(parameters: QueryParams, name: str, default: int, most: int) -> int:
    with suppress(ValueError):
        if 0 <= (number := int(parameters.get(name, default))) <= most:
            return number
    raise OptionError(f"{name} must be a whole number up to {most}, not {parameters[name]!r}")


def flag(parameters: QueryParams, name: str) -> bool:
    if (text := parameters.get(name, "false").lower()) not in ("true", "false", "1", "0"):
        raise OptionError(f"{name} must be true or false, not {text!r}")
    return text in ("true", "1")


def page(parameters: QueryParams) -> slice:
    """The part of a list that `offset` and `limit` ask for."""
    offset = whole_number(parameters, "offset", 0, sys.maxsize)
    return slice(offset, offset + whole_number(parameters, "limit", 100, MOST_RESULTS))
