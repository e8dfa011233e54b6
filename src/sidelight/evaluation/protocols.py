"""The table of the protocols, and which methods each of them runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sidelight.batch import Images, OnSkip
from sidelight.errors import OptionError
from sidelight.evaluation import defects, held_out, references, scores, tilt_sweep
from sidelight.evaluation.failures import failure_tables, ranking_failure_tables
from sidelight.evaluation.trials import Photos
from sidelight.pictures.tables import Table
from sidelight.retrieval.methods import METHODS
from sidelight.runtime.cores import Progress

Measure = Callable[[Images, Progress | None, OnSkip], Any]
"""Reads every photo. The `rows` of its result hold what it measured, by position."""


@dataclass(frozen=True)
class Protocol:
    steps: Mapping[str, tuple[Measure, Callable[[Photos, Any], Any]]]
    """For each method: how to measure the photos, and how to get a result from the measurements."""
    tabulate: Callable[[list[Any], Sequence[str]], list[Table]]
    """Of the results, and the names of the photos."""
    needs_lights: bool = False


_DESCRIBE = {name: partial(references.describe_photos, name) for name in METHODS}

PROTOCOLS = {
    "held-out-lights": Protocol(
        {
            "hemisphere": (held_out.measure_wholes, held_out.hemisphere_trial),
            "lissajous": (tilt_sweep.measure_energies, held_out.lissajous_trial),
        },
        lambda trials, names: [scores.lights_table(trials), *failure_tables("held-out-lights", trials, names)],
    ),
    "held-out-pieces": Protocol(
        {"hemisphere": (held_out.measure_halves, held_out.hemisphere_trial)},
        lambda trials, names: [scores.pieces_table(trials), *failure_tables("held-out-pieces", trials, names)],
    ),
    "tilt-sweep": Protocol(
        {"lissajous": (tilt_sweep.measure_energies, tilt_sweep.tilt_sweeps)},
        lambda results, names: scores.sweep_tables(results[0], names),
        needs_lights=True,
    ),
    "top-lit": Protocol(
        {name: (describe, references.top_lit) for name, describe in _DESCRIBE.items()},
        lambda trials, names: [scores.top_lit_table(trials), *failure_tables("top-lit", trials, names)],
        needs_lights=True,
    ),
    "one-reference": Protocol(
        {name: (describe, references.one_reference) for name, describe in _DESCRIBE.items()},
        lambda rankings, names: [scores.ranking_table(rankings), *ranking_failure_tables(rankings, names)],
    ),
    # It has no steps: its folder has a layout of its own, which `run.py` follows.
    "defects": Protocol({}, lambda trials, _: defects.tables(trials)),
}
METHOD_NAMES = ("hemisphere", "lissajous", *METHODS)
DEFAULT_METHODS = tuple(name for name in METHOD_NAMES if name != "deep")
"""`deep` needs an extra and a download, so it runs only when it is named."""


def make_plan(protocols: list[str], methods: list[str]) -> dict[str, list[str]]:
    """The methods to run under each protocol."""
    plan = {
        name: [method for method in methods or DEFAULT_METHODS if method in PROTOCOLS[name].steps]
        for name in protocols or PROTOCOLS
    }
    for name in protocols:
        if not plan[name]:
            raise OptionError(f"{name} is a protocol for {', '.join(PROTOCOLS[name].steps)}, not {', '.join(methods)}")
    for method in methods:
        if not any(method in planned for planned in plan.values()):
            fitting = [name for name, protocol in PROTOCOLS.items() if method in protocol.steps]
            raise OptionError(f"{method} is evaluated by {', '.join(fitting)}, not {', '.join(protocols)}")
    return {name: planned for name, planned in plan.items() if planned}
