"""The protocol of Penirschke, Chantler and Petrou: at one slant, train on every other tilt and test on the rest.

Source: Penirschke, Chantler and Petrou, "Illuminant Rotation Invariant Classification of 3D Surface Textures using
Lissajous's Ellipses".
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.batch import Images, OnSkip
from sidelight.errors import TrainingError
from sidelight.evaluation.trials import WITHHELD_ERROR, Photos, Trial
from sidelight.features.papers.energies import FilterBank
from sidelight.features.papers.filters import FILTER_SETS
from sidelight.light import wrap
from sidelight.models import lissajous
from sidelight.models.lissajous.ellipses import TILT_PERIOD
from sidelight.models.lissajous.rings import OVERHEAD_SLANT, SLANT_TOLERANCE
from sidelight.runtime.cores import Progress

SETS = ("six", "five", "four")
"""In the order of the paper's table."""


@dataclass(frozen=True)
class Energies:
    """The energies of every filter of every set, by each photo's position in the collection."""

    bank: FilterBank
    rows: Mapping[int, lissajous.Measured]

    def of(self, photos: Photos, filters: tuple[str, ...]) -> Floats:
        columns = [self.bank.names.index(name) for name in filters]
        return np.array([self.rows[position].energies[columns] for position in photos.positions.tolist()])

    def fit(self, photos: Photos, filter_set: str) -> lissajous.LissajousModel:
        bank = replace(self.bank, names=FILTER_SETS[filter_set])
        return lissajous.fit_ellipses(bank, self.of(photos, bank.names), photos.labels, photos.angles)

    def trial(self, method: str, trained: Photos, tested: Photos, filter_set: str) -> Trial:
        model = self.fit(trained, filter_set)
        answers = [model.identify_energies(row) for row in self.of(tested, model.bank.names)]
        return Trial.of_answers(method, trained, tested, answers, TILT_PERIOD)


@dataclass(frozen=True)
class Sweep:
    """The photos at one slant, and how each filter set did on them."""

    slant: float
    photos: Photos
    energies: Energies
    trials: dict[str, Trial]
    opposite: bool
    """Whether some class had so few tilts that it was tested on the lights opposite those it was trained on."""

    def tilt_errors(self, filter_set: str) -> Floats:
        trial = self.trials[filter_set]
        return np.full(len(trial.tested), WITHHELD_ERROR) if (errors := trial.tilt_errors) is None else errors


def measure_energies(images: Images, progress: Progress | None, on_skip: OnSkip) -> Energies:
    every_filter = list(dict.fromkeys(name for filter_set in SETS for name in FILTER_SETS[filter_set]))
    return Energies(*lissajous.measure_photos(list(images), every_filter, progress=progress, on_skip=on_skip))


def tilt_sweeps(photos: Photos, energies: Energies) -> list[Sweep]:
    """One sweep for each slant at which some class has enough tilts. Classes with too few sit that slant out."""
    sweeps = []
    for ring in _rings(photos[photos.angles[:, 1] >= OVERHEAD_SLANT]):
        splits = [(own, *split) for own in ring.by_class() if (split := _split(own, energies))]
        if splits:
            ring = ring[ring.among([own for own, _, _ in splits])]
            training = ring.among([trained for _, trained, _ in splits])
            trials = {name: energies.trial(f"{name} filters", ring[training], ring[~training], name) for name in SETS}
            opposite = any(period == TILT_PERIOD for _, _, period in splits)
            sweeps.append(Sweep(float(np.median(ring.angles[:, 1])), ring, energies, trials, opposite))
    if not sweeps:
        raise TrainingError("it needs five or more tilts at one slant, three of them distinct modulo 180°")
    return sweeps


def _rings(photos: Photos) -> Iterator[Photos]:
    """Groups of nearly one slant, from the top down. Measured lights scatter, so groups part at wide gaps."""
    if not len(photos):
        return
    slants = np.sort(photos.angles[:, 1])
    if slants[-1] - slants[0] <= 2 * SLANT_TOLERANCE:
        yield photos
        return
    # Favouring gaps near the middle keeps evenly spread slants from being peeled off one at a time.
    middles = (slants[1:] + slants[:-1]) / 2
    cut = middles[np.argmax(np.diff(slants) * np.minimum(middles - slants[0], slants[-1] - middles))]
    above: Bools = photos.angles[:, 1] <= cut
    yield from _rings(photos[above])
    yield from _rings(photos[~above])


def _split(own: Photos, energies: Energies) -> tuple[Photos, float] | None:
    """One class's training photos, and the period of the order in which they alternate.

    Every other lamp of a ring of eight gives only two tilts modulo 180°, too few to fit. Ordering the lamps modulo 180°
    then trains on one half of the ring and tests on the other.
    """
    tilts = own.angles[:, 0]
    for period in (360.0, TILT_PERIOD):
        ordered = own[np.lexsort((tilts, wrap(tilts, period)))]
        training = ordered.alternate()
        try:
            energies.fit(ordered[training], SETS[0])
        except TrainingError:
            continue
        return ordered[training], period
    return None
