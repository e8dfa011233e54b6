"""Each case runs in a process of its own, since a test runner's threads would rule out forking."""

import subprocess
import sys
import textwrap

import pytest

from sidelight.runtime.cores import count_cores

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or count_cores() < 2, reason="batches fork only on Linux's cores"
)

PREAMBLE = """
import logging, os, signal, threading, time
from sidelight import batch
from sidelight.runtime import budget
from sidelight.errors import ImageError

logging.basicConfig(format="%(message)s")
batch.FORK_SECONDS, batch.QUICK_SECONDS, parent = 0, 60, os.getpid()
count = 4 * batch.FEWEST_TO_FORK * batch.count_cores()

def forked(odd=lambda: None, **options):
    '''For each item, whether a fork did it. The middle one also calls `odd`.'''
    def work(item):
        if item == count // 2:
            odd()
        return item, os.getpid() != parent
    results = list(batch.run(work, range(count), **options))
    assert all(position == item for position, (item, _) in results)
    return [by_fork for _, (_, by_fork) in results]
"""


def run(code):
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_forks_give_every_result_skip_and_notice_once_and_leave_the_rest_to_threads():
    done = run("""
        found = forked(lambda: logging.getLogger("sidelight.io").warning("a %s", "notice"))
        assert len(found) == count and found[-1] and not found[0]

        def refuse():
            raise ImageError("unreadable")
        assert len(forked(refuse, on_skip=lambda position, error: print(position == count // 2, error))) == count - 1

        for odd in (lambda: budget.reserve(600 * 10**6), lambda: os.getpid() == parent or os._exit(1)):
            found = forked(odd)
            assert len(found) == count and not any(found[count // 2 :])

        assert any(forked())
        try:
            forked(lambda: 1 / 0)
        except ZeroDivisionError:
            print("raised")
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        assert not any(forked())
    """)
    assert (done.stdout, done.stderr) == ("True unreadable\nraised\n", "a notice\n")


def test_workers_end_with_a_parent_that_is_killed():
    # They hold its output open, so `run` returns only when they have gone.
    assert run("forked(lambda: os.kill(parent, signal.SIGKILL))").returncode == -9
