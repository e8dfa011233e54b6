"""Which photos in a folder show good parts, by the names that people give their subfolders."""

import logging
from pathlib import Path

from sidelight.errors import CollectionError
from sidelight.io.collections.collection import Collection, read_collection
from sidelight.io.collections.grades import Grade, grade_of
from sidelight.io.collections.mvtec import find_products
from sidelight.io.files import PathLike
from sidelight.wording import counted, listed, printable

ADVICE = "an inspector learns from good parts alone"


def read_good_parts(folder: PathLike) -> Collection:
    """The photos that an inspector may learn from, labelled by product.

    These are train/good in the MVTec layout; else those in subfolders named as good; else all of a plain collection.
    """
    if products := find_products(folder):
        photos = [(path, product.name) for product in products for path in product.training_photos()]
        return Collection([path for path, _ in photos], [name for _, name in photos], None)
    root, collection = Path(folder), read_collection(folder)
    if grade_of(root.resolve().name) is Grade.DEFECTIVE:
        raise CollectionError(f"{printable(root)}: is named as holding defective parts, and {ADVICE}")
    good: dict[Path, str] = {}
    others: dict[Grade | None, list[str]] = {grade: [] for grade in (*Grade, None)}
    for path, label in zip(collection.paths, collection.labels, strict=True):
        within = path.relative_to(root).parent
        grades = [grade for name in (label, *within.parts) if (grade := grade_of(name))]
        grade = Grade.DEFECTIVE if Grade.DEFECTIVE in grades else grades[-1] if grades else None
        others[grade].append(within.as_posix() if within.parts else label)
        if grade is Grade.GOOD:
            good[path] = label if not grade_of(label) or any(map(grade_of, within.parts[1:])) else _product_name(root)
    _, defective, masks, unnamed = (sorted(set(names)) for names in others.values())
    if not good and not defective:
        return collection
    if not good:
        raise CollectionError(f"{printable(root)}: {ADVICE}, so give it a folder without {listed(defective)}")
    if unnamed:
        raise CollectionError(
            f"{printable(root)}: {ADVICE}, and would take {printable(unnamed[0])} for one more product; "
            f"give it only {printable(min(others[Grade.GOOD]))}, or put each product's photos in a subfolder named good"
        )
    if left_out := len(collection.paths) - len(good):
        notice = "%s: left out %s in %s, as %s"
        logging.getLogger(__name__).warning(
            notice, printable(root), counted(left_out, "image"), listed(defective + masks), ADVICE
        )
    return Collection(list(good), list(good.values()), None)


def _product_name(root: Path) -> str:
    """ "Failed: good" would be a poor verdict, so the product is named after the folder above."""
    names = (name for name in reversed(root.resolve().parts) if not grade_of(name) and name.lower() != "train")
    return next(names, "part")
