"""What the report shows of inspectors: every score against the limit, and every miss and false alarm."""

from collections.abc import Sequence

import numpy as np

from sidelight.errors import ImageError
from sidelight.evaluation.defects import ProductTrial, Verdict, read_truth
from sidelight.evaluation.report.exhibits import THUMBNAIL, Exhibit, Illustrations, Pairs, PhotoFile, embedded, plot
from sidelight.io.images import load_photo
from sidelight.pictures.heat import close_up, heat_overlay
from sidelight.pictures.plots import plot_scores


def of_inspectors(trials: Sequence[ProductTrial], files: Sequence[PhotoFile]) -> Illustrations:
    several = len({trial.method for trial in trials}) > 1
    names = [f"{trial.product} ({trial.method})" if several else trial.product for trial in trials]
    scores = {name: (trial.scores(False), trial.scores(True)) for name, trial in zip(names, trials, strict=True)}
    chart = plot(
        "Scores",
        "One dot for each photo. Those to the right of the line fail.",
        lambda ax: plot_scores(ax, scores),
        height=1.1 + 0.5 * len(trials),
        wide=True,
    )
    pairs = [
        _mistake(name, verdict)
        for name, trial in zip(names, trials, strict=True)
        for verdict in sorted(trial.verdicts, key=lambda verdict: (verdict.specimen.defective, -verdict.found.score))
        if verdict.is_wrong
    ]
    note = "Each photo with its heat, and a close view: of the marked defect, outlined, or else of the hottest place."
    return Illustrations([chart], Pairs("Every false alarm and miss", note, pairs) if pairs else None)


def _mistake(product: str, verdict: Verdict) -> tuple[Exhibit, Exhibit]:
    specimen, found = verdict.specimen, verdict.found
    title = verdict.mistake.capitalize()
    caption = f"score {found.score:.2f}{', no known product' * (found.label is None)}"
    try:
        photo = load_photo(specimen.path)
        truth = read_truth(specimen.mask, photo.shape) if specimen.defective and specimen.mask else None
    except ImageError:  # It has changed since it was inspected.
        return Exhibit(product, specimen.name, None), Exhibit(title, caption, None)
    whole = heat_overlay(photo, found, longest=THUMBNAIL, verdict=False)
    near = close_up(photo, found, truth if np.any(truth) else None, THUMBNAIL)
    return embedded(whole, product, specimen.name), embedded(near, title, caption)
