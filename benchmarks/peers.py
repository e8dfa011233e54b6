"""What a user would pick instead of sidelight's search, each used as well as we know how."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch
from PIL import Image
from skimage.feature import local_binary_pattern
from transformers import AutoModel

from benchmarks.harness import best_time
from sidelight.arrays import Floats, Pixels
from sidelight.features.signature.dino import IMAGENET_DEVIATION, IMAGENET_MEAN
from sidelight.features.signature.network import HUB_NAME


@cache
def best_network() -> Any:
    """DINOv2-small from `transformers`, with whichever precision and attention are fastest here."""
    choices = product((torch.float32, torch.bfloat16), ("sdpa", "eager"))
    networks = [AutoModel.from_pretrained(HUB_NAME, attn_implementation=way).to(dtype) for dtype, way in choices]
    image = np.zeros((224, 224, 3), np.uint8)
    return min(networks, key=lambda network: best_time(lambda: dino_means([image], network), 3))


@torch.inference_mode()
def dino_means(images: Sequence[Pixels], network: Any = None) -> Floats:
    """The mean of DINOv2-small's patch tokens at 224², for one batch."""
    network = network or best_network()
    resized = [Image.fromarray(image).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC) for image in images]
    standard = (torch.from_numpy(np.array(resized)) / 255 - torch.tensor(IMAGENET_MEAN)) / torch.tensor(
        IMAGENET_DEVIATION
    )
    return network(standard.permute(0, 3, 1, 2).to(network.dtype)).last_hidden_state[:, 1:].float().mean(dim=1).numpy()


def chromaticities(image: Pixels, bins: int = 64) -> Floats:
    """A histogram of each pixel's shares of red and of green, which shading leaves alone."""
    levels = np.asarray(Image.fromarray(image).convert("RGB")).reshape(-1, 3) + 1.0
    red, green, _ = (levels / levels.sum(axis=1, keepdims=True) * bins).astype(int).T
    return np.bincount(red * bins + green, minlength=bins**2) / len(levels)


def local_binary_patterns(image: Pixels) -> Floats:
    grey = np.asarray(Image.fromarray(image).convert("L"))
    codes = [(points, local_binary_pattern(grey, points, points // 8, "uniform")) for points in (8, 16, 24)]
    return np.concatenate([np.bincount(c.astype(int).ravel(), minlength=n + 2) / c.size for n, c in codes])
