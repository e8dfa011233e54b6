import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sidelight import batch, read_collection
from sidelight.errors import CollectionError, OptionError
from sidelight.evaluation.protocols import PROTOCOLS
from sidelight.evaluation.run import evaluate
from sidelight.io.collections.collection import Collection


def records(evaluation, table):
    return [record for own in evaluation.tables for record in own.records() if record["table"] == table]


def test_a_dome_supports_every_protocol_and_its_results_are_plain_values(lit_folder):
    evaluation = evaluate(lit_folder)
    assert set(evaluation.results) == set(PROTOCOLS) - {"defects"}
    assert not evaluation.left_out
    assert json.dumps([table.records() for table in evaluation.tables], allow_nan=False)
    assert [row["method"] for row in records(evaluation, "top_lit")] == [
        "signature",
        "gmrf",
        "car",
        "gabor",
        "steerable",
    ]
    assert [row["slant"] for row in records(evaluation, "filter_sets")] == [30, 60, "all"]
    for table in ("held_out_lights", "held_out_pieces"):
        hemisphere = records(evaluation, table)[0]
        assert (hemisphere["photos"], hemisphere["right_percent"]) == (39, 100)
        assert hemisphere["tilt_error"] < 20


def test_without_lights_it_runs_what_it_can_and_says_why_not_the_rest(lit_folder):
    evaluation = evaluate(
        replace(read_collection(lit_folder), lights=None), methods=["hemisphere", "lissajous", "gmrf"]
    )
    assert set(evaluation.results) == {"held-out-lights", "held-out-pieces", "one-reference"}
    assert evaluation.left_out == dict.fromkeys(
        ["held-out-lights with lissajous", "tilt-sweep", "top-lit"], "it needs the light of each photo"
    )
    assert records(evaluation, "held_out_lights")[0]["tilt_error"] is None


def test_a_protocol_that_is_named_and_cannot_run_is_an_error(lit_folder):
    with pytest.raises(CollectionError, match="top-lit cannot run: it needs the light"):
        evaluate(replace(read_collection(lit_folder), lights=None), ["top-lit", "one-reference"], ["gmrf"])


def test_one_class_gives_angles_but_claims_no_accuracy(lit_folder):
    evaluation = evaluate(lit_folder / "plaster", methods=["lissajous", "gmrf"])
    assert [table.name for table in evaluation.tables if table.name != "failures"] == ["held_out_lights", "tilt_errors"]
    assert records(evaluation, "held_out_lights")[0]["right_percent"] is None
    assert "two classes" in evaluation.left_out["one-reference"]


def test_one_class_without_lights_has_nothing_to_evaluate(lit_folder):
    with pytest.raises(CollectionError, match="two classes, each in a subfolder"):
        evaluate(replace(read_collection(lit_folder / "weave"), lights=None), methods=["hemisphere"])


def test_each_photo_is_read_once_for_each_method_and_progress_runs_to_its_end(lit_folder, monkeypatch):
    read, steps, load = [], [], batch.load_photo
    monkeypatch.setattr(batch, "load_photo", lambda image, **options: read.append(image) or load(image, **options))
    evaluation = evaluate(lit_folder, methods=["lissajous", "gmrf"], progress=lambda *step: steps.append(step))
    assert sorted(read) == sorted(2 * evaluation.collection.paths)
    assert steps == [(done + 1, len(read)) for done in range(len(read))]


def test_an_unreadable_photo_is_named_once_and_shifts_no_other(lit_folder, tmp_path):
    collection = read_collection(shutil.copytree(lit_folder, tmp_path / "copy"))
    collection.paths[3].write_bytes(b"not a photo")
    skips, methods = [], ["lissajous", "gmrf"]
    evaluation = evaluate(collection, methods=methods, on_skip=lambda position, error: skips.append(position))
    others = np.delete(np.arange(len(collection.paths)), 3)
    paths, labels = ([items[i] for i in others] for items in (collection.paths, collection.labels))
    assert skips == list(evaluation.skipped) == [3]
    assert evaluation.tables == evaluate(Collection(paths, labels, collection.lights[others]), methods=methods).tables


def test_photos_that_no_method_can_use_give_one_error(tmp_path):
    for name in ("a/1.png", "a/2.png", "b/1.png", "b/2.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (64, 64)).save(tmp_path / name)
    with pytest.raises(CollectionError, match=r"no photo can be used: .*1\.png: no texture"):
        evaluate(tmp_path, on_skip=pytest.fail)


def test_held_out_pieces_never_sees_the_half_that_it_is_tested_on(lit_folder, tmp_path):
    """Each photo's right half is the next class, so a model of the left halves must get every one wrong."""
    collection = read_collection(lit_folder)
    photos = np.array([Image.open(path) for path in collection.paths])
    paths = [tmp_path / f"{number}.png" for number in range(len(photos))]
    for path, left, right in zip(paths, photos, np.roll(photos, len(photos) // 3, axis=0), strict=True):
        Image.fromarray(np.hstack([left, right])).save(path, compress_level=0)
    evaluation = evaluate(replace(collection, paths=paths), ["held-out-pieces"])
    assert records(evaluation, "held_out_pieces")[0]["right_percent"] == 0


@pytest.mark.parametrize(
    ("protocols", "methods", "message"),
    [
        (["sweep"], None, "no protocol 'sweep'; choose from held-out-lights"),
        (None, ["sift"], "no method 'sift'; choose from hemisphere"),
        (["tilt-sweep"], ["gmrf"], "tilt-sweep is a protocol for lissajous"),
        (["tilt-sweep"], ["lissajous", "gmrf"], "gmrf is evaluated by top-lit, one-reference"),
    ],
)
def test_a_wrong_name_or_pairing_says_what_would_do(tmp_path, protocols, methods, message):
    with pytest.raises(OptionError, match=message):
        evaluate(tmp_path, protocols, methods)
