import numpy as np
import pytest
from PIL import Image

from sidelight import read_collection
from sidelight.errors import OptionError, StorageError
from sidelight.rendering.rigs import RIGS
from sidelight.rendering.series import render_folder
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface
from tests.rendering.test_materials import COLOUR, GREEN_UP


def test_each_material_rendered_into_a_folder_is_a_class_with_its_lights(tmp_path):
    maps = tmp_path / "my wall"
    maps.mkdir()
    Image.fromarray(COLOUR).save(maps / "albedo.png")
    Image.fromarray(GREEN_UP).save(maps / "normal.png")
    render_folder(str(maps), tmp_path / "out")
    render_folder("rock", tmp_path / "out", "bonn", size=32)
    render_folder("rock", tmp_path / "out", size=32, seed=2)
    collection = read_collection(tmp_path / "out")
    labels = np.array(collection.labels)
    assert set(labels) == {"my wall", "rock", "rock-2"}
    assert np.allclose(collection.lights[labels == "rock"], RIGS["bonn"])
    assert np.allclose(collection.lights[labels == "my wall"], RIGS["ring"])


def test_each_photo_is_lit_as_the_light_file_says(tmp_path):
    (tmp_path / "lamps.csv").write_text("tilt,slant\n200,70\n12.5,40\n")
    steps = []
    options = {"size": 32, "noise": 0, "progress": lambda *step: steps.append(step)}
    render_folder("weave", tmp_path / "out", tmp_path / "lamps.csv", **options)
    collection = read_collection(tmp_path / "out")
    assert collection.lights.tolist() == [[200, 70], [12.5, 40]]
    assert steps == [(1, 2), (2, 2)]
    for path, light in zip(collection.paths, collection.lights, strict=True):
        assert np.array_equal(Image.open(path), render(procedural_surface("weave", size=32), *light, noise=0))


def test_a_class_folder_that_holds_files_is_never_touched(tmp_path):
    photo = tmp_path / "rock" / "000_slant0_tilt0.png"
    photo.parent.mkdir()
    photo.write_bytes(b"mine")
    with pytest.raises(StorageError, match="already holds files"):
        render_folder("rock", tmp_path, size=32)
    assert sorted(tmp_path.rglob("*")) == [photo.parent, photo]
    assert photo.read_bytes() == b"mine"


def test_a_folder_with_only_hidden_files_is_filled_and_keeps_them(tmp_path):
    (tmp_path / "rock").mkdir()
    (tmp_path / "rock" / ".DS_Store").touch()
    names = {path.name for path in render_folder("rock", tmp_path, size=32).iterdir()}
    assert {".DS_Store", "lights.csv", "000_slant0_tilt0.png"} < names


def test_files_that_appear_during_a_render_are_left_as_they_are(tmp_path):
    def intrude(done, total):
        (tmp_path / "rock").mkdir(exist_ok=True)
        (tmp_path / "rock" / "lights.csv").write_text("mine")

    with pytest.raises(StorageError, match="already holds files"):
        render_folder("rock", tmp_path, size=32, progress=intrude)
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_an_interrupted_render_leaves_no_half_class(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        render_folder("rock", tmp_path, size=32, progress=interrupt)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("material", "lights", "message"), [("lava", "ring", "bark, brick"), ("rock", "dome", "bonn")])
def test_an_unknown_material_or_rig_lists_the_known_ones(tmp_path, material, lights, message):
    with pytest.raises(OptionError, match=message):
        render_folder(material, tmp_path, lights)
