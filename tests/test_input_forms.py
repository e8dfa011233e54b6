"""Photos as users have them give the clean photo's answer, from the file to the class and the neighbours."""

import json
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import sidelight as sl
from sidelight.cli.app import run
from sidelight.errors import TooSmallError, TrainingError
from sidelight.io.collections.lights import write_lights
from tests import studio
from tests.io.samples import exif_with

MARGIN = ((30, 20), (25, 40), (0, 0))


def with_transparent_clutter(pixels):
    padded = np.pad(np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)]), MARGIN)
    hidden = padded[..., 3] == 0
    padded[hidden, :3] = np.random.default_rng(0).integers(256, size=(hidden.sum(), 3))
    return padded


def on_white_with_a_transparent_edge(pixels):
    return with_transparent_clutter(np.pad(pixels, MARGIN, constant_values=255))


FORMS = {
    "clean": lambda pixels: pixels,
    "12-bit": lambda pixels: pixels.astype(np.uint16) << 4,
    "float": lambda pixels: pixels / np.float32(255),
    "grey": lambda pixels: np.asarray(Image.fromarray(pixels).convert("L")),
    "on white": lambda pixels: np.pad(pixels, MARGIN, constant_values=255),
    "on black": lambda pixels: np.pad(pixels, MARGIN),
    "transparent": with_transparent_clutter,
    "on white, and transparent": on_white_with_a_transparent_edge,
    "prime sides": lambda pixels: pixels[:191, :127],
}


def save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, pixels, photometric="rgb" if pixels.ndim == 3 else "minisblack")
    return path


def assert_recognised(found, kind):
    assert (found.label, found.known) == (kind, True)
    assert found.slant == pytest.approx(studio.SLANT, abs=10)


@pytest.fixture(scope="module")
def model():
    return sl.HemisphereClassifier().fit(*studio.training_set())


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    index = sl.Index.open(studio.write_library(tmp_path_factory.mktemp("library")))
    index.update()
    return index


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", studio.KINDS)
def test_a_query_in_any_form_gets_its_class_region_and_neighbour(model, library, tmp_path, kind, form):
    query = save(FORMS[form](studio.photo(kind)), tmp_path / "query.tif")
    assert_recognised(model.identify([query])[0], kind)
    regions = model.segment(query)
    assert set(model.classes_[regions.labels[regions.known]]) == {kind}
    best = library.search(query)[0]
    assert (best.name, best.close) == (f"{kind}.png", True)


@pytest.mark.parametrize("kind", studio.KINDS)
def test_a_turned_wide_gamut_photo_with_smoothness_in_its_alpha_gets_the_clean_answer(model, library, tmp_path, kind):
    clean, adobe = studio.photo(kind), imagecodecs.cms_profile("adobergb")
    wide = imagecodecs.cms_transform(clean, imagecodecs.cms_profile("srgb"), adobe, colorspace="rgb")
    stored = Image.fromarray(np.rot90(np.dstack([wide, clean[::-1, :, 0]])))
    stored.save(tmp_path / "query.png", icc_profile=adobe, exif=exif_with(6))
    found, expected = model.identify([tmp_path / "query.png", clean])
    assert_recognised(found, kind)
    assert found.tilt == pytest.approx(expected.tilt, abs=2)
    assert library.search(tmp_path / "query.png")[0].name == f"{kind}.png"


@pytest.mark.parametrize("form", ["12-bit", "float"])
def test_bit_depth_changes_no_distance(library, form):
    clean, deeper = (library.search(FORMS[name](studio.photo("rock"))) for name in ("clean", form))
    assert [match.name for match in deeper] == [match.name for match in clean]
    assert [match.distance for match in deeper] == pytest.approx([match.distance for match in clean], abs=0.01)


@pytest.mark.parametrize("form", FORMS)
def test_a_library_in_any_form_is_found_by_a_clean_query(tmp_path, form):
    for kind in studio.KINDS:
        save(FORMS[form](studio.photo(kind, 90, 45)), tmp_path / f"{kind}.tif")
    index = sl.Index.open(tmp_path)
    index.update()
    found = [index.search(studio.photo(kind))[0] for kind in studio.KINDS]
    assert [(match.name, match.close) for match in found] == [(f"{kind}.tif", True) for kind in studio.KINDS]


def test_a_collection_that_mixes_every_form_trains_a_model_for_clean_photos(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forms, names = list(FORMS.values()), [f"{number}.tif" for number in range(len(studio.RING))]
    for kind in studio.KINDS:
        for number, light in enumerate(studio.RING):
            save(forms[number % len(forms)](studio.photo(kind, *light)), tmp_path / "photos" / kind / names[number])
        write_lights(tmp_path / "photos" / kind / "lights.csv", names, studio.RING)
        studio.save(studio.photo(kind), tmp_path / "queries" / f"{kind}.png")
    assert run(["train", "photos", "-o", "model.npz"]) == 0
    capsys.readouterr()
    assert run(["classify", "model.npz", "queries", "--format", "json"]) == 0
    for kind, record in zip(studio.KINDS, json.loads(capsys.readouterr().out), strict=True):
        del record["path"]
        assert_recognised(sl.Identification(**record), kind)


def test_a_small_photo_is_named_with_the_size_needed_wherever_it_goes(model, library, tmp_path):
    small = save(studio.photo("rock")[:12, :12], tmp_path / "small.tif")
    for use in (
        sl.describe,
        model.segment,
        library.search,
        lambda image: model.identify([image]),
        lambda image: sl.Index().add([image], ["small"]),
        lambda image: sl.HemisphereClassifier().fit([studio.photo("rock"), image], ["rock", "rock"]),
    ):
        with pytest.raises(TooSmallError, match=r"small\.tif: too small: 12×12 .* 32×32"):
            use(small)


def test_two_lamps_teach_the_class_alone_or_are_too_few():
    lamps = [(0, 45), (180, 45)]
    images = [studio.photo(kind, *light) for kind in studio.KINDS for light in lamps]
    training = images, np.repeat(studio.KINDS, len(lamps)), lamps * len(studio.KINDS)
    [found] = sl.HemisphereClassifier().fit(*training).identify([studio.photo("rock", 10, 45)])
    assert (found.label, found.tilt, found.slant) == ("rock", None, None)
    with pytest.raises(TrainingError, match="needs 3 tilts"):
        sl.LissajousClassifier().fit(*training)


def test_every_public_function_gives_the_same_answer_from_several_threads(model, library, tmp_path):
    path, photo = library.folder / "rock.png", studio.photo("rock")
    images, labels, lights = studio.training_set()
    training = [image[:64, :64] for image in images], labels, lights
    swatches = sl.Index()

    def saved_and_loaded():
        model.save(tmp_path / "model.npz")
        return sl.load_model(tmp_path / "model.npz").identify([photo])

    def added_and_found():
        swatches.add([path], ["rock"])
        return [(match.name, match.distance, match.close) for match in swatches.search(photo, n=1)]

    calls = [
        lambda: sl.read_image(path).tobytes(),
        lambda: sl.read_collection(library.folder).paths,
        lambda: sl.filter_energies(photo).tobytes(),
        *(lambda m=m: sl.describe(photo, m).tobytes() for m in ("signature", "gmrf", "car", "gabor", "steerable")),
        lambda: sl.TextureFeatures().transform([photo, path]).tobytes(),
        lambda: sl.HemisphereClassifier().fit(*training).predict([photo, path]).tolist(),
        lambda: sl.LissajousClassifier(slant=60).fit(*training).predict([photo, path]).tolist(),
        lambda: model.predict_proba([photo, path]).round(6).tolist(),
        lambda: model.segment(photo).labels.tobytes(),
        lambda: (library.update().total, library.search(photo)),
        saved_and_loaded,
        added_and_found,
    ]
    with ThreadPoolExecutor(8) as pool:
        futures = [[pool.submit(call) for _ in range(3)] for call in calls]
    for call, copies in zip(calls, futures, strict=True):
        assert [copy.result() for copy in copies] == [call()] * 3
