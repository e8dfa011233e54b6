"""The command line: parse, call the library, print.

Each command imports the library inside its own body, so that `--help` loads none of it and a command only its share.
"""

import gc
import os
import sys
import threading
from io import StringIO

from sidelight.runtime.cores import IDLE_THREAD

INTERRUPTED = 130
"""What shells report for Ctrl-C."""
START_SECONDS = 1.5
"""The garbage collector waits this long. Loading numba makes a great many objects to search, and no garbage."""


def main() -> None:
    """The `sidelight` command."""
    gc.disable()
    started = threading.Timer(START_SECONDS, gc.enable)
    started.daemon, started.name = True, IDLE_THREAD
    started.start()
    # A stream that the caller has closed is None, and `print` would send messages for it to stdout.
    sys.stdout, sys.stderr = (stream or StringIO() for stream in (sys.stdout, sys.stderr))
    try:
        from sidelight.cli.app import run

        status = run()
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        os._exit(status)  # Files are whole by now, and a normal exit would wait for threads that are still on a photo.
    gc.freeze()  # Spares the exit a last search of those objects.
    sys.exit(status)
