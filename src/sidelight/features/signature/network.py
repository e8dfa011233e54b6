"""Loads DINOv2-small, and runs it for many threads at once: a core each on a processor, and in batches on a GPU."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from sidelight.arrays import Floats
from sidelight.errors import MissingExtraError, StorageError
from sidelight.runtime.cores import POOL_THREAD
from sidelight.wording import describe_error

try:
    import huggingface_hub
    import torch
    from safetensors.torch import load_file

    from sidelight.features.signature.transformer import PATCH, WIDTH, Transformer
except ImportError as error:
    raise MissingExtraError.needed_for("the deep method", "deep") from error

__all__ = ["HUB_NAME", "PATCH", "WIDTH", "layer_tokens"]

HUB_NAME = "facebook/dinov2-small"
FOLDER_VARIABLE = "SIDELIGHT_DEEP_MODEL"
"""Names a local folder to load the network from, instead of the hub."""
WEIGHTS_FILE = "model.safetensors"


@dataclass(eq=False)
class _Request:
    planes: Floats
    layers: Sequence[int]
    tokens: Floats | None = None

    @property
    def kind(self) -> tuple[object, ...]:
        return self.planes.shape, *self.layers


_loading = threading.Lock()
_gpu = threading.Lock()
"""One thread at a time gives a GPU work: torch's backend for Apple's is not safe for more."""
_waiting: list[_Request] = []


def layer_tokens(planes: Floats, layers: Sequence[int]) -> Floats:
    """(layers, patches, WIDTH) of (3, rows, columns) planes, each token with mean 0 and variance 1."""
    with _loading:
        network = _load(os.environ.get(FOLDER_VARIABLE) or HUB_NAME)
    if network.device != "cpu":
        return _in_a_batch(network, _Request(planes, layers))
    if threading.current_thread().name.startswith(POOL_THREAD):
        torch.get_num_threads()  # torch sets a thread's limit at its first use, which would undo ours.
        _openmp().limit(limits=1)  # It holds for this thread alone.
    return np.asarray(_forward(network, planes[None], layers)[0])


def _in_a_batch(network: Transformer, own: _Request) -> Floats:
    """Whoever gets the GPU also serves the threads that wait with a photo of the same shape."""
    _waiting.append(own)
    try:
        with _gpu:
            if own.tokens is None:
                batch = [each for each in _waiting[:] if each.tokens is None and each.kind == own.kind]
                answers = _forward(network, np.stack([each.planes for each in batch]), own.layers)
                for each, tokens in zip(batch, answers, strict=True):
                    each.tokens = tokens
        return np.asarray(own.tokens)
    finally:
        _waiting.remove(own)


def _forward(network: Transformer, batch: Floats, layers: Sequence[int]) -> Floats:
    with torch.inference_mode():
        return np.asarray(network(torch.from_numpy(batch), layers).cpu().numpy())


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@cache
def _load(source: str) -> Transformer:
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    # bfloat16 is over twice as fast on a processor that has it, and far slower on one that does not.
    capabilities = torch.cpu.get_capabilities()
    is_short = device == "cpu" and (capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    try:
        weights = load_file(_from_hub() if source == HUB_NAME else Path(source, WEIGHTS_FILE))
    except Exception as error:  # The hub's client and the file's reader have many errors of their own.
        raise StorageError(
            f"{source}: cannot load the network; set {FOLDER_VARIABLE} to a folder that holds {HUB_NAME} "
            f"({describe_error(error)})"
        ) from error
    with suppress(KeyError):
        if weights["embeddings.cls_token"].shape[-1] == WIDTH:
            return Transformer(weights, device, torch.bfloat16 if is_short else torch.float32)
    raise StorageError(f"{source}: is not {HUB_NAME}, which the deep method was fitted to")


def _from_hub() -> str:
    """Once the weights are downloaded, the hub is not asked again."""
    cached = huggingface_hub.try_to_load_from_cache(HUB_NAME, WEIGHTS_FILE)
    return cached if isinstance(cached, str) else str(huggingface_hub.hf_hub_download(HUB_NAME, WEIGHTS_FILE))
