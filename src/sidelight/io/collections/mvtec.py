"""Folders of good and defective parts, laid out as MVTec AD is: train/good, test/KIND and ground_truth/KIND."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sidelight.errors import CollectionError
from sidelight.io.collections.folders import find_photos, require_photos
from sidelight.io.collections.grades import Grade, grade_of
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
        folders = _good_folders(self.folder, "")
        return [good / name for good in folders for name in require_photos(good, all_files=True).names]

    def specimens(self) -> list[Specimen]:
        """Every subfolder of test/ but good/ holds defective parts. The mask of NAME.jpg is NAME_mask or NAME."""
        test, truth = next(self.folder.glob("[Tt][Ee][Ss][Tt]/"), self.folder / "test"), self.folder / "ground_truth"
        names = map(PurePosixPath, require_photos(test, all_files=True).names)
        drawn = map(PurePosixPath, find_photos(truth, all_files=True).names if truth.is_dir() else ())
        masks = {(name.parent, name.stem.removesuffix("_mask")): truth / name for name in drawn}
        specimens = []
        for name in names:
            if len(name.parts) == 1:
                raise CollectionError(f"{printable(test / name)}: move it into {GOOD}, or a subfolder for its defect")
            mask = masks.get((name.parent, name.stem))
            specimens.append(Specimen(test / name, str(name), grade_of(name.parts[0]) is not Grade.GOOD, mask))
        return specimens


def find_products(folder: PathLike) -> list[ProductFolder]:
    """The folder itself if it holds train/good, or else those below it that do. Empty for any other layout."""
    root = Path(folder)
    for depth in range(MOST_DEPTH + 1):
        if found := [good.parents[1] for good in _good_folders(root, "*/" * depth)]:
            names = {path.relative_to(root).as_posix() if depth else root.resolve().name: path for path in found}
            return [ProductFolder(name, names[name]) for name in sorted(names, key=natural_order)]
    return []


def _good_folders(root: Path, within: str) -> list[Path]:
    folders = root.glob(f"{within}[Tt][Rr][Aa][Ii][Nn]/*/")
    return sorted(folder for folder in folders if grade_of(folder.name) is Grade.GOOD)
