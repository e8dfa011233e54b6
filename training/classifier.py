"""The classifiers' weights: how photos of one surface differ, and how surfaces do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from rich.progress import track

from sidelight.arrays import Floats, Pixels
from sidelight.features.scales import LEVELS, window
from sidelight.features.signature.head import Network, shipped_parameters
from sidelight.features.signature.statistical import whole_statistics
from sidelight.features.statistics import orders, positions
from sidelight.models.hemisphere import measure_photo
from sidelight.models.hemisphere.lighting.axes import Axes, groups
from sidelight.models.hemisphere.lighting.fitting import Variation
from sidelight.models.hemisphere.lighting.noise import LEAST_DEVIATION, Shares, paired_variances
from sidelight.models.hemisphere.lighting.response import fit_response, light_terms
from sidelight.photo import Photo
from sidelight.rendering.rigs import RIGS
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import Surface
from training import scenes
from training.fitting import BLOCK_SIZES, COLOUR, GREY, discount_lighting
from training.scenes import FAMILIES, PIECES, Camera, Random

SHOOTS, SPECIMENS = 240, 160
PHOTOS = ((False, False), (False, False), (False, True), (True, False), (True, True))
"""Of each piece: whether it is taken by hand, and whether through another camera."""
DISCRIMINANTS, COLOUR_DISCRIMINANTS = 96, 16
DISCRIMINANT_SHARE, COLOUR_LENGTH = 0.6, 0.35
"""The rest of the squared length goes to the signature's structure block."""
POOLED = Shares(augmentation=0.5, piece=1, window=0.2)
"""The noise besides the light's that the axes are fitted to."""
SHRINKAGE = 0.05
"""The share of each variance that is added to the diagonal before whitening."""


def classifier(scans: Sequence[Surface]) -> dict[str, np.ndarray]:
    return fit_embedding(scans) | fit_axes(scans)


def another_camera(random: Random, camera: Camera) -> Camera:
    """Another make, at the same distance and exposure."""
    kept = {name: getattr(camera, name) for name in ("side", "level", "automatic", "ambient")}
    return replace(Camera.draw(random), gamma=camera.gamma * scenes.log_uniform(random, 0.75, 1.33), **kept)


def _shoot(seed: int, scans: Sequence[Surface]) -> Iterator[tuple[Pixels, float]]:
    """Family by family, each photo with how many octaves closer it was taken."""
    random = np.random.default_rng([seed, 1])
    camera = replace(Camera.draw(random), side=int(random.choice([128, 160, 200])))
    grain = scenes.sensor_noise(random)
    for _ in range(FAMILIES):
        pose = scenes.rotation(random.uniform(0, 2 * np.pi))
        for piece in scenes.family(random, scans):
            for by_hand, changed in PHOTOS:
                closer = float(random.choice([0, 0.5, 1])) if by_hand and changed else 0
                view = (scenes.hand_held(random) if by_hand else pose) / 2**closer
                used = another_camera(random, camera) if changed else camera
                yield scenes.photograph(random, piece, used.jittered(random), view, grain), closer


def _discriminants(features: Floats, count: int) -> tuple[Floats, Floats]:
    """The mean and the matrix of linear discriminant analysis, scaled to a total variance of 1."""
    mean, deviation, group = features.mean(axis=0), features.std(axis=0) + 1e-6, PIECES * len(PHOTOS)
    standard = (features - mean) / deviation
    whitening = discount_lighting(torch.from_numpy(standard), group).numpy()
    families = (standard @ whitening).reshape(-1, group, len(mean)).mean(axis=1)
    matrix = whitening @ np.linalg.eigh(families.T @ families)[1][:, -count:]
    return mean, matrix / np.sqrt((standard @ matrix).var(axis=0).sum()) / deviation[:, None]


def fit_embedding(scans: Sequence[Surface]) -> dict[str, np.ndarray]:
    """The signature's network with new outputs: discriminants of all that no turn changes, then its structure block."""
    photos = (photo for seed in track(range(SHOOTS), "Shooting") for photo in _shoot(seed, scans))
    pyramids = [(whole_statistics(Photo(pixels), LEVELS + 2), closer) for pixels, closer in photos]
    flat = np.array([window(p, closer + further, depth=LEVELS).ravel() for further in (0, 1) for p, closer in pyramids])

    base, single = Network.of(shipped_parameters("signature"), "grey"), orders(GREY) == 0
    hidden, sizes = len(base.from_hidden), [single.sum(), len(base.from_lengths), len(base.from_hidden)]

    def with_outputs(matrix: Floats, offset: Floats, kept: int) -> Network:
        """`matrix` maps the invariant inputs, the pairs' lengths and the hidden units. `kept` old outputs follow."""
        from_single, from_lengths, from_hidden = np.split(matrix, np.cumsum(sizes)[:-1])
        from_inputs = np.zeros((len(single), matrix.shape[1]), np.float32)
        from_inputs[single] = from_single

        def among(old: Floats, new: Floats) -> Floats:
            return np.concatenate([old[..., :hidden], new, old[..., hidden : hidden + kept]], axis=-1)

        return replace(
            base,
            from_inputs=among(base.from_inputs, from_inputs),
            from_lengths=among(base.from_lengths, from_lengths),
            bias=among(base.bias, offset),
            from_hidden=np.hstack([from_hidden, base.from_hidden[:, :kept]]),
        )

    every = np.eye(sum(sizes), dtype=np.float32)
    mean, matrix = _discriminants(with_outputs(every, 0 * every[0], 0)(flat[:, positions(GREY)]), DISCRIMINANTS)
    network = with_outputs(matrix, -mean @ matrix, BLOCK_SIZES[0])
    colour_mean, colour_matrix = _discriminants(flat[:, positions(COLOUR)], COLOUR_DISCRIMINANTS)
    return {
        **{key: array.astype("f2" if array.ndim == 2 else "f4") for key, array in network.parameters("grey").items()},
        "grey_names": np.array(GREY),
        "shares": np.float32([DISCRIMINANT_SHARE] * DISCRIMINANTS + [1 - DISCRIMINANT_SHARE] * BLOCK_SIZES[0]),
        "colour_names": np.array(COLOUR),
        "colour_mean": colour_mean.astype(np.float32),
        "colour_projection": (COLOUR_LENGTH * colour_matrix).astype(np.float32),
    }


def _deviations(seed: int, scans: Sequence[Surface], plain: Axes) -> tuple[Floats, list[Floats]]:
    """One specimen under the ring of lights: its mean statistics, and examples of each source of noise."""
    random = np.random.default_rng([seed, 2])
    piece, camera = scenes.family(random, scans)[0], Camera.draw(random)
    exposure = camera.level**camera.gamma / piece.albedo.mean()
    options = {"exposure": exposure, "gamma": camera.gamma, "noise": camera.noise, "ambient": camera.ambient}
    pictures = [render(piece, *light, seed=n, **options)[..., 1].copy() for n, light in enumerate(RIGS["ring"])]
    photos = [measure_photo(Photo(pixels)) for pixels in pictures]
    values = plain.centred(np.array([photo.whole.pyramid for photo in photos]))
    residuals = fit_response(values, plain.order, light_terms(RIGS["ring"])).residuals
    return values.mean(axis=0), [residuals, *Variation.of(photos, plain)[:3]]


def fit_axes(scans: Sequence[Surface]) -> dict[str, np.ndarray]:
    """Whiten the pooled noise, and rotate it so that the light's part is diagonal too.

    Every deviation is first brought to the same size, or the roughest specimen would decide alone.
    """
    names = tuple(GREY[i] for i in np.argsort(orders(GREY), kind="stable"))
    order = orders(names)
    identity = np.concatenate([np.eye(len(copies[0]), dtype=np.float32).ravel() for copies in groups(order)])
    plain = Axes(names, np.zeros(len(names), np.float32), identity, np.ones((4, len(names))))
    means, specimens = zip(
        *(_deviations(seed, scans, plain) for seed in track(range(SPECIMENS), "Lighting")), strict=True
    )
    sources = [np.concatenate(rows) for rows in zip(*specimens, strict=True)]
    scale = np.sqrt(np.square(sources[2]).mean(axis=0)) + LEAST_DEVIATION
    sources = [
        rows / np.sqrt(np.square(rows / scale).mean(axis=1, keepdims=True) + LEAST_DEVIATION**2) for rows in sources
    ]
    light, *others = (rows.T.astype(float) @ rows / len(rows) for rows in sources)
    rest = sum(share * moments for share, moments in zip(POOLED[1:], others, strict=True))

    blocks = []
    for copies in groups(order):
        first, second = (np.mean([whole[np.ix_(c, c)] for c in copies], axis=0) for whole in (light, rest))
        for moments in (first, second):
            moments += np.diag(SHRINKAGE * np.diag(moments) + LEAST_DEVIATION**2)
        whitener = np.linalg.inv(np.linalg.cholesky(first + second)).T
        blocks.append((whitener @ np.linalg.eigh(whitener.T @ first @ whitener)[1]).ravel())
    axes = replace(plain, blocks=np.concatenate(blocks, dtype=np.float32))
    return {
        "axes_names": np.array(names),
        "axes_centre": np.where(order, 0, np.mean(means, axis=0)).astype(np.float32),
        "axes_blocks": axes.blocks,
        "axes_typical": np.float32([paired_variances(rows @ axes.matrix, order) for rows in sources]),
    }
