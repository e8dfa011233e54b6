"""Renders on disk, laid out as a collection: a subfolder for each class, with a table of its lights."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from sidelight.arrays import Floats, Pixels
from sidelight.errors import OptionError
from sidelight.io.collections.lights import read_lights, write_lights
from sidelight.io.collections.mvtec import GOOD
from sidelight.io.files import UNWRITABLE, PathLike, draft_beside, require_fresh_folder
from sidelight.io.images.png import write_png
from sidelight.rendering.flaws import FLAWS, overlay_flaw
from sidelight.rendering.materials import open_material
from sidelight.rendering.rigs import RIGS
from sidelight.rendering.shading import NOISE, render
from sidelight.rendering.surfaces import KINDS, AnySurface, Surface, procedural_surface
from sidelight.runtime.budget import BUDGET_MB
from sidelight.runtime.cores import Progress, count_cores
from sidelight.wording import blaming, printable

# The bytes that a thread holds for each pixel: to render a photo, to render damaged parts, and to make up a new piece.
_PHOTO_BYTES, _PART_BYTES, _PIECE_BYTES = 8, 12, 180


def render_folder(
    material: PathLike,
    folder: PathLike,
    lights: PathLike = "ring",
    *,
    size: int = 512,
    seed: int = 0,
    shadows: bool = True,
    gloss: float | None = None,
    noise: float = NOISE,
    defects: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Add one class to the collection in `folder`, and return its subfolder, which must not already hold files.

    `material` is one of `KINDS` or a folder of maps, and `lights` one of `RIGS` or a light file. `size` and `seed`
    choose a procedural surface; a seed other than 0 joins the class's name, as in `rock-2`. With `defects`, the
    subfolder is one product for an inspector, as `write_parts` lays it out.
    """
    if not (lights in RIGS or os.path.lexists(lights)):
        raise OptionError(f"{printable(lights)}: is not a light file, nor one of {', '.join(RIGS)}")
    angles = RIGS[str(lights)] if lights in RIGS else read_lights(lights)
    surface: AnySurface
    if material in KINDS:
        name = f"{material}-{seed}" if seed else str(material)
        surface = procedural_surface(str(material), size=size, seed=seed)
    elif os.path.lexists(material):
        name = Path(material).resolve().name.lstrip(".") or "material"
        surface = open_material(material, shadows=shadows)
    else:
        raise OptionError(f"{printable(material)}: is not a folder of maps, nor one of {', '.join(KINDS)}")
    target = Path(folder) / name

    def piece(number: int) -> AnySurface:
        """A folder of maps has only the one."""
        is_another = number and material in KINDS
        return procedural_surface(str(material), size=size, seed=seed, piece=number) if is_another else surface

    options: dict[str, Any] = {"shadows": shadows, "gloss": gloss, "noise": noise, "progress": progress}
    if defects:
        write_parts(piece, angles, target, **options)
    else:
        write_renders(surface, angles, target, **options)
    return target


def write_renders(
    surface: AnySurface, lights: Floats, folder: Path, *, progress: Progress | None = None, **camera: Any
) -> None:
    """Make `folder`, whole or not at all, with a photo under each light and `lights.csv`. `camera` goes to `render`."""
    names = [_name(number, light) for number, light in enumerate(lights)]
    with _drafting(folder) as draft:

        def write_one(number: int) -> None:
            tilt, slant = lights[number]
            save_png(render(surface, tilt, slant, seed=number, **camera), draft / names[number])

        _for_each(write_one, len(lights), _threads(surface, _PHOTO_BYTES), progress)
        write_lights(draft / "lights.csv", names, lights)


def write_parts(
    piece: Callable[[int], AnySurface],
    lights: Floats,
    folder: Path,
    *,
    progress: Progress | None = None,
    **camera: Any,
) -> None:
    """Make `folder` in the MVTec layout, with the n-th `piece` under the n-th light. `camera` goes to `render`.

    Every other piece is for training. Each of the rest is tested as it is, and with each of the `FLAWS`.
    """
    if len(lights) < 2:
        raise OptionError("parts with defects need two lights or more: one to train under, and one to test under")
    with _drafting(folder) as draft:

        def save(pixels: Pixels, *parts: str) -> None:
            draft.joinpath(*parts[:-1]).mkdir(parents=True, exist_ok=True)
            save_png(pixels, draft.joinpath(*parts))

        def write_one(number: int) -> None:
            surface, name = piece(number), _name(number, lights[number])
            (tilt, slant), keywords = lights[number], {"seed": number, **camera}
            save(render(surface, tilt, slant, **keywords), "test" if number % 2 else "train", GOOD, name)
            for kind in FLAWS if number % 2 else ():
                damaged, mask = overlay_flaw(surface, kind, seed=number)
                save(render(damaged, tilt, slant, **keywords), "test", kind, name)
                save(mask, "ground_truth", kind, name.replace(".png", "_mask.png"))

        first = piece(0)
        threads = _threads(first, _PIECE_BYTES if isinstance(first, Surface) else _PART_BYTES)
        _for_each(write_one, len(lights), threads, progress)


def _name(number: int, light: Floats) -> str:
    return f"{number:03}_slant{light[1]:.0f}_tilt{light[0]:.0f}.png"


@contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `folder` if all goes well."""
    require_fresh_folder(folder)
    with blaming(folder, verdict=UNWRITABLE), draft_beside(folder) as draft:
        draft.mkdir()
        yield draft
        try:
            draft.rename(folder)
        except OSError:  # A link, or a folder with hidden files, cannot be replaced; but it can be filled.
            require_fresh_folder(folder)
            for entry in list(draft.iterdir()):
                entry.rename(folder / entry.name)


def _threads(surface: AnySurface, pixel_bytes: int) -> int:
    """As many as the memory budget has room for, beside the surface."""
    held = sum(part.nbytes for part in (surface.albedo, surface.normals, surface.height) if part is not None)
    room = BUDGET_MB * 10**6 - held
    return max(1, min(count_cores(), room // (pixel_bytes * math.prod(surface.normals.shape[:2]))))


def _for_each(work: Callable[[int], None], count: int, threads: int, progress: Progress | None) -> None:
    with ThreadPoolExecutor(threads) as pool:
        for done, _ in enumerate(pool.map(work, range(count)), start=1):
            if progress is not None:
                progress(done, count)


def save_png(photo: Pixels, path: Path) -> None:
    """Write a photo, or a boolean mask."""
    with path.open("wb") as file:
        if photo.dtype == bool:
            Image.fromarray(photo).save(file, "PNG", compress_level=1)
        else:
            write_png(file, photo)
