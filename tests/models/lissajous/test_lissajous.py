import numpy as np
import pytest

import sidelight as sl
from sidelight.batch import prepare
from sidelight.errors import NoTextureError, TooSmallError, TrainingError
from sidelight.features.papers.energies import FilterBank
from sidelight.features.papers.filters import FILTER_SETS
from sidelight.light import angle_between
from sidelight.models.lissajous import fit_ellipses, measure_photos, train
from sidelight.models.lissajous.ellipses import tilt_basis
from tests import studio
from tests.features.papers.slow_papers import grating, texture
from tests.models.rendered import painting, uneven_ring
from tests.models.side_lit import ROUGHNESS, collection, photo

TILTS = range(0, 180, 20)
TWO_FILTERS = FilterBank(("comF25A0", "comF25A45"), 512)


@pytest.fixture(scope="module")
def sweep():
    return collection(TILTS)


@pytest.fixture(scope="module")
def model(sweep):
    return train(*sweep)


def at_45(tilts):
    return [(tilt, 45) for tilt in tilts]


@pytest.mark.parametrize("surface", ROUGHNESS)
@pytest.mark.parametrize("tilt", [10, 75, 130])
def test_an_unseen_light_gives_the_surface_and_its_tilt(model, surface, tilt):
    found = model.identify(prepare(photo(surface, tilt)))
    assert (found.label, found.known, found.slant, found.turn) == (surface, True, None, None)
    assert angle_between(found.tilt, tilt, 180) < 2
    assert found.confidence > 0.99


def test_opposite_lights_give_one_tilt(model):
    assert model.identify(prepare(photo("chalk", 230))).tilt == pytest.approx(50, abs=2)


def test_more_light_changes_nothing(model):
    found = model.identify(prepare(photo("grit", 70) * 1.1))
    assert (found.label, found.known) == ("grit", True)


def test_another_surface_is_not_known(model):
    assert not model.identify(prepare(texture((128, 128), blur=3))).known


def test_a_model_across_slants_refuses_strangers_and_says_why():
    loose = train(*studio.training_set())
    for kind in studio.KINDS:
        found = loose.identify(prepare(studio.photo(kind)))
        assert found.known == (found.label == kind)
    for kind in ("bark", "brick", "knit", "leather", "mud", "plaster", "sponge"):
        found = loose.identify(prepare(studio.photo(kind)))
        assert not found.known
        assert found.confidence < 0.5
        assert found.reason.endswith(found.label)


def test_probabilities_sum_to_one_and_agree_with_the_answer(model):
    image = prepare(photo("grit", 70, slant=35))
    probabilities, found = model.probabilities(image), model.identify(image)
    assert probabilities.sum() == pytest.approx(1)
    assert model.classes[probabilities.argmax()] == found.label
    assert found.confidence == pytest.approx(probabilities.max() * found.fit)


def test_a_photo_far_from_every_class_gets_no_confident_answer():
    energies = tilt_basis(TILTS) @ [[10, 10], [1, 0], [0, 1]]
    twins = fit_ellipses(TWO_FILTERS, np.vstack([energies, energies + 1]), np.repeat([0, 1], 9), 2 * at_45(TILTS))
    found = twins.identify_energies(np.array([30.0, 30]))
    assert not found.known
    assert found.confidence < 0.7


def test_the_fit_recovers_known_sinusoids_and_their_noise():
    coefficients, tilts = np.array([[10, 20], [3, -1], [0.5, 4]]), np.arange(0, 360, 0.1)
    energies = tilt_basis(tilts) @ coefficients + np.random.default_rng(0).normal(0, [0.1, 0.5], (len(tilts), 2))
    ellipses = fit_ellipses(TWO_FILTERS, energies, ["a"] * len(tilts), at_45(tilts)).ellipses
    assert ellipses.coefficients[0] == pytest.approx(coefficients, abs=0.03)
    assert np.sqrt(ellipses.variance[0]) == pytest.approx([0.1, 0.5], rel=0.05)


def test_three_tilts_are_enough_though_they_leave_no_residual():
    found = train(*collection([0, 60, 120])).identify(prepare(photo("slate", 100)))
    assert (found.label, found.known) == ("slate", True)
    assert found.tilt == pytest.approx(100, abs=5)


@pytest.mark.filterwarnings("error")
def test_a_flat_print_has_no_tilt_and_its_zero_variance_does_no_harm():
    prints = [grating(128, 25, 0), grating(128, 25, 90)]
    flat = train([image for image in prints for _ in TILTS], np.repeat(["upright", "level"], 9), 2 * at_45(TILTS))
    found = flat.identify(prepare(prints[1]))
    assert (found.label, found.tilt, found.known) == ("level", None, True)


@pytest.mark.parametrize("every", [1, 3 / 2], ids=["twelve lamps", "eight lamps"])
def test_energies_that_follow_the_slant_more_than_the_tilt_give_no_tilt(every):
    lights = [uneven_ring(54)[int(n)] for n in np.arange(0, 12, every)]
    flat = train([painting(*light) for light in lights], ["painting"] * len(lights), lights, slant=54)
    assert not flat.directional.any()
    for light in [(tilt, slant) for tilt in range(15, 180, 45) for slant in (49, 59)]:
        found = flat.identify(prepare(painting(*light)))
        assert (found.known, found.tilt) == (True, None)


@pytest.mark.parametrize(
    ("swings", "expected"),
    [([[3, 0, -3, 0], [0, 3, 0, -3]], pytest.approx(20)), ([[3, 3, 3, 3], [0, 0, 0, 0]], None)],
    ids=["in turn", "together"],
)
def test_few_lights_give_a_tilt_only_if_it_changes_the_ratios_of_the_energies(swings, expected):
    coefficients, tilts = np.array([[10] * 4, *swings]), [0, 45, 90, 135]
    model = fit_ellipses(FilterBank(FILTER_SETS["four"], 512), tilt_basis(tilts) @ coefficients, [0] * 4, at_45(tilts))
    assert model.identify_energies((tilt_basis([20]) @ coefficients)[0]).tilt == expected


@pytest.mark.parametrize(
    "lights",
    [at_45([0, 90, 180, 270]), at_45([0.4, 91, 179.5, 269]), [(0, 45), (90, 45), (45, 0), (135, 0)]],
    ids=["four lamps", "four measured lamps", "overhead"],
)
def test_two_distinct_tilts_are_refused_before_any_photo_is_read(lights):
    with pytest.raises(TrainingError, match=r"3 tilts .* rock has 2"):
        train(["missing.png"] * 4, ["rock"] * 4, lights)


def test_lights_are_needed(sweep):
    with pytest.raises(TrainingError, match="light of every photo"):
        train(*sweep[:2], None)


def test_several_slants_get_a_notice_whose_offer_works(model, caplog):
    near = collection(TILTS)
    others = collection([0, 60, 120], slants=(20, 70))
    mixed = [a + b for a, b in zip(others, near, strict=True)]
    train(*mixed)
    assert "20° to 70°" in caplog.text
    assert "--slant 45" in caplog.text
    caplog.clear()
    assert np.allclose(train(*mixed, slant=45).ellipses.coefficients, model.ellipses.coefficients)
    assert not caplog.text
    with pytest.raises(TrainingError, match="no light is within 7° of slant 33°"):
        train(*mixed, slant=33)


def test_photos_of_other_sizes_meet_the_filters_of_the_median_width(sweep):
    images, labels, lights = sweep
    mixed = train([images[0][:48, :48], photo("chalk", 20, side=200), *images[2:]], labels, lights)
    assert mixed.bank.width == 128
    found = mixed.identify(prepare(photo("grit", 70, side=300)))
    assert found.label == "grit"
    assert found.tilt == pytest.approx(70, abs=5)


def test_unusable_photos_are_skipped_by_their_own_positions(sweep):
    images, labels, lights = sweep
    given = [images[0], np.zeros((128, 128)), images[0][:9], *images], ["chalk"] * 3 + labels
    lights, skipped = [(0, 80), (0, 45), (0, 45), *lights], {}
    train(*given, lights, slant=45, on_skip=lambda position, error: skipped.update({position: type(error)}))
    assert skipped == {1: NoTextureError, 2: TooSmallError}
    with pytest.raises(NoTextureError):
        train(*given, lights)
    with pytest.raises(TrainingError, match="none of the photos"):
        train([np.zeros((64, 64))] * 9, ["a"] * 9, at_45(TILTS), on_skip=lambda *_: None)


def test_energy_peaks_towards_the_measured_lights_of_real_photos(data):
    """Side light brings out the relief along its own direction. With y down, the two diagonals would swap."""
    photos = sl.read_collection(data / "realrti")
    low = photos.lights[:, 1] > 45
    _, measured = measure_photos(np.array(photos.paths)[low].tolist(), "four")
    energies = np.array([photo.energies for photo in measured.values()])
    objects, tilts, errors = np.array(photos.labels)[low], photos.lights[low, 0], []
    for name in np.unique(objects):
        own = np.log(energies[objects == name])
        right, rising, up, falling = (own - own.mean(axis=0)).T
        peaks = np.degrees(np.arctan2(rising - falling, right - up)) / 2
        errors.append([np.median(angle_between(peaks, sign * tilts[objects == name], 180)) for sign in (1, -1)])
    as_measured, mirrored = np.transpose(errors)
    assert (as_measured < mirrored).all()
    assert np.sort(as_measured)[1] < 5  # Some of the objects are nearly flat, and say little.


def test_a_class_that_the_ellipses_mistake_for_its_near_twin_is_not_known():
    tints = np.array([[1, 0.8, 0.6], [1, 0.64, 0.6]], np.float32) / 255
    images = [photo("grit", tilt)[..., None] * tint for tint in tints for tilt in TILTS]
    twins = train(images, np.repeat(["buff", "tan"], len(TILTS)), 2 * at_45(TILTS))
    found = [twins.identify(prepare(photo("grit", 70)[..., None] * tint)) for tint in tints]
    [wrong] = [one for one, label in zip(found, twins.classes, strict=True) if one.label != label]  # Energies are grey.
    assert sum(one.known for one in found) == 1
    assert not wrong.known
    assert wrong.reason.startswith("more like")
