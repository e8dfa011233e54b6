import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sidelight.batch import prepare
from sidelight.errors import StorageError
from sidelight.io.archive import read_archive, write_archive
from sidelight.models import hemisphere
from sidelight.models.lissajous import train
from sidelight.models.storage import FORMAT_VERSION, read_model, save_model
from tests.models.side_lit import collection, photo

STORED = Path(__file__).parent / "stored"
LISSAJOUS = STORED / "lissajous-1.npz"
"""Written by release 0.1.0 from `collection(range(0, 180, 20))`. Never write it again: add a file for a new format."""


@pytest.mark.parametrize("case", json.loads(LISSAJOUS.with_suffix(".json").read_text()), ids=lambda c: str(c["photo"]))
def test_the_stored_model_goes_on_giving_its_answers(case):
    found = read_model(LISSAJOUS).identify(prepare(photo(*case["photo"])))
    kept = {name: case["answer"][name] for name in ("label", "tilt", "known")}
    assert {name: getattr(found, name) for name in kept} == pytest.approx(kept, abs=0.01)
    assert found.confidence == pytest.approx(case["answer"]["confidence"] * found.fit, abs=0.01)


@pytest.mark.parametrize("names", [["a", "=1+1", "石\udcff"], [3, 20, 100], [0.5, 1.0, 2.0]])
def test_a_saved_model_gives_the_same_answers_with_labels_of_the_same_type(tmp_path, names):
    images, _, lights = collection([0, 60, 120])
    model = train(images, np.repeat(names, 3).tolist(), lights, filters="five", normalise=False)
    save_model(model, tmp_path / "model")
    image = prepare(photo("slate", 30))
    found = read_model(tmp_path / "model").identify(image)
    assert found == model.identify(image)
    assert (found.label, type(found.label)) == (names[2], type(names[2]))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("classes", None, "classes is missing"),
        ("classes", np.array(["a", "b"]), "does not fit the rest"),
        ("classes", np.zeros(3, complex), "right type"),
        ("ellipses.coefficients", np.zeros((3, 2, 6)), "does not fit the rest"),
        ("ellipses.coefficients", np.zeros((3, 18)), "does not fit the rest"),
        ("ellipses.coefficients", np.full((3, 3, 6), np.nan), "not finite"),
        ("ellipses.variance", np.ones((3, 6), int), "right type"),
        ("ellipses.variance", np.zeros((3, 6)), "positive variance"),
        ("ellipses.variance", 1.0, "right type"),
        ("bank.names", ["L5E5"], "do not fit the filters"),
        ("bank.names", ["sobel"] * 6, "unknown filter"),
        ("bank.names", [1] * 6, "wrong type"),
        ("bank.width", "128", "wrong type"),
        ("bank.width", np.array(128), "wrong type"),
        ("bank.width", 0, "width"),
    ],
)
def test_a_model_whose_parts_do_not_fit_is_damaged(tmp_path, name, value, cause):
    version, meta, arrays = read_archive(LISSAJOUS, "model", FORMAT_VERSION)
    for values in (meta["settings"], arrays):
        values.pop(name, None)
    if value is not None:
        (arrays if isinstance(value, np.ndarray) else meta["settings"])[name] = value
    write_archive(tmp_path / "bad.npz", "model", version, meta, arrays)
    with pytest.raises(StorageError, match=rf"bad\.npz: the model is damaged: .*{cause}"):
        read_model(tmp_path / "bad.npz")


@pytest.mark.parametrize("meta", [{}, {"method": ["lissajous"], "settings": {}}, {"method": "labels", "settings": {}}])
def test_a_file_cannot_name_a_module_to_import(tmp_path, meta):
    write_archive(tmp_path / "bad.npz", "model", 2, meta, {})
    with pytest.raises(StorageError, match="damaged"):
        read_model(tmp_path / "bad.npz")


def test_a_model_from_a_newer_release_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "new.npz"
    write_archive(path, "model", FORMAT_VERSION + 1, {}, {})
    before = path.read_bytes()
    with pytest.raises(StorageError, match="newer release"):
        read_model(path)
    assert path.read_bytes() == before


@pytest.fixture(scope="module", params=[hemisphere.train, train], ids=["hemisphere", "lissajous"])
def saved(request, tmp_path_factory):
    """The version, the JSON values and the arrays of each kind of model."""
    path = tmp_path_factory.mktemp("saved") / "model.npz"
    save_model(request.param(*collection([0, 60, 120, 200])), path)
    return read_archive(path, "model", FORMAT_VERSION)


def test_no_array_can_go_missing_or_lose_a_row_unnoticed(saved, tmp_path):
    version, meta, arrays = saved
    for name in arrays:
        others = {other: array for other, array in arrays.items() if other != name}
        for damaged in (others, others | {name: arrays[name][1:]}):
            write_archive(tmp_path / "bad.npz", "model", version, meta, damaged)
            with pytest.raises(StorageError, match="damaged"):
                read_model(tmp_path / "bad.npz")


SHARED = r"^(kept\.)?recogniser\."


def test_the_manual_lists_every_field(saved):
    _, meta, arrays = saved
    page = (Path(__file__).parents[2] / "docs" / "model-format.md").read_text("utf-8")
    assert [name for name in meta["settings"] | arrays if f"`{re.sub(SHARED, '', name)}`" not in page] == []


def test_reading_one_kind_of_model_does_not_import_the_other():
    code = "import sys; from sidelight.models.storage import read_model; read_model(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code, LISSAJOUS], capture_output=True, text=True, check=True).stdout
    assert "sidelight.models.lissajous" in modules
    assert "hemisphere" not in modules
    assert "sklearn" not in modules
