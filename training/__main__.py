"""Fit weights on seeded renders, and write them into the package. The others build on those of signature."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from rich.progress import track

from sidelight.arrays import Floats, Pixels
from sidelight.features.scales import LEVELS, window
from sidelight.features.signature import head
from sidelight.features.signature.statistical import whole_statistics
from sidelight.io.archive import write_archive
from sidelight.models.inspection import whole
from sidelight.photo import Photo
from sidelight.rendering.materials import read_material
from sidelight.rendering.surfaces import Surface
from training.calibrator import calibrator
from training.classifier import classifier
from training.fitting import close_distances, fit_head, fit_projection
from training.inspector import inspector
from training.scenes import PHOTOS_PER_PIECE, RIG_PHOTOS, recoloured, shoot

HEAD_SHOOTS, HEAD_CHECKS = range(40, 1000), range(40)
TOKEN_SHOOTS, TOKEN_CHECKS = range(40, 180), range(16)
"""The seeds of the shoots to fit on, and of other shoots on which to set the `close` distances."""
TOKEN_LAYERS, TOKEN_SIZE, TOKEN_SHARE, TOKEN_ANY_WAY = (8, 10, 12), 256, 1.5, 0.4


def _photos(seeds: range, scans: Sequence[Surface], *, zoom: bool) -> Iterator[tuple[Pixels, int]]:
    for seed in track(seeds, "Shooting"):
        yield from shoot(seed, scans, zoom=zoom)


def signature(scans: Sequence[Surface]) -> dict[str, np.ndarray]:
    def measure(seeds: range) -> Floats:
        photos = _photos(seeds, scans, zoom=True)
        pyramids = ((whole_statistics(Photo(pixels), LEVELS + 1), closer) for pixels, closer in photos)
        return np.array([window(pyramid, half_octaves / 2, depth=LEVELS) for pyramid, half_octaves in pyramids])

    parameters = fit_head(measure(HEAD_SHOOTS))
    return parameters | {"close": close_distances(parameters, measure(HEAD_CHECKS))}


def deep(scans: Sequence[Surface]) -> dict[str, np.ndarray]:
    from sidelight.features.signature.dino import mean_tokens

    photos = enumerate(_photos(TOKEN_SHOOTS, scans, zoom=False))
    from_rigs = (recoloured(pixels, n) for n, (pixels, _) in photos if n % PHOTOS_PER_PIECE < RIG_PHOTOS)
    mean, projection = fit_projection(np.array([mean_tokens(pixels, TOKEN_LAYERS) for pixels in from_rigs]), TOKEN_SIZE)
    base = dict(head.shipped_parameters("signature"))
    token_block = {"block_sizes": TOKEN_SIZE, "block_shares": TOKEN_SHARE, "block_any_way": TOKEN_ANY_WAY}
    parameters = {name: np.insert(base[name], 0, value) for name, value in token_block.items()}
    parameters |= {"token_layers": np.array(TOKEN_LAYERS), "token_mean": mean, "token_projection": projection}

    checks = [pixels for pixels, _ in _photos(TOKEN_CHECKS, scans, zoom=False)]
    statistics = np.array([whole_statistics(Photo(pixels)) for pixels in checks])
    tokens = np.array([mean_tokens(pixels, TOKEN_LAYERS) for pixels in checks])
    return parameters | {"close": close_distances(base | parameters, statistics, (tokens - mean) @ projection)}


def main() -> None:
    methods = {"signature": signature, "deep": deep, "classifier": classifier, "inspector": inspector}
    methods["calibrator"] = calibrator
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("method", choices=methods)
    parser.add_argument(
        "materials", type=Path, nargs="+", help="folders with a subfolder of PBR maps for each scanned material"
    )
    arguments = parser.parse_args()
    scans = [
        read_material(folder) for root in arguments.materials for folder in sorted(root.iterdir()) if folder.is_dir()
    ]
    path = Path(head.__file__).with_name("weights") / f"{arguments.method}.npz"
    if arguments.method == "inspector":
        path = Path(whole.__file__).with_name("priors.npz")
    write_archive(path, "weights", head.WEIGHTS_VERSION, {}, methods[arguments.method](scans))
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
