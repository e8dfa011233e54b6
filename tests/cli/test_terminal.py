import io

import pytest

from sidelight.cli import terminal


class Screen(io.StringIO):
    def isatty(self):
        return True


def progress_on(stream, monkeypatch):
    monkeypatch.setattr("sys.stderr", stream)
    with terminal.Job("Indexing") as job:
        job.progress(1, 3)
        job.skip(1, ValueError("[red]a.png: the file is empty"))
        job.progress(3, 3)
    return stream.getvalue()


@pytest.fixture
def long_work(monkeypatch):
    monkeypatch.setattr(terminal, "BAR_AFTER_SECONDS", 0)
    monkeypatch.setattr(terminal, "LINE_EVERY_SECONDS", 0)


def test_long_work_shows_a_bar_on_a_terminal(long_work, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    shown = progress_on(Screen(), monkeypatch)
    assert "1/3" in shown
    assert "skipped [red]a.png: the file is empty" in shown


def test_a_log_gets_plain_lines(long_work, monkeypatch):
    assert progress_on(io.StringIO(), monkeypatch) == "Indexing: 1 of 3\nskipped [red]a.png: the file is empty\n"
