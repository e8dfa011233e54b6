"""Each protocol's scores, as tables. Those of what went wrong are in `failures.py`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.evaluation.references import Ranking, best_ranking
from sidelight.evaluation.tilt_sweep import SETS, Sweep
from sidelight.evaluation.trials import LEAST_SLANT_FOR_TILT, Trial, best_of
from sidelight.pictures.tables import Cell, Table

SLANT_BAND_EDGES = (37.5, 70.0)
"""Midway across the gaps between Haindl and Vácha's bands: 0–30°, 45–65° and 75°."""

_MISCLASSIFICATIONS_SHOWN = 10


def _percent(hits: Bools, decimals: int = 1) -> float | None:
    return round(100 * float(hits.mean()), decimals) if len(hits) else None


def _median(errors: Floats | None) -> float | None:
    return round(float(np.median(errors)), 1) if errors is not None and len(errors) else None


def sweep_tables(sweeps: Sequence[Sweep], names: Sequence[str]) -> list[Table]:
    tables = [_errors_by_filter_set(sweeps), _misclassifications(sweeps, names), _tilt_errors(sweeps)]
    return [table for table in tables if table.rows]


def _errors_by_filter_set(sweeps: Sequence[Sweep]) -> Table:
    def row(slant: float | None, some: Sequence[Sweep]) -> list[Cell]:
        wrong = [np.concatenate([~sweep.trials[name].right for sweep in some]) for name in SETS]
        classes = np.unique(np.concatenate([sweep.photos.labels for sweep in some]))
        return ["all" if slant is None else round(slant), len(classes), len(wrong[0]), *(_percent(w, 2) for w in wrong)]

    contested = [sweep for sweep in sweeps if sweep.trials[SETS[0]].has_rivals]
    rows = [row(sweep.slant, [sweep]) for sweep in contested] + ([row(None, contested)] if len(contested) > 1 else [])
    note = "Each slant apart: trained on every other tilt, and tested on the rest."
    if opposite := [f"{sweep.slant:.0f}°" for sweep in contested if sweep.opposite]:
        note += (
            f" At slant {', '.join(opposite)} that left some class too few tilts, so it was tested on the lights"
            " opposite those it was trained on: the same tilts, modulo 180°."
        )
    columns = {"slant": "Slant °", "classes": "Classes", "photos": "Photos"}
    columns |= {f"{name}_filters_error_percent": f"{name.title()} filters %" for name in SETS}
    return Table("filter_sets", "Lissajous classifier: errors by filter set", columns, rows, note)


def _misclassifications(sweeps: Sequence[Sweep], names: Sequence[str]) -> Table:
    rows: list[list[Cell]] = []
    for name in SETS:
        for trial in (sweep.trials[name] for sweep in sweeps):
            for row in np.flatnonzero(~trial.right).tolist():
                tilt, slant = (round(angle) for angle in trial.tested.angles[row].tolist())
                photo, told = names[trial.tested.positions[row]], trial.answers[row].tilt
                guess: list[Cell] = [str(trial.guesses[row]), None if told is None else round(told) % 180]
                rows.append([name, str(trial.tested.labels[row]), photo, tilt, slant, *guess])
    columns = {"filters": "Filters", "label": "Class", "photo": "Photo", "tilt": "Tilt °", "slant": "Slant °"}
    columns |= {"taken_for": "Taken for", "taken_tilt": "At tilt °"}
    title = "Lissajous classifier: misclassifications"
    return Table("misclassifications", title, columns, rows, shown=_MISCLASSIFICATIONS_SHOWN)


def _tilt_errors(sweeps: Sequence[Sweep]) -> Table:
    rows: list[list[Cell]] = []
    for name in SETS:
        if any(sweep.trials[name].tilt_errors is not None for sweep in sweeps):
            errors = np.concatenate([sweep.tilt_errors(name) for sweep in sweeps])
            rms = round(float(np.sqrt(np.mean(errors**2))), 1)
            rows.append([name, len(errors), _median(errors), rms, _percent(errors <= 5), _percent(errors <= 10)])
    columns = {"filters": "Filters", "photos": "Photos", "median_error": "Median °", "rms_error": "RMS °"}
    columns |= {"within_5_percent": "Within 5° %", "within_10_percent": "Within 10° %"}
    note = "Modulo 180°, over all slants. A tilt that the model withholds counts as 90°."
    return Table("tilt_errors", "Lissajous classifier: tilt error", columns, rows, note)


def _held_out_row(trial: Trial) -> list[Cell]:
    seen = [_percent(photos) for photos in (trial.recognised, ~trial.known, trial.wrong)]
    strangers = None if trial.strangers_accepted is None else _percent(trial.strangers_accepted)
    nearest = _percent(trial.right) if trial.has_rivals else None
    scored = trial.oblique_tilt_errors
    tilts = (None, None) if scored is None else (_median(scored[1]), _percent(scored[1] <= 10))
    angles = (*tilts, _median(trial.slant_errors))
    return [trial.method, len(trial.tested), *seen, strangers, nearest, _percent(trial.known), *angles]


def _with_best(table: Table, best: str) -> Table:
    """Marks the row of one method, which each row's first cell names."""
    note = f"{table.note} The best here is {best}." if len(table.rows) > 1 else table.note
    rows = [[*row, row[0] == best] for row in table.rows]
    return replace(table, columns={**table.columns, "best": "Best"}, rows=rows, note=note)


def _held_out_table(name: str, title: str, note: str, trials: Sequence[Trial]) -> Table:
    columns = {
        "method": "Method",
        "photos": "Photos",
        "recognised_percent": "Recognised %",
        "refused_percent": "Refused %",
        "wrong_yet_known_percent": "Wrong %",
        "strangers_accepted_percent": "Strangers accepted %",
        "right_percent": "Nearest right %",
        "known_percent": "Known %",
        "tilt_error": "Tilt error °",
        "tilt_within_10_percent": "Within 10° %",
        "slant_error": "Slant error °",
    }
    if trials[0].has_rivals:
        note += " A stranger is a photo whose class is left out of the model. Nearest right ignores refusals."
    if trials[0].tested.lights is not None:
        note += (
            f" Errors are medians. Tilt is scored at slants of {LEAST_SLANT_FOR_TILT:.0f}° and more, and a"
            " withheld angle counts as 90°."
        )
    if any(trial.method == "lissajous" for trial in trials):
        note += " The Lissajous model, with six filters, tells tilt only modulo 180°."
    return _with_best(Table(name, title, columns, list(map(_held_out_row, trials)), note), best_of(trials).method)


def lights_table(trials: Sequence[Trial]) -> Table:
    unit = "photo" if trials[0].tested.lights is None else "light"
    note = f"Trained on every other {unit} of each class, and tested on the rest."
    return _held_out_table("held_out_lights", f"Held-out {unit}s", note, trials)


def pieces_table(trials: Sequence[Trial]) -> Table:
    note = "Trained on one half of every other photo, and tested on the other half of the remaining photos."
    return _held_out_table("held_out_pieces", "Held-out pieces", note, trials)


def top_lit_table(trials: Sequence[Trial]) -> Table:
    rows: list[list[Cell]] = []
    for trial in trials:
        bands = np.digitize(trial.tested.angles[:, 1], SLANT_BAND_EDGES)
        by_band = [_percent(trial.right[bands == band]) for band in range(len(SLANT_BAND_EDGES) + 1)]
        rows.append([trial.method, len(trial.tested), *by_band, _percent(trial.right)])
    edges = pairwise(map(int, (0, *SLANT_BAND_EDGES, 90)))
    columns = {"method": "Method", "photos": "Photos"}
    columns |= {f"slant_{low}_to_{high}_percent": f"{low}–{high}° %" for low, high in edges}
    note = (
        "Percent right, by the query's slant. Each class's one reference is its photo lit from nearest overhead, here"
        f" within {trials[0].trained.angles[:, 1].max():.0f}° of it."
    )
    table = Table("top_lit", "Search with a top-lit reference", columns | {"right_percent": "All %"}, rows, note)
    return _with_best(table, best_of(trials).method)


def ranking_table(rankings: Sequence[Ranking]) -> Table:
    depths = sorted({depth for ranking in rankings for depth in ranking.recall})
    rows: list[list[Cell]] = [
        [ranking.trial.method, ranking.queries, round(ranking.correct, 3), *_recalls(ranking.recall, depths)]
        for ranking in rankings
    ]
    columns = {"method": "Method", "queries": "Queries", "p_correct": "P(correct)"}
    columns |= {f"recall_at_{depth}": f"Recall at {depth}" for depth in depths}
    note = (
        "P(correct) is the chance that the nearest reference is right when each class has one, drawn at random. Recall"
        " at n is the share of the query's class among its n nearest photos, itself included."
    )
    table = Table("one_reference", "Search with one random reference", columns, rows, note)
    return _with_best(table, best_ranking(rankings).trial.method)


def _recalls(recall: Mapping[int, float], depths: Sequence[int]) -> list[Cell]:
    return [round(recall[depth], 3) if depth in recall else None for depth in depths]
