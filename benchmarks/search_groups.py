"""Groups and duplicates."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics.cluster import pair_confusion_matrix

import sidelight as sl
from benchmarks import datasets
from benchmarks.datasets import CREDITS
from benchmarks.harness import Table, run_python
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import KINDS, procedural_surface

MAPS = 100
PHOTOS, SIDE, CROPS_ACROSS = 100_000, 128, 7

INDEX = "import sys, sidelight as sl; sl.Index.open(sys.argv[1]).update()"
GROUP = (
    "import json, sys, sidelight as sl; print(json.dumps(sl.Index.open(sys.argv[1]).groups(sys.argv[2] == 'copies')))"
)


def run() -> Iterator[Table]:
    yield planted_copies()
    yield photographs()
    with tempfile.TemporaryDirectory() as folder:
        yield large_folder(Path(folder))


def _pair_shares(groups: Sequence[Sequence[str]], truth: dict[str, str]) -> tuple[float, float]:
    """Percent of the pairs in a group that belong together, and of the pairs that belong together that are in one."""
    found = {name: name for name in truth} | {name: group[0] for group in groups for name in group}
    (_, wrong), (missed, right) = pair_confusion_matrix(list(truth.values()), list(found.values()))
    return 100 * right / max(right + wrong, 1), 100 * right / (right + missed)


def planted_copies() -> Table:
    random, indexes = np.random.default_rng(0), dict[str, sl.Index]()
    for path in sorted(datasets.DATA.glob("more_materials/*/albedo.jpg"))[:MAPS]:
        picture, name = Image.open(path).convert("RGB"), path.parent.name
        for change, copy in datasets.copies(picture, random).items():
            indexes.setdefault(change, sl.Index()).add([picture, copy], [name, name])
    rows = []
    for change, index in indexes.items():
        groups = index.groups(duplicates=True)
        found = sum(len(group) - len(set(group)) for group in groups)
        rows.append([change, 100 * found / MAPS, sum(len(set(group)) > 1 for group in groups)])
    return Table(
        f"Copies planted among {MAPS} colour maps",
        "`Index.groups(duplicates=True)` on the maps and one copy of each. A false group holds two materials; two of "
        f"the maps are versions of one image, with more and fewer spots of rust. {CREDITS['materials']}.",
        ["Copy", "Found, %", "False groups"],
        rows,
    )


def photographs() -> Table:
    rows = []
    sets = {"CUReT": datasets.curet(), "KTH-TIPS": datasets.kth_tips(), "KTH-TIPS2": datasets.kth_tips2()}
    sets |= {"NEU": datasets.neu(), "RealRTI objects": datasets.realrti(), "Walls": datasets.walls()}
    for name, photos in sets.items():
        index, truth = sl.Index(), {str(number): label for number, label in enumerate(photos.labels)}
        index.add(photos.images, list(truth))
        groups, copies = index.groups(), sum(map(len, index.groups(duplicates=True)))
        identical = sum(
            count for count in Counter(hash(image.tobytes()) for image in photos.images).values() if count > 1
        )
        shares = *_pair_shares(groups, truth), 100 * copies / len(photos), 100 * identical / len(photos)
        rows.append([name, len(set(photos.labels)), len(groups), *shares])
    return Table(
        "Photos of the same surface",
        "`Index.groups()` on each whole set. Precision is the percent of pairs in a group that show one surface, and "
        "recall the percent of such pairs that share a group. The last columns are the percent of photos that "
        "`duplicates=True` takes for copies, and that have the very pixels of another. Most sets have photos of one "
        f"piece under almost the same light. {CREDITS['kth_tips2']}.",
        ["Set", "Surfaces", "Groups", "Precision", "Recall", "Taken for copies", "Identical"],
        rows,
    )


def write_crops(root: Path, count: int) -> dict[str, str]:
    """A folder for each render, with its crops and one copy. Gives the original of each photo."""
    random, originals = np.random.default_rng(0), {}
    for seed in range(count // (CROPS_ACROSS**2 + 1)):
        if seed % 8 == 0:  # Making a surface costs far more than tinting it.
            surface = procedural_surface(KINDS[seed // 8 % len(KINDS)], size=SIDE * CROPS_ACROSS, seed=seed)
            pixels = render(surface, random.uniform(0, 360), random.uniform(10, 70))
        gains = random.uniform(0.5, 1.1, 3)
        whole = Image.fromarray(pixels).point((np.outer(gains, range(256)).clip(0, 255)).ravel().astype(int).tolist())
        (root / str(seed)).mkdir()
        for number in range(CROPS_ACROSS**2):
            top, left = (SIDE * place for place in divmod(number, CROPS_ACROSS))
            crop = whole.crop((left, top, left + SIDE, top + SIDE))
            crop.save(root / (name := f"{seed}/{number}.jpg"), quality=90)
            originals[name] = name
        crop.crop((6, 3, SIDE - 4, SIDE)).rotate(90, expand=True).resize((96, 90)).save(root / f"{seed}/copy.jpg")
        originals[f"{seed}/copy.jpg"] = name
    return originals


def large_folder(root: Path, photos: int = PHOTOS) -> Table:
    originals = write_crops(root, photos)
    steps = {"Indexing": run_python(INDEX, root), "Groups": run_python(GROUP, root, "surfaces")}
    steps["Duplicates"] = run_python(GROUP, root, "copies")
    truths = {"Groups": {name: name.partition("/")[0] for name in originals}, "Duplicates": originals}
    shares = {name: _pair_shares(json.loads(steps[name].stdout), truth) for name, truth in truths.items()}
    return Table(
        f"{photos:,} photos",
        f"{SIDE}² JPEGs, which are about the quickest to index: {CROPS_ACROSS**2} crops of each tinted render, and a "
        "trimmed, turned and reduced copy of one. Eight random tints share each render, and count as different "
        "surfaces even where they are alike. Some renders repeat exactly, so that their crops pass for copies. "
        "Each row is a process of its own.",
        ["Step", "CPU seconds", "Peak memory, MB", "Precision", "Recall"],
        [
            [name, used.cpu_seconds, used.peak_megabytes, *shares.get(name, (None, None))]
            for name, used in steps.items()
        ],
    )
