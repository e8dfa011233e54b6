"""What the report opens with: what a user would see of the best method, and how to get that method."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sidelight.evaluation import defects
from sidelight.evaluation.references import best_ranking
from sidelight.evaluation.run import Evaluation
from sidelight.evaluation.trials import Trial, best_of


class Headline(NamedTuple):
    title: str
    figures: list[tuple[str, str]]
    """Each value, and what it measures."""
    advice: str = ""


def headlines(evaluation: Evaluation) -> Iterator[Headline]:
    results = evaluation.results
    if trials := results.get("held-out-lights"):
        best = best_of(trials)
        advice = _use(best.method, "train", [trial.method for trial in trials])
        yield Headline(f"The same pieces, in new photos ({best.method})", [*_of_classifier(best)], advice)
    if trials := results.get("held-out-pieces"):
        best = best_of(trials)
        yield Headline(f"Another piece of each surface ({best.method})", [*_of_classifier(best)])
    if rankings := results.get("one-reference"):
        method, correct = (ranking := best_ranking(rankings)).trial.method, ranking.correct
        advice = _use(method, "search", [ranking.trial.method for ranking in rankings])
        yield Headline(f"Searching from any one photo ({method})", [(f"{correct:.1%}", "found")], advice)
    elif trials := results.get("top-lit"):
        best = best_of(trials)
        advice = _use(best.method, "search", [trial.method for trial in trials])
        yield Headline(
            f"Searching from a top-lit photo ({best.method})", [(f"{best.right.mean():.1%}", "found")], advice
        )
    for method in defects.METHODS:
        if trials := [trial for trial in results.get("defects", []) if trial.method == method]:
            *_, alarms, caught = defects.mean_figures(trials)
            shares = {"of defective parts caught": caught, "of good parts failed": alarms}
            figures = [(f"{share:.1%}", what) for what, share in shares.items() if share is not None]
            yield Headline(f"Finding defects ({method})", figures)


def _of_classifier(trial: Trial) -> Iterator[tuple[str, str]]:
    shares = {"recognised": trial.recognised, "refused": ~trial.known, "wrong": trial.wrong}
    if trial.strangers_accepted is not None:
        shares["of strangers accepted"] = trial.strangers_accepted
    yield from ((f"{photos.mean():.1%}", what) for what, photos in shares.items())
    if (scored := trial.oblique_tilt_errors) is not None:
        yield f"{np.median(scored[1]):.1f}°", "median tilt error"


def _use(best: str, command: str, methods: list[str]) -> str:
    others = len(methods) > 1
    return f"No other method tried did better here. Use: sidelight {command} --method {best}" if others else ""
