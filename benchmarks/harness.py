"""What every section needs: a table to fill, clocks, and a measure of memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.fft
from threadpoolctl import threadpool_limits

SIDELIGHT = Path(sys.executable).with_name("sidelight")
"""The command, from the environment that runs the benchmarks."""

# Linux starts a child's peak at its parent's size, so a small process launches the command and reports on it.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Table:
    """One table of the benchmarks page. `method` says how it was measured, and credits the data."""

    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """A float is shown to three significant figures; pass a string for anything else."""

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        grid = "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)
        return f"### {self.title}\n\n{self.method}\n\n{grid}\n"


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}" if value else "0"
    return "–" if value is None else str(value).replace("|", r"\|")


def across(values: Iterable[float]) -> str:
    """Several figures in one cell."""
    return " / ".join(map(_cell, values))


def best_time(function: Callable[[], object], repeats: int = 7, *, threads: int | None = 1) -> float:
    """Seconds of the fastest of `repeats` calls, after one to warm up. `threads` limits BLAS and OpenMP."""
    function()
    with threadpool_limits(threads):
        return min(wall_time(function) for _ in range(repeats))


def wall_time(function: Callable[[], object]) -> float:
    """Seconds of one call."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def fft_time(shape: tuple[int, int] = (512, 512)) -> float:
    """The unit of speed: seconds of one `scipy.fft.rfft2` of a float32 image."""
    image = np.random.default_rng(0).random(shape, np.float32)
    return best_time(lambda: scipy.fft.rfft2(image), repeats=50 if image.size <= 512**2 else 3)


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stdout: str


def run_process(*command: str | Path, env: dict[str, str] | None = None, check: bool = True) -> Usage:
    """Run a command to its end, with `env` added to the environment. With `check`, raises if it fails."""
    with tempfile.TemporaryDirectory() as folder:
        figures = Path(folder) / "figures"
        launch = [sys.executable, "-S", "-c", _LAUNCHER, figures, *command]
        done = subprocess.run(launch, env=os.environ | (env or {}), capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        seconds, cpu_seconds, peak = map(float, figures.read_text().split())
    return Usage(seconds, cpu_seconds, peak * _MAXRSS_BYTES / 1e6, done.stdout)


def run_python(code: str, *arguments: str | Path, env: dict[str, str] | None = None) -> Usage:
    """Run `code` in a fresh interpreter, so that the peak memory is its own."""
    return run_process(sys.executable, "-c", code, *arguments, env=env)
