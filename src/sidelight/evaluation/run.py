"""Run protocols on a collection, measuring each photo once for each method."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from os.path import commonpath, relpath
from pathlib import Path
from typing import Any

import numpy as np

from sidelight.batch import OnSkip
from sidelight.errors import CollectionError, ImageError, OptionError, TrainingError
from sidelight.evaluation import defects
from sidelight.evaluation.protocols import METHOD_NAMES, PROTOCOLS, Measure, make_plan
from sidelight.evaluation.trials import Photos
from sidelight.io.collections.collection import Collection, read_collection
from sidelight.io.collections.mvtec import ProductFolder, find_products
from sidelight.io.files import PathLike
from sidelight.pictures.tables import Table
from sidelight.runtime.cores import Progress
from sidelight.wording import printable


@dataclass
class Evaluation:
    collection: Collection
    folder: str
    """Where the photos are, as error messages spell it."""
    results: dict[str, list[Any]] = field(default_factory=dict)
    """By protocol, one result for each method."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why a protocol, or one method in it, could not run on this collection."""
    skipped: dict[int, ImageError] = field(default_factory=dict)
    """By position, the photos that a method could not use."""

    @property
    def name(self) -> str:
        return printable(Path(self.folder).resolve().name)

    @cached_property
    def names(self) -> list[str]:
        """Each photo's path within the folder."""
        return [Path(relpath(printable(path), self.folder)).as_posix() for path in self.collection.paths]

    def tables_of(self, protocol: str) -> list[Table]:
        return PROTOCOLS[protocol].tabulate(self.results[protocol], self.names)

    @property
    def tables(self) -> list[Table]:
        return [table for name in PROTOCOLS if name in self.results for table in self.tables_of(name)]


def evaluate(
    collection: Collection | PathLike,
    protocols: Iterable[str] | None = None,
    methods: Iterable[str] | None = None,
    *,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
) -> Evaluation:
    """Measure how well methods recognise the surfaces of a collection, or find its defects.

    Args:
        collection: A collection, or its folder. A folder in the MVTec layout gets the protocol "defects".
        protocols: Names from `PROTOCOLS`. By default, all that the collection supports.
        methods: Names from `METHOD_NAMES`. By default, all but "deep". For defects, "inspector" and "deep".
        progress: Called with how many measurements of photos are done, and how many there are.
        on_skip: Called once with the position and error of each photo that cannot be used, which is skipped.

    Returns:
        The results: `tables` gives the figures, and `left_out` says what could not run, and why.

    Raises:
        CollectionError: A protocol that was asked for by name cannot run, or none can.

    Example:
        >>> [table.name for table in evaluate("sidelight-demo/train", ["top-lit"], ["signature"]).tables]
        ['top_lit']
    """
    named, methods = _chosen(protocols, list(PROTOCOLS), "protocol"), _listed(methods)
    if not isinstance(collection, Collection) and named in ([], ["defects"]) and (found := find_products(collection)):
        chosen = _chosen(methods, defects.METHODS, "method of inspection") or ["inspector"]
        return _try_inspectors(Path(collection), found, chosen, progress, on_skip)
    if "defects" in named or "inspector" in methods:
        raise OptionError("defects are evaluated on their own, in a folder that holds train/good and test")
    plan = make_plan(named, _chosen(methods, METHOD_NAMES, "method"))
    if isinstance(collection, Collection):
        evaluation = Evaluation(
            collection, printable(commonpath([Path(path).absolute().parent for path in collection.paths]))
        )
    else:
        evaluation = Evaluation(read_collection(collection), printable(Path(collection)))
    failures = _carry_out(plan, evaluation, progress, on_skip)

    for protocol, reasons in failures.items():
        if protocol not in evaluation.results and len(set(reasons.values())) == 1:
            evaluation.left_out[protocol] = next(iter(reasons.values()))
        else:
            evaluation.left_out |= {f"{protocol} with {method}": reason for method, reason in reasons.items()}
    missing = [protocol for protocol in plan if protocol not in evaluation.results]
    if missing and (named or not evaluation.results):
        reason = failures[missing[0]][plan[missing[0]][0]]
        raise CollectionError(f"{evaluation.folder}: {missing[0]} cannot run: {reason}")
    return evaluation


def _try_inspectors(
    folder: Path, products: list[ProductFolder], methods: list[str], progress: Progress | None, on_skip: OnSkip | None
) -> Evaluation:
    photos = [(product.name, product.training_photos(), product.specimens()) for product in products]
    listed = [(path, name) for name, good, tests in photos for path in (*good, *(test.path for test in tests))]
    collection = Collection([path for path, _ in listed], [name for _, name in listed], None)
    evaluation = Evaluation(collection, printable(folder))
    before = 0

    def advance(done: int, _: int) -> None:
        if progress is not None:
            progress(before + done, len(methods) * len(listed))

    def skip(place: int, error: ImageError) -> None:
        if evaluation.skipped.setdefault(position := (before + place) % len(listed), error) is error and on_skip:
            on_skip(position, error)

    for method in methods:
        for name, good, tests in photos:
            try:
                trial = defects.try_product(name, good, tests, method, progress=advance, on_skip=skip)
                evaluation.results.setdefault("defects", []).append(trial)
            except TrainingError as error:
                evaluation.left_out[printable(name)] = str(error)
            before += len(good) + len(tests)
    if not evaluation.results:
        raise CollectionError(f"{evaluation.folder}: defects cannot run: {next(iter(evaluation.left_out.values()))}")
    return evaluation


def _listed(names: Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _chosen(names: Iterable[str] | None, choices: Sequence[str], noun: str) -> list[str]:
    names = _listed(names)
    for name in names:
        if name not in choices:
            raise OptionError(f"there is no {noun} {name!r}; choose from {', '.join(choices)}")
    return [choice for choice in choices if choice in names]


def _carry_out(
    plan: dict[str, list[str]], evaluation: Evaluation, progress: Progress | None, on_skip: OnSkip | None
) -> dict[str, dict[str, str]]:
    """Fill in the results, holding one method's measurements at a time. Returns why steps failed."""
    collection = evaluation.collection
    count = len(collection.paths)
    photos = Photos(np.arange(count), np.array(collection.labels, dtype=str), collection.lights)
    failures: dict[str, dict[str, str]] = defaultdict(dict)
    passes: dict[Measure, list[tuple[str, str]]] = defaultdict(list)
    for protocol, methods in plan.items():
        for method in methods:
            if collection.lights is None and (PROTOCOLS[protocol].needs_lights or method == "lissajous"):
                failures[protocol][method] = "it needs the light of each photo"
            else:
                passes[PROTOCOLS[protocol].steps[method][0]].append((protocol, method))

    def advance(before: int, done: int, _: int) -> None:
        if progress is not None:
            progress(before + done, len(passes) * count)

    for number, (measure, steps) in enumerate(passes.items()):
        try:
            measured, errors = _measure(measure, collection, partial(advance, number * count))
        except TrainingError as error:
            for protocol, method in steps:
                failures[protocol][method] = str(error)
            continue
        for position in sorted(errors.keys() - evaluation.skipped.keys()):
            evaluation.skipped[position] = errors[position]
            if on_skip is not None:
                on_skip(position, errors[position])
        for protocol, method in steps:
            try:
                result = PROTOCOLS[protocol].steps[method][1](photos[np.array(sorted(measured.rows))], measured)
                evaluation.results.setdefault(protocol, []).append(result)
            except TrainingError as error:
                failures[protocol][method] = str(error)
    return failures


def _measure(measure: Measure, collection: Collection, progress: Progress) -> tuple[Any, dict[int, ImageError]]:
    """Where every photo fails, the method does not suit the collection: that is one error, not one for each photo."""
    errors: dict[int, ImageError] = {}

    def skip(position: int, error: ImageError) -> None:
        errors[position] = error
        if len(errors) == len(collection.paths):
            raise TrainingError(f"no photo can be used: {errors[min(errors)]}")

    return measure(collection.paths, progress, skip), errors
