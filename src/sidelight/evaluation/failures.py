"""The tables of what went wrong: every failing photo by its path, and the classes that are taken for each other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sidelight.evaluation.references import Ranking, best_ranking
from sidelight.evaluation.trials import LARGE_TILT_ERROR, Trial, best_of
from sidelight.pictures.tables import Cell, Table

FAILURES_SHOWN, CONFUSIONS_SHOWN = 10, 5


def failure_tables(
    protocol: str, trials: Sequence[Trial], names: Sequence[str], best: Trial | None = None
) -> list[Table]:
    """The best method's rows come first. `names` are those of the collection's photos."""
    best = best or best_of(trials)
    trials = sorted(trials, key=lambda trial: trial is not best)
    return [table for table in (_confusions(protocol, trials), _failures(protocol, trials, names)) if table.rows]


def ranking_failure_tables(rankings: Sequence[Ranking], names: Sequence[str]) -> list[Table]:
    tables = failure_tables(
        "one-reference", [ranking.trial for ranking in rankings], names, best_ranking(rankings).trial
    )
    return [replace(table, note="With each class's first photo as its reference.") for table in tables]


def _confusions(protocol: str, trials: Sequence[Trial]) -> Table:
    rows: list[list[Cell]] = []
    for trial in trials:
        sizes, wrong = Counter(trial.tested.labels.tolist()), trial.wrong
        pairs = Counter(zip(trial.tested.labels[wrong].tolist(), trial.guesses[wrong].tolist(), strict=True))
        rows += [
            [trial.method, label, guess, count, round(100 * count / sizes[label], 1)]
            for (label, guess), count in pairs.most_common()
        ]
    columns = {"method": "Method", "label": "Class", "taken_for": "Taken for", "photos": "Photos"}
    columns |= {"share_percent": "Of the class %"}
    return Table("confusions", "The pairs most confused", columns, rows, "", CONFUSIONS_SHOWN, {"protocol": protocol})


def _failures(protocol: str, trials: Sequence[Trial], names: Sequence[str]) -> Table:
    columns = {"method": "Method", "photo": "Photo", "label": "Class", "failure": "Failure", "cause": "Cause"}
    rows = [row for trial in trials for row in _failing_rows(trial, names)]
    return Table("failures", "Every failing photo", columns, rows, "", FAILURES_SHOWN, {"protocol": protocol})


def _failing_rows(trial: Trial, names: Sequence[str]) -> Iterator[list[Cell]]:
    """The gravest kind first."""

    def rows(failure: str, causes: dict[int, str]) -> Iterator[list[Cell]]:
        for row, cause in causes.items():
            yield [trial.method, names[trial.tested.positions[row]], str(trial.tested.labels[row]), failure, cause]

    yield from rows("wrong", {row: f"taken for {trial.guesses[row]}" for row in np.flatnonzero(trial.wrong).tolist()})
    yield from rows("refused", {row: str(trial.answers[row].reason) for row in np.flatnonzero(~trial.known).tolist()})
    if (scored := trial.oblique_tilt_errors) is not None:
        errors = dict(zip(np.flatnonzero(scored[0]).tolist(), scored[1].tolist(), strict=True))
        far = [row for row in errors if errors[row] > LARGE_TILT_ERROR and trial.recognised[row]]
        told = {row: trial.answers[row].tilt for row in sorted(far, key=lambda row: -errors[row])}
        truth = trial.tested.angles[:, 0] % trial.tilt_period
        causes = {row: f"{tilt:.0f}° for {truth[row]:.0f}°" for row, tilt in told.items() if tilt is not None}
        yield from rows("tilt far off", causes)
        yield from rows("tilt withheld", {row: f"it is {truth[row]:.0f}°" for row in told if row not in causes})
