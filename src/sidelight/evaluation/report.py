"""An evaluation as one HTML file that needs no other: its tables, and the papers' figures drawn from its photos."""

import os
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from sidelight import __version__
from sidelight.evaluation import figures
from sidelight.evaluation.markup import Html, table, tag
from sidelight.evaluation.run import Evaluation
from sidelight.evaluation.scores import oblique_tilt_errors
from sidelight.io.files import PathLike, atomic_write, refuse_overwrite
from sidelight.io.names import counted

_MOST_SKIPS = 50
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

_SECTIONS: dict[str, tuple[str, str, Callable[[Sequence[Any], Sequence[Path]], Html]]] = {
    "held-out-lights": (
        "Classifying the same pieces",
        "What to expect from a trained model on new photos of the pieces that it was trained on.",
        figures.of_classifiers,
    ),
    "held-out-pieces": (
        "Classifying another piece",
        "What to expect on a part of each surface that the model has never seen. This is the harder test.",
        figures.of_classifiers,
    ),
    "tilt-sweep": (
        "The Lissajous classifier",
        "The experiment of Penirschke, Chantler and Petrou: at one slant, a filter's energy is a sinusoid of tilt.",
        figures.of_sweeps,
    ),
    "top-lit": (
        "Searching from a top-lit photo",
        "The first experiment of Haindl and Vácha: each surface is known from one photo, lit from above.",
        figures.of_searches,
    ),
    "one-reference": (
        "Searching from any one photo",
        "The second experiment of Haindl and Vácha: what to expect when the reference's light is unknown.",
        figures.of_rankings,
    ),
}
"""For each protocol: a title, what it tells, and what draws its results."""


def write_report(evaluation: Evaluation, path: PathLike) -> None:
    """Write the report. It holds thumbnails and names of misclassified photos, but no paths, and runs no script."""
    refuse_overwrite(path, evaluation.collection.paths)
    page = report_html(evaluation)
    with atomic_write(path) as file:
        file.write(page.encode())


def report_html(evaluation: Evaluation) -> str:
    collection = evaluation.collection
    lights = (
        "no light data" if collection.lights is None else counted(len(np.unique(collection.lights, axis=0)), "light")
    )
    classes = len(set(collection.labels))
    summary = f"{counted(len(collection.paths), 'photo')}, {classes} class{'es' * (classes != 1)}, {lights}."
    present = {name: section for name, section in _SECTIONS.items() if name in evaluation.results}
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        tag("title", f"{evaluation.name}: sidelight evaluation"),
        tag("style", Html((files(__package__) / "report.css").read_text("utf-8"))),
    ]
    header = [
        tag("p", "sidelight evaluation", class_="brand"),
        tag("h1", evaluation.name),
        tag("p", summary, class_="lead"),
        tag("nav", [tag("a", title, href=f"#{name}") for name, (title, _, _) in present.items()]),
        tag(
            "div",
            [tag("div", [tag("strong", value), what]) for value, what in _headlines(evaluation)],
            class_="headlines",
        ),
    ]
    sections = []
    for name, (title, lead, illustrate) in present.items():
        tables, pictures = (
            map(table, evaluation.tables_of(name)),
            illustrate(evaluation.results[name], collection.paths),
        )
        sections.append(tag("section", [tag("h2", title), tag("p", lead, class_="lead"), tables, pictures], id=name))
    footer = f"Made by sidelight {__version__}. Tilt is anticlockwise from image right; slant is from the camera axis."
    body = [tag("header", header), tag("main", [sections, _omissions(evaluation)]), tag("footer", footer)]
    return "<!doctype html>\n" + tag("html", [tag("head", head), tag("body", body)], lang="en")


def _headlines(evaluation: Evaluation) -> Iterator[tuple[str, str]]:
    for protocol, what in (("held-out-lights", "on held-out photos"), ("held-out-pieces", "on another piece")):
        for trial in evaluation.results.get(protocol, [])[:1]:
            if trial.has_rivals:
                yield f"{trial.right.mean():.1%}", f"right {what} ({trial.method})"
            if protocol == "held-out-lights" and (tilt := oblique_tilt_errors(trial)):
                yield f"{np.median(tilt[1]):.1f}°", f"median tilt error ({trial.method})"
    for ranking in evaluation.results.get("one-reference", [])[:1]:
        yield f"{ranking.correct:.1%}", f"found from one reference ({ranking.trial.method})"


def _omissions(evaluation: Evaluation) -> Html:
    reasons = [f"{name}: {reason}" for name, reason in evaluation.left_out.items()]
    reasons += [str(error) for error in list(evaluation.skipped.values())[:_MOST_SKIPS]]
    if len(evaluation.skipped) > _MOST_SKIPS:
        reasons.append(f"and {counted(len(evaluation.skipped) - _MOST_SKIPS, 'more photo')}")
    # A report gets passed around, so it does not say where on the disk the photos are.
    items = [tag("li", reason.replace(evaluation.folder + os.sep, "", 1)) for reason in reasons]
    return tag("section", [tag("h2", "Left out"), tag("ul", items)]) if items else Html()
