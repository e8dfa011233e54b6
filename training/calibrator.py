"""The calibrators' coefficients, by maximum likelihood over made-up models and indexes that are shown strangers."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import cycle
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter
from rich.progress import track
from scipy.optimize import minimize

from sidelight.arrays import Floats, Pixels
from sidelight.features.scales import LEVELS
from sidelight.features.views import Views
from sidelight.models import stacks
from sidelight.models.identity import lookalikes
from sidelight.models.identity.calibrator import AMPLE_AREA, Calibrator
from sidelight.models.identity.embedding import shipped_embedding
from sidelight.models.identity.observation import MemoryBank, Observation
from sidelight.models.identity.recogniser import Recogniser, summarise
from sidelight.photo import Photo
from sidelight.rendering.surfaces import Surface
from sidelight.retrieval import closeness
from sidelight.retrieval.distances import Gallery, scan
from sidelight.retrieval.methods import get_method
from training.libraries import PER_MATERIAL, PHOTOS, library, neighbourhood
from training.scenes import Random, log_uniform

LIBRARIES, MODELS, INDEXES, QUERIES = 60, 1000, 600, 30
"""Every third library is grey. Half of the queries to each model or index are of a surface that it lacks."""
CLASSES, TRAINING_PHOTOS = (1, 2, 4, 8, 12), (1, 2, 3, 5, 5, 8, 10, 10)
VARIED_SHARE, VARIETIES = 0.3, 3
"""In this share of the models, a class is so many like materials, and is tested on the next most like."""
CHANGED_SHARE, CROP_SIDES = 0.5, (40, 48, 64, 90, 110)
"""This share of a model's queries are cropped, or else taken from another distance through a softer lens."""
SURFACES, INDEXED_PHOTOS = (1, 4, 8, 16, 32, 64), (1, 1, 1, 4)
FALSE_KNOWN, FALSE_KNOWN_ALONE, FALSE_CLOSE = 1.0, 1.5, 4.5
"""How many refusals one false acceptance is as bad as: among classes; with one class or one photo; and in a search."""
ROUNDS = 2
"""A model's separation is measured in limits, so the models are made again with each round's calibrator."""
CLASSES_START = Calibrator(0.0, 16.0, 0.4, 1.0, 0.45, 1.0, 0.85, 0.5, 1.0, 0.85, 3.5, 0.1)
"""`least` stays 0. The renders are too small to tell it from a power of the area, and it would rule a large photo.
Crowding is held to halve a limit at most."""
SEARCH_START = Calibrator(1.3, 0.0, 0.0, 0.0, 0.0, 3.0, 3.0, 0.2, 0.5, 0.8, 9.0, 0.0)
"""A search's distance already allows for area. Rivals at `clear` are about as far as an unrelated surface."""


class Trial(NamedTuple):
    """One query against the surface that it is nearest to."""

    is_right: bool
    distance: float
    clearance: float | None
    area: float = AMPLE_AREA
    spread: float = 0.0
    photos: int = 1


def calibrator(scans: Sequence[Surface]) -> dict[str, np.ndarray]:
    grey, colour = [], []
    for seed in track(range(LIBRARIES), "Shooting"):
        photos = list(library(seed, scans))
        colour += photos if seed % 3 else []
        grey += [] if seed % 3 else [pixels[..., 1].copy() for pixels in photos]
    fitted = {"classes": _for_classes([grey, colour]), "search": _for_search([grey, colour])}
    return {f"{key}.{name}": np.float32(value) for key in fitted for name, value in asdict(fitted[key]).items()}


def fit(trials: Sequence[Trial], start: Calibrator, free: Sequence[str], costs: tuple[float, float]) -> Calibrator:
    """The `free` coefficients. `costs` are those of a false acceptance, as a rule and with one class or photo."""
    is_right, distance, clearance, area, spread, photos = np.array(trials, float).T
    is_alone = np.isnan(clearance)
    weights, signs = np.where(is_right, 1, np.where(is_alone | (photos == 1), costs[1], costs[0])), 2 * is_right - 1

    def of(logarithms: Floats) -> Calibrator:
        return replace(start, **dict(zip(free, np.exp(logarithms).tolist(), strict=True)))

    def loss(logarithms: Floats) -> float:
        tried = of(logarithms)
        limits = tried.limit(area, spread, photos) * np.where(is_alone, tried.alone, tried.narrowing(clearance))
        return float(np.mean(weights * np.logaddexp(0, -signs * tried.log_odds(distance / limits, area))))

    return of(minimize(loss, np.log([getattr(start, name) for name in free]), method="L-BFGS-B").x)


def _for_classes(pools: list[list[Pixels]]) -> Calibrator:
    random, embedding, measured = np.random.default_rng(0), shipped_embedding(), []
    for pool in pools:
        wholes = [Observation.of(Photo(pixels)) for pixels in pool]
        changed = [Observation.of(Photo(_changed(random, pixels))) for pixels in pool]
        size = None if wholes[0].has_colour else embedding.grey_size
        vectors = embedding(np.array([each.pyramid[:LEVELS] for each in wholes]))[:, :size]
        measured.append((wholes, changed, _centres(vectors)))
    fitted = CLASSES_START
    free = [name for name in asdict(fitted) if name not in ("least", "most", "narrowest", "crowding")]
    for _ in track(range(ROUNDS), "Training models"):
        random = np.random.default_rng(1)
        trials = [trial for n in range(MODELS) for trial in _model_trials(random, fitted, *measured[n % 3 > 0])]
        fitted = fit(trials, fitted, free, (FALSE_KNOWN, FALSE_KNOWN_ALONE))
    return fitted


def _changed(random: Random, pixels: Pixels) -> Pixels:
    if random.random() < 0.5:
        side = random.choice(CROP_SIDES)
        return pixels[:side, :side].copy()
    side = round(len(pixels) * log_uniform(random, 0.5, 2))
    picture = Image.fromarray(pixels).resize((side, side), Image.Resampling.LANCZOS)
    return np.asarray(picture.filter(ImageFilter.GaussianBlur(random.uniform(0, 1))))


def _centres(vectors: Floats) -> Floats:
    return np.asarray(vectors.reshape(-1, PER_MATERIAL, vectors.shape[1]).mean(axis=1))


def _classes(random: Random, centres: Floats, varieties: int) -> tuple[list[list[int]], list[int]]:
    """For each class its materials, of which the last is tested; and the materials that are left."""
    count = random.choice(CLASSES)
    spare, classes = neighbourhood(random, centres, count * varieties).tolist(), []
    for _ in range(count):
        distances = np.square(centres[spare] - centres[spare[0]]).sum(axis=1)
        classes.append(random.permutation(np.array(spare)[np.argsort(distances)[:varieties]]).tolist())
        spare = [material for material in spare if material not in classes[-1]]
    return classes, spare


def _model_trials(
    random: Random, current: Calibrator, wholes: list[Observation], changed: list[Observation], centres: Floats
) -> Iterator[Trial]:
    is_varied, count = random.random() < VARIED_SHARE, random.choice(TRAINING_PHOTOS)
    classes, strangers = _classes(random, centres, VARIETIES + 1 if is_varied else 1)
    among = PHOTOS if count <= PHOTOS and random.random() < 0.5 else 2 * PHOTOS  # Of one piece, or of two.
    trained = [
        [PER_MATERIAL * material + n for material in own[:VARIETIES] for n in random.permutation(among)[:count]]
        for own in classes
    ]
    embedding = shipped_embedding()
    summaries = [summarise(MemoryBank.of([wholes[n] for n in own]), embedding) for own in trained]
    recogniser = Recogniser(embedding, stacks.join(summaries), current)
    separation = lookalikes.separation(lookalikes.find_rivals(recogniser), len(classes))
    for _, is_own in zip(range(QUERIES), cycle([True, False])):
        k = int(random.integers(len(classes)))
        first = PER_MATERIAL * (classes[k][-1] if is_own else random.choice(strangers))
        n = random.choice(np.setdiff1d(range(first, first + PER_MATERIAL), trained[k]))
        query = recogniser.query((changed if random.random() < CHANGED_SHARE else wholes)[n])
        scores = recogniser.scores(query)
        best = int(scores.argmax())
        yield Trial(
            is_own and best == k,
            recogniser.compare(query, best).nearness.distance,
            lookalikes.clearance(scores, best, separation),
            min(query.observation.area, recogniser.usual_area(best)),
            recogniser.spread(best, query.vectors.shape[1]),
            len(trained[best]),
        )


def _for_search(pools: list[list[Pixels]]) -> Calibrator:
    random, method, measured = np.random.default_rng(2), get_method("signature"), []
    for pool in pools:
        entries, queries = zip(*(method.both_views(Photo(pixels)) for pixels in pool), strict=True)
        vectors = np.array([(views.grey if views.colour is None else views.colour)[0] for views in entries])
        measured.append((entries, queries, _centres(vectors * method.any_way[: vectors.shape[1]])))
    trials = [trial for n in range(INDEXES) for trial in _index_trials(random, *measured[n % 3 > 0])]
    free = "least", "narrowest", "crowding", "alone", "steepness"
    return fit(trials, SEARCH_START, free, (FALSE_CLOSE, FALSE_CLOSE))


def _index_trials(random: Random, entries: list[Views], queries: list[Views], centres: Floats) -> Iterator[Trial]:
    count, photos = random.choice(SURFACES), random.choice(INDEXED_PHOTOS)
    own, strangers = np.split(neighbourhood(random, centres, count), [count])
    indexed = np.concatenate([PER_MATERIAL * material + random.permutation(PER_MATERIAL)[:photos] for material in own])
    gallery = Gallery.of([entries[n] for n in indexed])
    for _, materials in zip(range(QUERIES), cycle([own, strangers])):
        material = random.choice(materials)
        n = random.choice(np.setdiff1d(PER_MATERIAL * material + np.arange(PER_MATERIAL), indexed))
        distances, unit = scan(get_method("signature"), queries[n], gallery)
        nearest = np.sort(distances) / unit
        yield Trial(indexed[distances.argmin()] // PER_MATERIAL == material, nearest[0], closeness.clearance(nearest))
