"""Floors on real photos, a little under what the benchmarks measure. They need the public data."""

import numpy as np
import pytest

from benchmarks import inspection, inspection_faults, inspection_sets

pytestmark = pytest.mark.usefixtures("data")


@pytest.mark.parametrize(("name", "auroc", "caught"), [("Paper", 97, 90), ("Glass", 95, 87), ("Wood", 92, 50)])
def test_real_defects_are_caught(name, auroc, caught):
    figures = inspection.Figures(*np.mean([inspection.measure("Inspector", p) for p in inspection_sets.real(name)], 0))
    assert figures.auroc > auroc
    assert figures.defective_failed > caught
    assert figures.good_failed < 8


@pytest.mark.parametrize("name", ["Paper", "Glass", "Wood"])
def test_no_gross_fault_passes_and_a_stray_costs_nothing(name):
    for parts in inspection_sets.real(name):
        shares = inspection_faults.gross_faults(parts) | inspection_faults.stray(parts)
        assert shares.pop("On a belt, whole and good: failed") < 0.15
        assert {fault: share for fault, share in shares.items() if share > 0.03} == {}
