import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sidelight

KERNEL = """
from sidelight.runtime.jit import kernel
from sidelight.steps.middle import STEP

@kernel
def advance(x):
    return x + STEP
"""
PROGRAM = """
from numba.core.event import install_recorder
from sidelight.walk import advance
with install_recorder("numba:compile") as compilations:
    print(advance(1), int(not compilations.buffer))
"""


@pytest.fixture
def place():
    """Which of numba's folders holds the cache."""
    return "chosen"


@pytest.fixture
def run(tmp_path, place):
    """Runs a kernel in a new process, and gives its result and whether it came from the cache."""
    package = tmp_path / "sidelight"
    (package / "steps").mkdir(parents=True)
    shutil.copytree(Path(sidelight.__file__).with_name("runtime"), package / "runtime")
    (package / "__init__.py").touch()
    (package / "steps" / "middle.py").write_text("from sidelight.steps.deepest import STEP\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "user")}
    environment["NUMBA_CACHE_DIR"] = str(tmp_path / "cache") if place == "chosen" else ""
    if place == "user":  # Root may write anywhere, so a file stands where the folder would go.
        (package / "__pycache__").touch()

    def run(step, kernel=KERNEL, first=""):
        (package / "steps" / "deepest.py").write_text(f"STEP = {step}\n")
        if not (walk := package / "walk.py").exists() or walk.read_text() != kernel:  # Older numba goes by its date.
            walk.write_text(kernel)
        command = [sys.executable, "-B", "-c", first + PROGRAM]
        return subprocess.check_output(command, env=environment, text=True).split()

    return run


@pytest.mark.parametrize("place", ["chosen", "beside the source", *["user"] * (sys.platform == "linux")])
def test_machine_code_is_reused_until_an_imported_source_changes_and_is_then_replaced(run, tmp_path):
    assert [run(1), run(1), run(2)] == [["2", "0"], ["2", "1"], ["3", "0"]]
    files = set(tmp_path.rglob("*.nb?"))
    assert run(2, "\n" + KERNEL) == ["3", "0"]
    replaced = set(tmp_path.rglob("*.nb?"))
    assert len(replaced) == len(files) == 2
    assert replaced.isdisjoint(files)


def test_an_empty_or_cut_file_in_the_cache_is_compiled_again(run, tmp_path):
    run(1)
    for suffix, length in (("nbi", 0), ("nbc", 500)):
        os.truncate(next(tmp_path.rglob(f"*.{suffix}")), length)
        assert run(1) == ["2", "0"]
    assert run(1) == ["2", "1"]


def test_a_cut_file_that_cannot_be_deleted_stops_nothing(run, tmp_path):
    run(1)
    os.truncate(next(tmp_path.rglob("*.nbi")), 0)
    assert run(1, first="import pathlib; pathlib.Path.unlink = lambda *_, **__: open('')") == ["2", "0"]


def test_a_disk_too_full_for_new_machine_code_stops_nothing_and_leaves_none_of_the_old_in_use(run):
    pytest.importorskip("resource")
    run(1)
    assert run(2, first="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)); ") == ["3", "0"]
    assert run(2) == ["3", "0"]
