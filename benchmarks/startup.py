"""Starting the command"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SIDELIGHT, Table, run_process
from benchmarks.indexing import write_jpegs
from sidelight.models import hemisphere
from sidelight.models.storage import save_model
from sidelight.rendering.rigs import RIGS
from sidelight.rendering.series import save_png
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import KINDS, procedural_surface

PHOTOS, SIDE = 1000, 512
BARE_IMPORTS = "import numba, scipy.fft, PIL.Image"
ROUNDS = 7


def run() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        model, library, query = root / "model.npz", root / "library", root / "query.png"
        write_model(model)
        write_jpegs(library, PHOTOS, SIDE)
        save_png(render(procedural_surface("rock", size=SIDE), 110, 55), query)
        commands = {"classify": (SIDELIGHT, "classify", model, query), "search": (SIDELIGHT, "search", library, query)}
        yield later_runs({"--help": (SIDELIGHT, "--help"), **commands})
        demo = root / "demo"
        commands |= {
            "demo": (SIDELIGHT, "demo", demo),
            "train --method inspector": (SIDELIGHT, "train", demo / "parts", "--method", "inspector", "-o", model),
            "groups --duplicates": (SIDELIGHT, "groups", demo / "train", "--duplicates"),
            "evaluate": (SIDELIGHT, "evaluate", demo / "train"),
        }
        yield first_runs(commands, root)


def write_model(path: Path) -> None:
    """A hemisphere model of every procedural kind."""
    ring = RIGS["ring"].tolist()
    surfaces = [procedural_surface(kind, size=256) for kind in KINDS]
    photos = [render(surface, *light) for surface in surfaces for light in ring]
    save_model(hemisphere.train(photos, [kind for kind in KINDS for _ in ring], ring * len(KINDS)), path)


def later_runs(commands: dict[str, tuple[str | Path, ...]]) -> Table:
    # The commands take turns, so that all meet the same load. The first round builds the index.
    everything = [(sys.executable, "-c", BARE_IMPORTS), *commands.values()]
    rounds = [[run_process(*command) for command in everything] for _ in range(ROUNDS)]
    floor, *best = (min(usages, key=lambda usage: usage.seconds) for usages in zip(*rounds, strict=True))
    return Table(
        "With compiled code cached",
        f"The best of {ROUNDS} whole processes. The query is one {SIDE}² colour PNG, among {len(KINDS)} classes or "
        f'{PHOTOS:,} indexed photos. The floor is `python -c "{BARE_IMPORTS}"`.',
        ["Command", "Time, s", "Floor, s", "Time / floor", "Peak memory, MB"],
        [
            (f"`{name}`", usage.seconds, floor.seconds, usage.seconds / floor.seconds, usage.peak_megabytes)
            for name, usage in zip(commands, best, strict=True)
        ],
    )


def first_runs(commands: dict[str, tuple[str | Path, ...]], root: Path) -> Table:
    rows = []
    for name, command in commands.items():
        empty_cache = {"NUMBA_CACHE_DIR": str(root / f"compiled-for-{name}")}
        first, second = (run_process(*command, env=empty_cache).seconds for _ in range(2))
        rows.append((f"`{name}`", first, second, first - second))
    return Table(
        "The first run after installing",
        "Each command starts from an empty cache of compiled code. `evaluate` runs every method but `deep`.",
        ["Command", "First run, s", "Second run, s", "Compiling, s"],
        rows,
    )
