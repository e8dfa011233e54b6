"""The command line: parse, call the library, print.

Each command imports the library inside its own body, so that `--help` loads none of it and a command only its share.
"""

import gc
import os
import sys

INTERRUPTED = 130
"""What shells report for Ctrl-C."""
OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Importing numba makes about this many objects that stay. At Python's 700, it would search them again and again."""


def main() -> None:
    """The `sidelight` command."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        from sidelight.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        os._exit(status)  # Files are whole by now, and a normal exit would wait for threads that are still on a photo.
    gc.freeze()  # Spares the exit a last search of those objects.
    sys.exit(status)
