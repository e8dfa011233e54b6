import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sidelight.rendering.series import write_parts
from sidelight.rendering.surfaces import procedural_surface


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts") / "hide"
    lights = np.array([(tilt, 45.0) for tilt in range(0, 360, 90)])
    write_parts(lambda piece: procedural_surface("leather", size=160, piece=piece), lights, folder)
    return folder


@pytest.fixture
def trained(sidelight, parts):
    assert sidelight("train -o hide.npz --method inspector", parts).status == 0
    return sidelight


@pytest.mark.parametrize("folder", ["..", ".", "train", "train/good"])
def test_an_inspector_learns_only_the_good_parts_and_is_named_after_the_product(sidelight, parts, folder):
    assert sidelight("train -o hide.npz --method inspector", parts / folder).status == 0
    outcome = sidelight("inspect hide.npz --format json", parts / "test")
    assert outcome.status == 0
    assert {(row["label"], Path(row["path"]).parent.name == "good", row["passed"]) for row in outcome.records} == {
        ("hide", True, True),
        ("hide", False, False),
    }


def test_defective_parts_are_not_learnt_as_another_product(sidelight, parts):
    outcome = sidelight("train -o hide.npz --method inspector", parts / "test")
    assert outcome.status == 1
    assert "good parts alone" in outcome.err


def test_train_names_a_defective_photo_among_the_good_ones_and_leaves_out_a_folder_of_them(sidelight, parts):
    for name, pattern in (("OK", "*/good/*"), ("NG", "test/dent/*")):
        Path("line", name).mkdir(parents=True)
        for photo in parts.glob(pattern):
            shutil.copy(photo, Path("line", name))
    shutil.copy(min(parts.glob("test/stain/*")), "line/OK/stained.png")
    outcome = sidelight("train line -o line.npz --method inspector")
    assert outcome.status == 0
    assert "left out 2 images in NG" in outcome.err
    assert "stained.png: left out" in outcome.err
    rows = sidelight("inspect line.npz line/NG line/OK/stained.png --format json").records
    assert {(row["label"], row["passed"], row["coverage"]) for row in rows} == {("line", False, 1)}


def test_every_format_gives_the_boxes(trained, parts):
    photo = min(parts.glob("test/stain/*"))
    [row] = trained("inspect hide.npz --format json", photo).records
    box = ",".join(map(str, row["defects"][0]["box"]))
    [line] = csv.DictReader(trained("inspect hide.npz --format csv", photo).out.splitlines())
    assert (line["boxes"].split()[0], line["passed"]) == (box, "false")
    assert box in trained("inspect hide.npz", photo).out
    [keen] = trained("inspect hide.npz --format json --false-alarms 0.3", photo).records
    assert keen["score"] > row["score"]
    assert trained("inspect hide.npz --false-alarms 5", photo).status == 2


def test_a_photo_that_cannot_be_inspected_keeps_its_row_and_fails(trained, parts):
    Image.new("L", (99, 99), 9).save("blank.png")
    Image.open("rock.png").crop((0, 0, 20, 20)).save("small.png")
    Path("broken.png").write_bytes(b"no")
    outcome = trained("inspect hide.npz --format json blank.png small.png broken.png rock.png")
    assert outcome.status == 1
    assert [row["passed"] for row in outcome.records] == [False] * 4
    assert [row["coverage"] for row in outcome.records] == [0, 0, 0, 1]
    causes = ("blank.png: no texture", "small.png: too small", "broken.png: ", "no known product")
    assert all(row["reason"].startswith(cause) for row, cause in zip(outcome.records, causes, strict=True))


def test_overlays_keep_their_subfolders_mark_the_defect_and_replace_no_photo(trained, parts):
    assert trained("inspect hide.npz --overlays drawn", parts / "test").status == 0
    names = sorted(path.relative_to(parts / "test") for path in parts.glob("test/*/*"))
    assert sorted(path.relative_to("drawn") for path in Path("drawn").glob("*/*")) == names
    for name in names:
        drawn, photo = (
            np.asarray(Image.open(folder / name), int)[:160, :160] for folder in (Path("drawn"), parts / "test")
        )
        assert (abs(drawn - photo).max() > 60) == (name.parent.name != "good")
    before = Path("rock.png").read_bytes()
    assert trained("inspect hide.npz rock.png --overlays .").status != 0
    assert Path("rock.png").read_bytes() == before


@pytest.mark.parametrize(
    "words",
    [
        "classify hide.npz rock.png",
        "segment hide.npz rock.png -o labels.png",
        "inspect model.npz rock.png",
    ],
)
def test_a_model_of_the_wrong_kind_is_refused(trained, words):
    outcome = trained(words)
    assert outcome.status == 2
    assert "cannot" in outcome.err
    assert "--method inspector" in outcome.err


def test_render_writes_parts_that_evaluate_reads(sidelight):
    Path("lamps.txt").write_text("0 45\n90 45\n")
    assert sidelight("render sand -o parts --size 96 --defects --lights lamps.txt").status == 0
    row, *_ = sidelight("evaluate parts --format json").records
    assert (row["table"], row["product"], row["good"], row["defective"]) == ("defects", "sand", 1, 3)
