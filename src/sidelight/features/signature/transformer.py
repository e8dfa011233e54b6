"""DINOv2's forward pass, from its published weights: a vision transformer with a learnt scale on each branch.

`transformers` gives the same tokens, but takes seconds to import and longer to run.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from math import isqrt
from typing import Any

import torch
from torch.nn import functional

Tensor = Any
PATCH, WIDTH, HEADS, DEPTH, EPSILON = 14, 384, 6, 12, 1e-6
"""Of DINOv2-small: a patch of 14² pixels is a token of 384 numbers."""


class Transformer:
    def __init__(self, weights: Mapping[str, Tensor], device: str, dtype: Any) -> None:
        self.device, self.dtype = device, dtype
        self._weights = {name: weights[name] for name in weights if name.startswith("embeddings.")}
        self._patches = self._linear(*_affine(weights, "embeddings.patch_embeddings.projection"))
        self._layers = [self._layer(weights, f"encoder.layer.{number}.") for number in range(DEPTH)]
        self._positions = lru_cache(maxsize=8)(self._positions_on)

    def __call__(self, photos: Tensor, layers: Sequence[int]) -> Tensor:
        """(photos, layers, patches, WIDTH) tokens of mean 0 and variance 1. Only the layers needed are run."""
        patches = photos.to(self.device, self.dtype).unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH).movedim(1, 3)
        tokens = functional.pad(self._patches(patches.flatten(3).flatten(1, 2)), (0, 0, 1, 0))
        states = [tokens + self._positions(*patches.shape[1:3])]
        for layer in self._layers[: max(layers)]:
            states.append(layer(states[-1]))
        return functional.layer_norm(torch.stack([states[layer][:, 1:] for layer in layers], 1).float(), [WIDTH])

    def _positions_on(self, rows: int, columns: int) -> Tensor:
        """The class token at its own position, and then those of a grid of patches."""
        (learnt,), (first,) = self._weights["embeddings.position_embeddings"], self._weights["embeddings.cls_token"]
        grid = learnt[1:].T.reshape(1, WIDTH, isqrt(len(learnt) - 1), -1)
        resized = functional.interpolate(grid, (rows, columns), mode="bicubic").reshape(WIDTH, -1).T
        return torch.cat([first + learnt[0], resized]).to(self.device, self.dtype)

    def _layer(self, weights: Mapping[str, Tensor], prefix: str) -> Callable[[Tensor], Tensor]:
        def norm(name: str) -> Callable[[Tensor], Tensor]:
            gain, bias = (weights[f"{prefix}{name}.{part}"].to(self.device, self.dtype) for part in ("weight", "bias"))
            return partial(functional.layer_norm, normalized_shape=[WIDTH], weight=gain, bias=bias, eps=EPSILON)

        def scaled(name: str, scale: str) -> Callable[[Tensor], Tensor]:
            (matrix, bias), gain = _affine(weights, prefix + name), weights[f"{prefix}{scale}.lambda1"]
            return self._linear(gain[:, None] * matrix, gain * bias)

        three = [_affine(weights, f"{prefix}attention.attention.{name}") for name in ("query", "key", "value")]
        split, join = (
            self._linear(*map(torch.cat, zip(*three, strict=True))),
            scaled("attention.output.dense", "layer_scale1"),
        )
        widen, narrow = (
            self._linear(*_affine(weights, f"{prefix}mlp.fc1"), gelu=True),
            scaled("mlp.fc2", "layer_scale2"),
        )
        first, second = norm("norm1"), norm("norm2")

        def layer(tokens: Tensor) -> Tensor:
            heads = split(first(tokens)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4).contiguous()
            tokens = join(self._attend(*heads).transpose(1, 2).flatten(2)).add_(tokens)
            return narrow(widen(second(tokens))).add_(tokens)

        return layer

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if self.dtype == torch.bfloat16:  # On a processor, this takes under half the time of the fused kernel.
            return (queries * queries.shape[-1] ** -0.5 @ keys.mT).softmax(-1) @ values
        return functional.scaled_dot_product_attention(queries, keys, values)

    def _linear(self, matrix: Tensor, bias: Tensor, *, gelu: bool = False) -> Callable[[Tensor], Tensor]:
        matrix, bias = matrix.to(self.device, self.dtype), bias.to(self.device, self.dtype)
        linear = partial(functional.linear, weight=matrix, bias=bias)
        return (lambda inputs: functional.gelu(linear(inputs))) if gelu else linear


def _affine(weights: Mapping[str, Tensor], name: str) -> tuple[Tensor, Tensor]:
    return weights[f"{name}.weight"].flatten(1), weights[f"{name}.bias"]
