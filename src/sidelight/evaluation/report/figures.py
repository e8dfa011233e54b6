"""The figures that the report shows for each protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sidelight.arrays import Floats
from sidelight.evaluation.references import Ranking, best_ranking
from sidelight.evaluation.report.exhibits import Exhibit, Illustrations, Pairs, PhotoFile, plot, thumbnail
from sidelight.evaluation.tilt_sweep import SETS, Sweep
from sidelight.evaluation.trials import LEAST_SLANT_FOR_TILT, Photos, Trial, best_of
from sidelight.features.papers.filters import FILTER_SETS
from sidelight.light import to_vectors
from sidelight.pictures import plots

_SINUSOID_CLASSES, _ELLIPSE_CLASSES, _MOST_PAIRS = 3, 6, 6
# An ellipse this many times smaller than another would be a dot beside it.
_ELLIPSE_RANGE = 12
# More classes than this need the page's whole width for their names.
_NARROW_CLASSES = 12
# Beyond this a matrix has no room for names, and the table of confused pairs says it better.
_MATRIX_CLASSES = 40
_SQUARE_INCHES, _LARGE_INCHES = 4.0, 7.5


def of_classifiers(trials: Sequence[Trial], files: Sequence[PhotoFile]) -> Illustrations:
    best = best_of(trials)
    return Illustrations([*_accuracy(trials), *_tilt_accuracy(best)], _mistakes([best], files))


def of_searches(trials: Sequence[Trial], files: Sequence[PhotoFile]) -> Illustrations:
    return Illustrations([*_accuracy(trials)], _mistakes([best_of(trials)], files))


def of_rankings(rankings: Sequence[Ranking], files: Sequence[PhotoFile]) -> Illustrations:
    trial = best_ranking(rankings).trial
    if trial.tested.lights is not None:  # The top-lit section has the same figures for a better-chosen reference.
        return Illustrations()
    return replace(of_searches([trial], files), note="In the figures, each class's first photo is its reference.")


def of_sweeps(results: Sequence[Sequence[Sweep]], files: Sequence[PhotoFile]) -> Illustrations:
    (sweeps,) = results
    fullest = max(sweeps, key=lambda sweep: (len(sweep.photos), sweep.slant))
    trials = [sweep.trials[SETS[0]] for sweep in sweeps]
    labels = np.concatenate([trial.tested.labels for trial in trials])
    errors = {f"{name} filters": np.concatenate([sweep.tilt_errors(name) for sweep in sweeps]) for name in SETS}
    drawn = [*_sinusoids(fullest), _ellipses(fullest), *_tilt_errors(labels, errors, "Modulo 180°, over all slants.")]
    return Illustrations(drawn, _mistakes(trials, files))


def _accuracy(trials: Sequence[Trial]) -> Iterator[Exhibit]:
    best = best_of(trials)
    if not best.has_rivals:
        return
    lights, flawless = best.tested.lights, best.recognised.all()
    if lights is not None and (len(trials) > 1 or not flawless):
        results = {trial.method: (trial.tested.angles[:, 1], trial.recognised) for trial in trials}
        draw = partial(plots.plot_accuracy_by_slant, results=results)
        yield plot("Methods by slant", "In bands of 15°. A refusal is not right.", draw, height=_SQUARE_INCHES)
    if lights is not None and not flawless:
        draw = partial(plots.plot_hemisphere, lights=lights, errors=100 * ~best.recognised, label="Not recognised (%)")
        yield plot("Errors over the light hemisphere", f"Method: {best.method}.", draw, height=_SQUARE_INCHES)
    if (classes := len(np.unique(best.trained.labels))) <= _MATRIX_CLASSES:
        wide, caption = classes > _NARROW_CLASSES, f"Each photo's nearest class, by {best.method}. Mistakes are red."
        draw = partial(plots.plot_confusion, labels=best.tested.labels, guesses=best.guesses)
        yield plot("Confusion matrix", caption, draw, height=_LARGE_INCHES if wide else _SQUARE_INCHES, wide=wide)


def _tilt_accuracy(trial: Trial) -> Iterator[Exhibit]:
    if (scored := trial.oblique_tilt_errors) is not None:
        tested, errors = trial.tested[scored[0]], scored[1]
        draw = partial(plots.plot_hemisphere, lights=tested.angles, errors=errors, label="Mean tilt error (°)")
        yield plot("Tilt error over the light hemisphere", f"Method: {trial.method}.", draw, height=_SQUARE_INCHES)
        caption = f"At slants of {LEAST_SLANT_FOR_TILT:.0f}° and more."
        yield from _tilt_errors(tested.labels, {trial.method: errors}, caption)


def _tilt_errors(labels: NDArray[np.str_], errors: dict[str, Floats], caption: str) -> Iterator[Exhibit]:
    yield plot("Histogram of tilt error", caption, partial(plots.plot_tilt_error_histogram, errors=errors))
    draw = partial(plots.plot_tilt_error_by_surface, labels=labels, errors=errors)
    yield plot("Tilt error by surface", caption, draw, wide=len(np.unique(labels)) > _NARROW_CLASSES)


def _sinusoids(sweep: Sweep) -> Iterator[Exhibit]:
    filters = FILTER_SETS["four"]
    for own in sorted(sweep.photos.by_class(), key=len, reverse=True)[:_SINUSOID_CLASSES]:
        energies = sweep.energies.of(own, filters)
        draw = partial(plots.plot_sinusoids, tilts=own.angles[:, 0], energies=energies, filters=filters)
        yield plot(f"Energy against tilt: {own.labels[0]}", f"At slant {sweep.slant:.0f}°, with sinusoids.", draw)


def _ellipses(sweep: Sweep) -> Exhibit:
    """Of the classes that lie nearest each other, which are the hardest to tell apart and fit on one scale."""
    filters, classes = FILTER_SETS["four"][:2], sweep.photos.by_class()
    sizes = np.log([sweep.energies.of(own, filters).max() for own in classes])
    order = np.argsort(sizes)
    runs = [order[start : start + _ELLIPSE_CLASSES] for start in range(len(order))]
    runs = [run[sizes[run] - sizes[run[0]] <= np.log(_ELLIPSE_RANGE)] for run in runs]
    nearest = max(runs, key=lambda run: (len(run), -np.ptp(sizes[run])))
    shown = sweep.photos[sweep.photos.among([classes[number] for number in nearest])]
    energies = sweep.energies.of(shown, filters)
    draw = partial(
        plots.plot_ellipses, tilts=shown.angles[:, 0], energies=energies, labels=shown.labels, filters=filters
    )
    return plot("Lissajous ellipses", f"At slant {sweep.slant:.0f}°; each dot is one tilt.", draw)


def _mistakes(trials: Sequence[Trial], files: Sequence[PhotoFile]) -> Pairs | None:
    wrong = [(trial, row) for trial in trials for row in np.flatnonzero(~trial.right).tolist()]
    if not wrong:
        return None
    spread = np.linspace(0, len(wrong) - 1, min(_MOST_PAIRS, len(wrong)), dtype=int)
    pairs = [_pair(trial, row, files) for trial, row in (wrong[place] for place in spread)]
    note = f"{len(pairs)} of {len(wrong)} ({trials[0].method}), each beside a photo of the class that was nearest."
    return Pairs("Examples of photos that lay nearest another class", note, pairs)


def _pair(trial: Trial, row: int, files: Sequence[PhotoFile]) -> tuple[Exhibit, Exhibit]:
    """A tested photo, and the trained photo of the wrong class whose light is nearest."""

    def shown(photos: Photos, place: int, prefix: str) -> Exhibit:
        path, name = files[photos.positions[place]]
        light = "" if photos.lights is None else ", tilt {:.0f}°, slant {:.0f}°".format(*photos.lights[place])
        return thumbnail(path, f"{prefix}{photos.labels[place]}", name + light)

    rivals, nearest = trial.trained[trial.trained.labels == trial.guesses[row]], 0
    if rivals.lights is not None:
        nearest = int(np.argmax(to_vectors(rivals.lights) @ to_vectors(trial.tested.angles[row])))
    outcome = "taken for " if trial.known[row] else "refused; nearest "
    return shown(trial.tested, row, ""), shown(rivals, nearest, outcome)
