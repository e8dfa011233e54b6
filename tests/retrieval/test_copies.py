import pickle
import tracemalloc
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from sidelight.io.images import keep_background
from sidelight.photo import LUMA, Photo
from sidelight.retrieval import proofs
from sidelight.retrieval.index import Index
from sidelight.retrieval.registration import register
from tests.retrieval.test_groups import KINDS, grouped, picture
from tests.studio import write_maps


def recompressed(image, quality=50):
    image.save(stream := BytesIO(), "JPEG", quality=quality)
    return Image.open(stream)


COPIES = {
    "the same": lambda image: image,
    "resized": lambda image: image.resize((150, 131)),
    "mirrored and turned": lambda image: image.transpose(Image.Transpose.TRANSVERSE),
    "trimmed": lambda image: image.crop((30, 5, 245, 200)),
    "recompressed": recompressed,
    "heavily recompressed": lambda image: recompressed(image, 30),
    "resized without a filter": lambda image: image.transform((160, 140), Image.Transform.EXTENT, (0, 0, 256, 224), 2),
    "turned and cut": lambda image: image.rotate(117, Image.Resampling.BICUBIC).crop((48, 32, 208, 192)),
    "trimmed and squashed": lambda image: image.crop((20, 10, 250, 210)).resize((180, 180)),
    "trimmed and enlarged back": lambda image: image.crop((16, 7, 240, 203)).resize(image.size),
    "16-bit": lambda image: np.asarray(image).astype(np.uint16) * 257,
    "everything": lambda image: recompressed(image.crop((9, 20, 256, 215)).rotate(90, expand=True).resize((160, 200))),
}


@pytest.mark.parametrize("change", COPIES)
def test_a_copy_joins_its_original_and_another_piece_does_not(change):
    images = {}
    for kind in KINDS:
        images |= {kind: picture(kind), f"{kind} copy": COPIES[change](picture(kind))}
        images |= {f"{kind} piece": picture(kind, piece=1)}
    assert grouped(images, True) == [[kind, f"{kind} copy"] for kind in KINDS]


def test_one_frame_under_a_slightly_different_light_is_no_copy():
    assert grouped({f"{kind} {tilt}": picture(kind, tilt) for kind in KINDS for tilt in (20, 50)}, True) == []


def test_a_second_shot_from_another_angle_is_no_copy():
    aslant = (0.85, 0.05, 10, 0.03, 0.95, 2)
    shots = {kind: picture(kind) for kind in KINDS}
    shots |= {
        f"{kind} aslant": shot.transform(shot.size, Image.Transform.AFFINE, aslant, 3) for kind, shot in shots.items()
    }
    assert grouped(shots, True) == []


def test_a_retouched_or_recoloured_version_is_no_copy_even_through_a_trimmed_one():
    original = np.asarray(picture("gravel"))
    retouched = original.copy()
    retouched[100:112, 100:112] = 0
    images = {"a": original, "retouched": retouched, "trimmed": original[12:, 9:], "recoloured": original // [1, 1, 2]}
    assert grouped({name: pixels.astype(np.uint8) for name, pixels in images.items()}, True) == [["a", "trimmed"]]


def stored(folder, images):
    for name, image in images.items():
        (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
            folder / name, "PNG", compress_level=1
        )
    index = Index.open(folder)
    index.update()
    return index


@pytest.fixture(params=["files", "arrays"])
def copies_among(request, tmp_path):
    def find(images):
        if request.param == "arrays":
            return grouped(images, True)
        index = stored(tmp_path, {f"{name}.png": image for name, image in images.items()})
        return sorted(sorted(name[:-4] for name in group) for group in index.groups(True))

    return find


def levels(pixels):
    return np.rint(pixels).clip(0, 255).astype(np.uint8)


def cracked(image, start=(90, 80)):
    crack = Image.new("L", image.size)
    ImageDraw.Draw(crack).line([start, (start[0] + 20, start[1] + 14)], 255)
    return Image.composite(image.point(lambda level: level // 2), image, crack)


def test_a_twin_with_a_hairline_crack_is_no_copy(copies_among):
    images = {kind: picture(kind) for kind in KINDS} | {f"{kind} cracked": cracked(picture(kind)) for kind in KINDS}
    assert copies_among(images | {"rock resized": cracked(picture("rock")).resize((192, 168))}) == [
        ["rock cracked", "rock resized"]
    ]


@pytest.mark.parametrize("contrast", [2, 12])
def test_fabrics_that_bear_one_label_are_no_copies(copies_among, contrast):
    """The fainter fabrics pass for a plain surround, so that their miniatures show the label alone."""
    images, label = {}, np.asarray(picture("rock").convert("L"))[:120, :150] // 2 + 127
    for seed in range(3):
        weave = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(224, 256)), 0.7)
        images[str(seed)] = levels(90 + contrast * weave / weave.std())
        images[str(seed)][50:170, 50:200] = label
    assert copies_among(images | {"0 turned": np.rot90(images["0"])}) == [["0", "0 turned"]]


@pytest.mark.parametrize(("tilt", "exposure"), [(35, 1), (20, 1.03)])
def test_a_second_shot_from_nearer_is_no_copy_if_the_light_has_changed_a_little(copies_among, tilt, exposure):
    images = {kind: picture(kind) for kind in KINDS}
    for kind in KINDS:
        nearer = picture(kind, tilt).resize((256, 224), box=(16, 14, 240, 210))
        images[f"{kind} again"] = levels(np.asarray(nearer) * exposure)
    assert copies_among(images) == []


def test_a_copy_without_the_damaged_part_does_not_join_two_versions(copies_among):
    damaged = np.array(picture("gravel"))
    damaged[:20, 40:200] = damaged[:20, 40:200][::-1, ::-1]
    [group] = copies_among({"trimmed": damaged[30:], "whole": picture("gravel"), "damaged": damaged})
    assert group in (["trimmed", "whole"], ["damaged", "trimmed"])


def test_a_sample_is_compared_to_its_rim_and_whatever_margin_it_has(copies_among):
    inside = np.hypot(*(np.indices((224, 256)) - [[[112]], [[128]]])) < 105
    disc = np.where(inside[..., None], picture("rock"), np.uint8(255))
    images = {"disc": disc, "margin": np.pad(disc, [(30, 0), (0, 20), (0, 0)], constant_values=255)}
    assert copies_among(images | {"cracked": cracked(Image.fromarray(disc), (30, 100))}) == [["disc", "margin"]]


def test_the_copy_that_shows_most_leads():
    index, whole = Index(), picture("rock")
    index.add([whole.crop((20, 9, 250, 224)), whole.reduce(2), whole], ["trimmed", "reduced", "whole"])
    [group] = index.group_members(True)
    assert [member.name for member in group] == ["whole", "reduced", "trimmed"]
    assert min(member.similarity for member in group) > 0.9


SPOILERS = {
    "gone": lambda path: path.unlink(),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:500]),
    "replaced": lambda path: picture("bark").save(path),
    "made grey": lambda path: picture("rock").convert("L").save(path),
    "made flat": lambda path: Image.new("L", (256, 224), 99).save(path),
}


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize("fault", SPOILERS)
def test_a_file_that_cannot_be_confirmed_is_no_copy_and_is_named_once(tmp_path, caplog, fault, in_memory):
    names = ["a.png", "b.png", "c.png"]
    index = stored(tmp_path, dict.fromkeys(names, picture("rock")))
    if in_memory:
        (index := Index()).add([tmp_path / name for name in names], names)
    SPOILERS[fault](tmp_path / "a.png")
    assert index.groups(True) == [["b.png", "c.png"]]
    [notice] = caplog.messages
    assert ("a.png" in notice, "cannot be confirmed" in notice) == (True, True)


def test_an_index_in_memory_confirms_any_mix_of_images_after_pickling_and_keeps_few_pixels(tmp_path, monkeypatch):
    large, index = picture("rock").resize((2048, 1792)), Index()
    picture("rock").save(tmp_path / "rock.png")
    monkeypatch.chdir(tmp_path)
    array = np.asarray(large) / 255
    index.add(["rock.png", keep_background("rock.png"), large, array], list("abcd"))
    array[:] = 0
    monkeypatch.chdir(tmp_path.parent)
    assert len(pickled := pickle.dumps(index)) < len(pickle.dumps(Index())) + 500_000
    assert sorted(*pickle.loads(pickled).groups(True)) == list("abcd")


def test_a_long_strip_is_confirmed_in_little_memory(tmp_path):
    strip = levels(128 + 300 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(48, 20_000)), 3))
    index = stored(tmp_path, {"a.png": strip, "b.png": strip[::-1]})
    tracemalloc.start()
    groups, peak = index.groups(True), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (groups, peak < 200e6) == ([["a.png", "b.png"]], True)


def test_sets_with_flat_colour_maps_are_copies_if_they_look_the_same_when_lit(tmp_path, caplog):
    for name, (kind, flat) in {
        "a": ("knit", 180),
        "b": ("knit", 180),
        "dark": ("knit", 90),
        "c": ("bark", 180),
    }.items():
        write_maps(tmp_path / name, kind, flat=flat)
    assert (stored(tmp_path, {}).groups(True), caplog.text) == ([["a/albedo.png", "b/albedo.png"]], "")


@pytest.mark.parametrize(("side", "reduction"), [(64, 1), (32, 2), (22, 3)])
def test_a_proof_is_the_luma_under_a_tent(side, reduction):
    pixels = np.random.default_rng(0).integers(0, 256, (60, 66, 3), np.uint8)
    grey, offsets = pixels @ np.array(LUMA), np.arange(-(reduction // 2), reduction + reduction // 2)
    tent = (reduction - np.abs(offsets - (reduction - 1) / 2)) / reduction**2
    for _ in range(2):
        padded = np.pad(grey, [(reduction, reduction), (0, 0)], "symmetric")
        grey = np.array([tent @ padded[row + reduction + offsets] for row in range(0, len(grey), reduction)]).T
    found = proofs.proof(Photo(pixels), None, side)
    np.testing.assert_allclose(found.grey * found.step, grey, atol=0.51)


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("quality", [30, 50, 75])
def test_the_quantum_of_a_jpeg_is_read_from_its_pixels(mode, quality):
    image = recompressed(original := picture("gravel").convert(mode), quality)
    quanta = [proofs.quantum(proofs.proof(Photo(np.asarray(own)), None, 256).cosines) for own in (original, image)]
    assert quanta == [proofs.QUANTA.min(), image.quantization[0][9]]


def test_the_refinement_finds_a_shift_and_leaves_what_least_squares_leaves():
    random, side, inner = np.random.default_rng(0), 32, np.s_[2:-2, 2:-2]
    first = ndimage.gaussian_filter(random.normal(size=(side, side)), 2).astype(np.float32)
    noise = (0.2 * first.std() * random.normal(size=(side, side))).astype(np.float32)
    second = ndimage.shift(first, (-0.4, 0.3), order=1, mode="nearest") + noise
    loss, _, _ = register(first, second, alignment := np.eye(2, 3))
    np.testing.assert_allclose((alignment - np.eye(2, 3)) * side, [[0, 0, 0.4], [0, 0, -0.3]], atol=0.2)
    assert loss == pytest.approx((noise[inner] ** 2).sum() / (second[inner] ** 2).sum(), rel=0.1)
