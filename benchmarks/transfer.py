"""Classifying other pieces, distances and cameras, and refusing strangers"""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.base import clone

import sidelight as sl
from benchmarks import datasets, splits, token_classifier
from benchmarks.classification import CONFIDENT, OBLIQUE, Answers, fitted, percent
from benchmarks.datasets import CREDITS, PhotoSet
from benchmarks.harness import Table
from benchmarks.splits import Split
from sidelight.light import angle_between

PEER = "DINOv2-small"
PEER_METHOD = (
    "The peer is the mean tokens of DINOv2-small's layers 6, 8, 10 and 12, standardised, with the best on the test "
    "photos of three RBF SVMs and a logistic regression."
)
FAR_OFF, FOREIGN_ALLOWED = 30, 5
LIGHTNESS_COPIES = 1000
"""So that one feature weighs about as much as the peer's 1,536 tokens."""


def credit(*names: str) -> str:
    return " ".join(f"{CREDITS[name]}." for name in names)


def worst_class(correct: np.ndarray, labels: np.ndarray) -> str:
    scores = {label: percent(correct[labels == label]) for label in np.unique(labels)}
    worst = min(scores, key=scores.get)
    return f"{scores[worst]:.0f} ({worst})"


def peer_correct(folds: Sequence[Split], lightness: int = 0) -> np.ndarray:
    """Whether each tested photo is right, under the peer's best setting."""
    rows = [[token_classifier.features(photos, lightness) for photos in fold] for fold in folds]
    outcomes = [
        np.concatenate(
            [
                clone(setting).fit(x, trained.labels).predict(z) == tested.labels
                for (trained, tested), (x, z) in zip(folds, rows, strict=True)
            ]
        )
        for setting in token_classifier.classifiers()
    ]
    return max(outcomes, key=np.mean)


def joined(answers: Iterable[Answers], *fields: str) -> list[np.ndarray]:
    answers = list(answers)
    return [np.concatenate([getattr(each, field) for each in answers]) for field in fields]


def confident(correct: np.ndarray, confidence: np.ndarray) -> tuple[float, float]:
    return percent(confidence >= CONFIDENT), percent(correct[confidence >= CONFIDENT])


def pieces() -> Table:
    rows = []
    for count, name in ((1, "one piece"), (3, "three pieces")):
        folds = list(splits.other_pieces(count))
        labels = np.concatenate([tested.labels for _, tested in folds])
        for deep in (False, True):
            answers = (Answers(fitted(trained, deep=deep), tested) for trained, tested in folds)
            correct, known, confidence = joined(answers, "correct", "known", "confidence")
            scores = percent(correct), worst_class(correct, labels), percent(~known), percent(known & ~correct)
            rows.append((name, "`deep`" if deep else "default", *scores, *confident(correct, confidence)))
        correct, sure = peer_correct(folds), [token_classifier.with_confidence(*fold) for fold in folds]
        scores = percent(correct), worst_class(correct, labels), 0.0, percent(~correct)
        rows.append((name, PEER, *scores, *confident(*map(np.concatenate, zip(*sure, strict=True)))))
    header = (
        "Trained on",
        "Model",
        "Right, %",
        "Worst class",
        "Refused, %",
        "Wrong yet `known`, %",
        "Confident, %",
        "Right among those, %",
    )
    method = (
        "Eleven materials, of which each piece is another variety. Trained without lights on one or three pieces of "
        "each, and tested on the others, in four folds. A refused photo still counts as right if its label is. "
        f"Confident is a confidence of {CONFIDENT} or more. {PEER_METHOD} Its confidence is the logistic regression's. "
        + credit("kth_tips2")
    )
    return Table("Other pieces", method, header, rows)


def distances() -> Table:
    trained, tests = splits.other_distances()
    model, rows = fitted(trained), []
    for size, tested in tests.items():
        answers = Answers(model, tested)
        scale = np.nanmedian(answers.column("scale").astype(float))
        scores = answers.right(), worst_class(answers.correct, tested.labels), percent(answers.known), scale
        rows.append((f"{size:.2f}", *scores, percent(peer_correct([(trained, tested)]))))
    method = (
        "Ten materials, trained on the nine photos of each at scale 5, and tested at scales 3, 4, 6 and 7. The two "
        "ends are scales 7 and 3 resampled, and cut to no more than their old size. " + credit("kth_tips")
    )
    header = "Size in the photo", "Right, %", "Worst class", "`known`, %", "Median `scale`", f"{PEER}, right, %"
    return Table("Other distances", method, header, rows)


def cameras() -> Table:
    trained, tested = datasets.curet().alternate()
    model, rows = fitted(trained), []
    for name, change in splits.CAMERAS.items():
        answers = Answers(model, changed := splits.altered(tested, change))
        recognised = answers.correct & answers.known
        rows.append(
            (
                name,
                percent(recognised),
                worst_class(recognised, tested.labels),
                percent(peer_correct([(trained, changed)])),
            )
        )
    method = (
        "Trained on alternate photos, with each test photo changed in one way. Recognised is right "
        "and `known`. " + credit("curet")
    )
    return Table("Other cameras", method, ("Change", "Recognised, %", "Worst class", f"{PEER}, right, %"), rows)


def strangers() -> Table:
    rows = []
    for name, photos in (("NEU steel", datasets.neu()), ("CUReT", datasets.curet())):
        folds = list(splits.strangers(photos))
        own = np.array([tested.labels == trained.labels[0] for trained, tested in folds])
        ours = np.array([Answers(fitted(trained), tested).known for trained, tested in folds])
        cosines = np.array([token_classifier.nearest_cosines(*fold) for fold in folds])
        for model, known in (("default", ours), (PEER, cosines > np.percentile(cosines[~own], 100 - FOREIGN_ALLOWED))):
            accepted, foreign = (100 * (known & some).sum(axis=1) / some.sum(axis=1) for some in (own, ~own))
            rows.append((name, model, accepted.mean(), accepted.min(), foreign.mean(), foreign.max()))
    method = (
        f"Each class is trained alone, on {splits.ALONE} evenly spaced photos, and shown all the set's other photos. "
        f"The peer accepts by the cosine to the nearest training photo, with a limit set on the test photos to pass "
        f"{FOREIGN_ALLOWED}% of the foreign ones. " + credit("neu", "curet")
    )
    header = "Set", "Model", "Own accepted, %", "Worst class", "Foreign accepted, %", "Worst class"
    return Table("Strangers", method, header, rows)


def left_out() -> Table:
    rows = []
    for name, photos in (("NEU steel", datasets.neu()), ("CUReT", datasets.curet())):
        (trained, tested), labels = photos.alternate(), np.unique(photos.labels)
        halves = labels[::2], labels[1::2]
        answers = [Answers(fitted(trained.select(np.isin(trained.labels, half))), tested) for half in halves]
        known, confidence = joined(answers, "known", "confidence")
        own, shown = np.concatenate([np.isin(tested.labels, half) for half in halves]), np.tile(tested.labels, 2)
        foreign = percent(known[~own]), max(percent(known[~own & (shown == label)]) for label in labels)
        rows.append((name, percent(known[own]), *foreign, percent(confidence[~own] >= 0.9)))
    method = (
        "Every second class is trained on alternate photos, and the model is shown the other photos of all classes; "
        "then the other way round. Several of CUReT's materials are near twins. " + credit("neu", "curet")
    )
    header = "Set", "Own accepted, %", "Foreign accepted, %", "Worst class", "Foreign with confidence 0.9, %"
    return Table("Strangers among many classes", method, header, rows)


def tilts() -> Table:
    rows = []
    for name, other_half in (("same piece", False), ("other half", True)):
        folds = [
            (trained, tested.select(tested.lights[:, 1] >= OBLIQUE))
            for trained, tested in splits.whole_objects(other_half=other_half)
        ]
        ours = [Answers(fitted(trained), tested).errors("tilt", tested.lights[:, 0]) for trained, tested in folds]
        peer = [
            angle_between(token_classifier.tilts(trained, tested), tested.lights[:, 0]) for trained, tested in folds
        ]
        for model, by_object in (("default", ours), (PEER, peer)):
            errors, worst = np.concatenate(by_object), max(percent(own > FAR_OFF) for own in by_object)
            rows.append(
                (name, model, percent(np.isfinite(errors)), percent(errors > FAR_OFF), worst, np.nanmedian(errors))
            )
    method = (
        f"Each of six objects is a class by itself, on alternate lights: whole, or trained on its left half and tested "
        f"on its right. The shares are of the {len(errors)} photos lit from a slant of {OBLIQUE}° or more. The peer is "
        "a ridge regression from the tokens to the light. " + credit("realrti")
    )
    header = (
        "Tested on",
        "Model",
        "Given a tilt, %",
        f"Over {FAR_OFF}° off, %",
        "Worst object",
        "Median error of those given, °",
    )
    return Table("Honest tilts", method, header, rows)


def shades() -> Table:
    folds = list(splits.shades())
    ours = [Answers(fitted(trained), tested).right() for trained, tested in folds]
    peer = [percent(peer_correct([fold], LIGHTNESS_COPIES)) for fold in folds]
    rows = [(model, np.mean(scores), min(scores)) for model, scores in (("default", ours), (PEER, peer))]
    method = (
        "Each kind of steel as two classes: its photos at a mean of 120 ± 5%, and every second one darkened to 60%. "
        "Half train. The peer is also given the mean brightness. " + credit("neu")
    )
    return Table("Shade grades", method, ("Model", "Right, %", "Worst kind"), rows)


def adding() -> Table:
    def in_two_steps(photos: PhotoSet, folder: Path) -> sl.HemisphereClassifier:
        first = np.isin(photos.labels, np.unique(photos.labels)[::2])
        fitted(photos.select(first)).save(folder / "model.npz")
        rest = photos.select(~first)
        return sl.load_model(folder / "model.npz").partial_fit(rest.images, rest.labels, rest.lights)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (trained, tested) in (
            ("KTH-TIPS2-b", next(splits.other_pieces(1))),
            ("CUReT", datasets.curet().alternate()),
        ):
            rows.append(
                (
                    name,
                    *(
                        Answers(model, tested).right()
                        for model in (fitted(trained), in_two_steps(trained, Path(folder)))
                    ),
                )
            )
    method = (
        "Percent right when every second class is added to a saved model. KTH-TIPS2-b is the first fold from one "
        "piece, and CUReT is on alternate photos."
    )
    return Table("Adding classes", method, ("Set", "Trained at once", "In two steps"), rows)


def run() -> Iterator[Table]:
    with token_classifier.sharing_tokens():
        for table in (pieces, distances, cameras, strangers, left_out, tilts, shades, adding):
            yield table()
