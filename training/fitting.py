"""The lighting-aware fit: photos of one material are drawn together, and those of others pushed apart."""

import numpy as np
import torch
from torch.nn.functional import normalize, softplus

from sidelight.arrays import Floats
from sidelight.features.scales import LEVELS
from sidelight.features.signature.head import Head, Network
from sidelight.features.statistics import COLOUR_NAMES, GREY_NAMES, at_levels, orders, positions
from training.scenes import FAMILIES, PHOTOS_PER_FAMILY, PHOTOS_PER_PIECE, RIG_PHOTOS

GREY, COLOUR = at_levels(GREY_NAMES, range(LEVELS)), at_levels(COLOUR_NAMES, range(LEVELS))

PAIRS = {1: 24, 2: 48, 3: 6, 4: 24, 6: 4}
"""How many new pairs are mixed from the statistics of each order."""
POSE = {1: 10, 2: 16, 3: 1, 4: 4, 6: 1}
"""And how many of each go straight into the pose block."""
FALSE_CLOSE = 0.0005
"""The share of pairs of different materials that may be called close."""

BLOCK_SIZES, BLOCK_SHARES, BLOCK_ANY_WAY = (48, 80, 32), (0.5, 0.4, 0.25), (1.0, 0.0, 1.0)
"""Structure, pose and colour."""
HIDDEN = 128
STEPS, SHOOTS_PER_STEP, RATE, DECAY, TEMPERATURE = 3000, 4, 2e-3, 0.05, 0.07
SHRINKAGE = 0.04
"""Added to each variance before whitening, so that no direction is trusted for being quiet on renders."""
NOISE = 0.15
"""Added to the inputs, in deviations. Without it the head learns fine points that hold only for renders."""


def discount_lighting(inputs: torch.Tensor, group: int) -> torch.Tensor:
    """The matrix that shrinks whatever changes within each `group` of photos of one surface.

    `inputs` is (photos, ..., n), standardised.
    """
    groups = inputs.unflatten(0, (-1, group))
    changes = (groups - groups.mean(1, keepdim=True)).flatten(0, -2)
    variances, axes = torch.linalg.eigh(changes.T @ changes / len(changes))
    return axes * (variances + SHRINKAGE) ** -0.5 @ axes.T


class Trainable(torch.nn.Module):
    """A `Network` with the zeros that keep its structure block unchanged by a turn, in whitened coordinates."""

    def __init__(self, inputs: torch.Tensor, order: np.ndarray, outputs: int) -> None:
        super().__init__()
        self.single = np.flatnonzero(order == 0)
        self.paired = {m: np.flatnonzero(order == m).reshape(-1, 2).T for m in PAIRS if m in order}
        self.mean, deviation = inputs.mean(0), inputs.std(0)
        for pair in self.paired.values():
            self.mean[pair], deviation[pair] = 0, deviation[pair].square().mean(0).sqrt()
        self.scale = 1 / deviation
        standard = (inputs - self.mean) * self.scale
        self.whitening = {
            m: discount_lighting(standard[:, rows], PHOTOS_PER_FAMILY)
            for m, rows in ({0: self.single} | self.paired).items()
        }

        def weights(rows: int, columns: int) -> torch.nn.Parameter:
            return torch.nn.Parameter(torch.randn(rows, columns) / np.sqrt(6 * max(rows, 1)))

        width = HIDDEN + outputs
        self.mixes = torch.nn.ParameterList(weights(pair.shape[1], PAIRS[m]) for m, pair in self.paired.items())
        self.poses = torch.nn.ParameterList(weights(pair.shape[1], POSE[m]) for m, pair in self.paired.items())
        self.from_single = weights(len(self.single), width)
        self.from_lengths = weights(sum(PAIRS[m] for m in self.paired), width)
        self.from_hidden = weights(HIDDEN, outputs)
        self.bias = torch.nn.Parameter(torch.zeros(width))

    def network(self) -> Network:
        pairs, pose = self._spread(self.mixes), self._spread(self.poses)
        free = len(self.bias) - pose.shape[1]
        from_inputs = torch.zeros(len(self.mean), len(self.bias))
        from_inputs[self.single, :free] = self.whitening[0] @ self.from_single[:, :free]
        from_inputs[:, free:] = pose
        keep = (torch.arange(len(self.bias)) < free).float()
        from_lengths = self.from_lengths * keep
        bias = self.bias * keep - 0.7 * from_lengths.sum(0)  # Lengths start near 0.7, and learn faster centred.
        from_hidden = self.from_hidden * keep[len(self.from_hidden) :]
        return Network(self.mean, self.scale, pairs, from_inputs, from_lengths, bias, from_hidden)

    def _spread(self, mixes: torch.nn.ParameterList) -> torch.Tensor:
        """(inputs, 2 × pairs): each order's mix, applied alike to its x parts and its y parts."""
        count = sum(mix.shape[1] for mix in mixes)
        spread, start = torch.zeros(len(self.mean), 2, count), 0
        for mix, (m, pair) in zip(mixes, self.paired.items(), strict=True):
            for part in range(2):
                spread[pair[part], part, start : start + mix.shape[1]] = self.whitening[m] @ mix
            start += mix.shape[1]
        return spread.flatten(1)


def _contrast(blocks: list[torch.Tensor], labels: torch.Tensor) -> torch.Tensor:
    """How badly each pair with one label stands out from the pairs with two."""
    vectors = normalize(torch.cat(blocks, dim=1))
    scores, same = vectors @ vectors.T / TEMPERATURE, labels[:, None] == labels
    rivals = scores.masked_fill(same, -torch.inf).logsumexp(1, keepdim=True)
    return softplus(rivals - scores)[same & ~torch.eye(len(same), dtype=torch.bool)].mean()


def fit_head(statistics: Floats) -> dict[str, np.ndarray]:
    """A head's parameters, from the statistics (photos, levels, names) of whole shoots."""
    torch.manual_seed(0)
    flat = torch.from_numpy(statistics).flatten(1)
    inputs = {"grey": flat[:, positions(GREY)], "colour": flat[:, positions(COLOUR)]}
    structure_size, pose_size, colour_size = BLOCK_SIZES
    networks = torch.nn.ModuleDict(
        {
            "grey": Trainable(inputs["grey"], orders(GREY), structure_size + pose_size),
            "colour": Trainable(inputs["colour"], orders(COLOUR), colour_size),
        }
    )
    optimiser = torch.optim.AdamW(networks.parameters(), RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.1)

    # A step takes whole shoots, so that telling cameras apart is of little use.
    shoots = torch.arange(len(flat)).reshape(-1, FAMILIES * PHOTOS_PER_FAMILY)
    for _ in range(STEPS):
        photos = shoots[torch.randperm(len(shoots))[:SHOOTS_PER_STEP]].flatten()
        outputs = []
        for name, trainable in networks.items():
            batch = inputs[name][photos]
            outputs.append(trainable.network()(batch + NOISE * torch.randn_like(batch) / trainable.scale))
        blocks = torch.cat(outputs, dim=1).split(BLOCK_SIZES, dim=1)
        structure, pose, colour = (normalize(b) * s**0.5 for b, s in zip(blocks, BLOCK_SHARES, strict=True))
        family, piece = photos // PHOTOS_PER_FAMILY, photos // PHOTOS_PER_PIECE
        rig = photos % PHOTOS_PER_PIECE < RIG_PHOTOS
        # Structure must find the material from any photo of it. With pose, it must find the very piece on a rig.
        loss = sum(
            _contrast([structure, *rest], family)
            + _contrast([block[rig] for block in (structure, pose, *rest)], piece[rig])
            for rest in ([], [colour])
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    parameters = {
        "grey_names": np.array(GREY),
        "colour_names": np.array(COLOUR),
        "block_sizes": np.array(BLOCK_SIZES),
        "block_shares": np.array(BLOCK_SHARES),
        "block_any_way": np.array(BLOCK_ANY_WAY),
    }
    for name, trainable in networks.items():
        for key, tensor in trainable.network().parameters(name).items():
            values = tensor.detach().numpy()
            parameters[key] = values.astype(np.float16) if values.ndim == 2 else values
    return parameters


def fit_projection(inputs: Floats, size: int) -> tuple[Floats, Floats]:
    """The mean and matrix that keep the `size` directions in which the rigs' photos differ most, lighting apart."""
    photos = torch.from_numpy(inputs)
    mean, deviation = photos.mean(0), photos.std(0)
    discount = discount_lighting((photos - mean) / deviation, RIG_PHOTOS) / deviation[:, None]
    pieces = ((photos - mean) @ discount).unflatten(0, (-1, RIG_PHOTOS)).mean(1)
    _, axes = torch.linalg.eigh(pieces.T @ pieces)
    return mean.numpy(), (discount @ axes[:, -size:]).numpy().astype(np.float16)


def close_distances(parameters: dict[str, np.ndarray], statistics: Floats, *leading: Floats) -> Floats:
    """The grey and colour distances under which only `FALSE_CLOSE` of different materials in one shoot fall."""
    head = Head.of(parameters)
    vectors, trust = head.vectors(statistics, True, *leading), np.ones(len(statistics), np.float32)
    entries = head.views(vectors, trust, True)
    queries = entries.also_any_way(head.any_way, head.any_way_gain)
    family = np.arange(FAMILIES * PHOTOS_PER_FAMILY) // PHOTOS_PER_FAMILY
    close = []
    for query, entry in ((queries.grey, entries.grey), (queries.colour, entries.colour)):
        shape = (-1, len(family), entry.shape[1])
        scores = (query.reshape(2, -1, *shape[1:]) @ entry.reshape(shape).mT).max(axis=0)
        close.append(np.quantile(1 - scores[:, family[:, None] != family], FALSE_CLOSE))
    return np.array(close)
