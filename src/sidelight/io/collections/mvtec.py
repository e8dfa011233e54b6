"""Folders of good and defective parts, laid out as MVTec AD is: train/good, test/KIND and ground_truth/KIND."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sidelight.errors import CollectionError
from sidelight.io.collections.collection import Collection, read_collection
from sidelight.io.collections.folders import find_photos, require_photos
from sidelight.io.files import PathLike
from sidelight.wording import natural_order, printable

GOOD = "good"
MOST_DEPTH = 2
"""A product may lie this many folders down, as in sets/fabric/01."""


class Specimen(NamedTuple):
    """A photo to test on."""

    path: Path
    name: str
    """Its path within the test folder."""
    defective: bool
    mask: Path | None
    """Of its defects, where one is given."""


@dataclass(frozen=True)
class ProductFolder:
    """One product: the folder that holds its train/ and test/."""

    name: str
    folder: Path

    def training_photos(self) -> list[Path]:
        good = self.folder / "train" / GOOD
        return [good / name for name in require_photos(good, all_files=True).names]

    def specimens(self) -> list[Specimen]:
        """Every subfolder of test/ but good/ holds defective parts. The mask of NAME.jpg is NAME_mask or NAME."""
        test, truth = self.folder / "test", self.folder / "ground_truth"
        names = map(PurePosixPath, require_photos(test, all_files=True).names)
        drawn = map(PurePosixPath, find_photos(truth, all_files=True).names if truth.is_dir() else ())
        masks = {(name.parent, name.stem.removesuffix("_mask")): truth / name for name in drawn}
        specimens = []
        for name in names:
            if len(name.parts) == 1:
                raise CollectionError(f"{printable(test / name)}: move it into {GOOD}, or a subfolder for its defect")
            mask = masks.get((name.parent, name.stem))
            specimens.append(Specimen(test / name, str(name), name.parts[0].lower() != GOOD, mask))
        return specimens


def find_products(folder: PathLike) -> list[ProductFolder]:
    """The folder itself if it holds train/good, or else those below it that do. Empty for any other layout."""
    root = Path(folder)
    for depth in range(MOST_DEPTH + 1):
        if found := [good.parents[1] for good in root.glob(f"{'*/' * depth}train/{GOOD}/")]:
            names = {path.relative_to(root).as_posix() if depth else root.resolve().name: path for path in found}
            return [ProductFolder(name, names[name]) for name in sorted(names, key=natural_order)]
    return []


def read_good_parts(folder: PathLike) -> Collection:
    """The photos that an inspector may learn from, labelled by product: train/good, or all of a plain collection."""
    if products := find_products(folder):
        photos = [(path, product.name) for product in products for path in product.training_photos()]
        return Collection([path for path, _ in photos], [name for _, name in photos], None)
    collection = read_collection(folder)
    if GOOD not in map(str.lower, collection.labels):
        return collection
    if others := sorted({label for label in collection.labels if label.lower() != GOOD}):
        raise CollectionError(
            f"{printable(folder)}: an inspector learns from good parts alone, and would take {printable(others[0])} "
            f"for one more product; name the subfolder {GOOD}"
        )
    # "Failed: good" would be a poor verdict, so the product is named after the folder above.
    name = next((part for part in reversed(Path(folder).resolve().parts) if part.lower() not in (GOOD, "train")), GOOD)
    return Collection(collection.paths, [name] * len(collection.paths), None)
