"""What a quality engineer would pick instead of sidelight's inspector, each used as well as we know how.

Both score a patch by its distance to the nearest good one. Neither sets a limit, so each gets the usual one: the
largest score of a training photo that was held out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter
from torch.nn import functional
from transformers import AutoModel

from benchmarks.inspection_sets import Parts
from benchmarks.peers import best_network
from sidelight.arrays import Floats, Pixels
from sidelight.features.signature.dino import IMAGENET_DEVIATION, IMAGENET_MEAN
from sidelight.features.signature.network import PATCH

PIXEL_STEP = 4
"""Heat maps are compared with masks at every so many pixels, both ways."""
WIDEST = 40
"""DINOv2 sees a longer photo in pieces of at most this many patches, as its cost grows with their square."""


@cache
def _resnet() -> Any:
    return AutoModel.from_pretrained("microsoft/resnet-18").to(best_network().dtype)


def _batch(image: Pixels, zoom: float, multiple: int) -> torch.Tensor:
    size = [max(1, round(side * zoom / multiple)) * multiple for side in image.shape[1::-1]]
    resized = np.asarray(Image.fromarray(image).convert("RGB").resize(size, Image.Resampling.BICUBIC))
    standard = torch.from_numpy((resized / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION)
    return standard.to(best_network().dtype).permute(2, 0, 1)[None]


def _resnet_patches(image: Pixels) -> torch.Tensor:
    """The second and third stages, each pooled over 3 × 3, at the photo's own size or at least 224 pixels."""
    network = _resnet()
    first, second, third = network.encoder.stages[:3]
    fine = second(first(network.embedder(_batch(image, max(1, 224 / min(image.shape[:2])), 1))))
    fine, coarse = (functional.avg_pool2d(stage.float(), 3, 1, 1) for stage in (fine, third(fine)))
    return torch.cat([fine, functional.interpolate(coarse, fine.shape[2:], mode="bilinear")], 1)[0].permute(1, 2, 0)


def _dino_patches(image: Pixels) -> torch.Tensor:
    """The last tokens, at unit length, with the shorter side at 224 to 448 pixels."""
    side = min(image.shape[:2])
    batch = _batch(image, np.clip(side, 224, 448) / side, PATCH)
    axis = 2 + int(batch.shape[3] > batch.shape[2])
    count = batch.shape[axis] // PATCH
    pieces = batch.split([len(run) * PATCH for run in np.array_split(range(count), -(-count // WIDEST))], axis)
    grids = [best_network()(p).last_hidden_state[0, 1:].unflatten(0, (p.shape[2] // PATCH, -1)) for p in pieces]
    return functional.normalize(torch.cat(grids, axis - 2).float(), dim=-1)


def _greedy_coreset(patches: torch.Tensor, count: int) -> torch.Tensor:
    """PatchCore's: farthest first, in a random projection."""
    points = patches @ torch.randn(patches.shape[1], 64, generator=torch.Generator().manual_seed(0))
    lengths, distances, chosen = points.square().sum(1), torch.full([len(points)], torch.inf), [0]
    for _ in range(count - 1):
        distances = distances.minimum(lengths + lengths[chosen[-1]] - 2 * (points @ points[chosen[-1]]))
        chosen.append(int(distances.argmax()))
    return torch.tensor(chosen)


@dataclass(frozen=True)
class Peer:
    patches: Callable[[Pixels], torch.Tensor]
    kept: int | None
    """How many good patches it keeps; None for all."""
    top_share: float
    """A photo's score is the mean of this share of its worst patches, and of at least one."""

    def bank(self, grids: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        """The good patches, and which photo each came from."""
        patches = torch.cat([grid.flatten(0, 1) for grid in grids])
        owners = torch.cat([torch.full([grid[..., 0].numel()], index) for index, grid in enumerate(grids)])
        chosen = slice(None) if self.kept is None else _greedy_coreset(patches, self.kept)
        return patches[chosen], owners[chosen]

    def judge(self, grid: torch.Tensor, bank: torch.Tensor) -> tuple[float, Floats]:
        """A photo's score, and the squared distance of each of its patches."""
        halves = bank.square().sum(1) / 2
        rows = grid.flatten(0, 1)
        nearness = torch.cat([torch.addmm(-halves, block, bank.T).amax(1) for block in rows.split(256)])
        distances = rows.square().sum(1) - 2 * nearness
        worst = distances.topk(max(1, int(self.top_share * len(distances)))).values
        return float(worst.mean()), distances.reshape(grid.shape[:2]).numpy()


PEERS = {"PatchCore": Peer(_resnet_patches, 2000, 0), "DINOv2 patches": Peer(_dino_patches, None, 0.01)}


@torch.inference_mode()
def inspect_with(name: str, parts: Parts) -> tuple[Floats, list[Floats]]:
    """The score over the limit of each good and then each defective photo, and its heat at every `PIXEL_STEP`."""
    peer = PEERS[name]
    grids = [peer.patches(image) for image in parts.train]
    bank, owners = peer.bank(grids)
    limit = max(peer.judge(grid, bank[owners != index])[0] for index, grid in enumerate(grids))
    scores, heats = [], []
    for image in parts.good + parts.defective:
        score, distances = peer.judge(peer.patches(image), bank)
        size = image[::PIXEL_STEP, ::PIXEL_STEP].shape[1::-1]
        heat = np.asarray(Image.fromarray(distances).resize(size, Image.Resampling.BILINEAR))
        scores.append(score / limit)
        heats.append(gaussian_filter(heat, 4 / PIXEL_STEP))
    return np.array(scores), heats
