from functools import cache
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface
from sidelight.retrieval import copies, groups
from sidelight.retrieval.index import Index

KINDS = ["bark", "concrete", "gravel", "leather", "rock", "sponge"]


@cache
def picture(kind, tilt=20, piece=0):
    return Image.fromarray(render(procedural_surface(kind, size=256, seed=3, piece=piece), tilt, 45)[:224])


def recompressed(image):
    image.save(stream := BytesIO(), "JPEG", quality=50)
    return Image.open(stream)


COPIES = {
    "the same": lambda image: image,
    "resized": lambda image: image.resize((150, 131)),
    "mirrored and turned": lambda image: image.transpose(Image.Transpose.TRANSVERSE),
    "trimmed": lambda image: image.crop((30, 5, 245, 200)),
    "recompressed": recompressed,
    "turned and cut": lambda image: image.rotate(117, Image.Resampling.BICUBIC).crop((48, 32, 208, 192)),
    "trimmed and squashed": lambda image: image.crop((20, 10, 250, 210)).resize((180, 180)),
    "trimmed and enlarged back": lambda image: image.crop((16, 7, 240, 203)).resize(image.size),
    "16-bit": lambda image: np.asarray(image).astype(np.uint16) * 257,
    "everything": lambda image: recompressed(image.crop((9, 20, 256, 215)).rotate(90, expand=True).resize((160, 200))),
}


def grouped(images, duplicates):
    index = Index()
    index.add(list(images.values()), list(images))
    return sorted(map(sorted, index.groups(duplicates)))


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


def test_pieces_of_one_surface_are_grouped_whatever_the_light_and_a_lone_photo_is_left_out():
    images = {
        f"{kind} {n}": picture(kind, 20 + 100 * n, n).rotate(90 * n, expand=True) for kind in KINDS for n in range(2)
    }
    images |= {"bark 2": picture("bark", piece=1).convert("L"), "alone": picture("knit")}
    assert grouped(images, False) == [sorted(name for name in images if name.startswith(kind)) for kind in KINDS]


@pytest.mark.parametrize("duplicates", [False, True])
def test_blocks_give_the_groups_that_comparing_all_pairs_does_without_comparing_them(monkeypatch, duplicates):
    images = {f"{kind} {n}": picture(kind).resize((256 - 8 * n, 224 - 7 * n)) for kind in KINDS for n in range(8)}
    expected, sizes, merge = grouped(images, duplicates), [], groups._merge
    for name, value in {"ONE_BLOCK": 20, "BLOCK": 6, "LARGEST_BLOCK": 10}.items():
        monkeypatch.setattr(groups, name, value)
    monkeypatch.setattr(groups, "_merge", lambda *arguments: (sizes.append(len(arguments[2])), merge(*arguments)))
    assert grouped(images, duplicates) == expected
    assert (len(expected), max(sizes) <= 20) == (len(KINDS), True)


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_photos_give_no_groups(count):
    assert grouped({kind: picture(kind) for kind in KINDS[:count]}, count == 1) == []


def test_the_refinement_finds_a_shift_and_leaves_what_least_squares_leaves():
    random, side, inner = np.random.default_rng(0), copies.SIDE, np.s_[2:-2, 2:-2]
    first = ndimage.gaussian_filter(random.normal(size=(3, side, side)), (0, 2, 2)).astype(np.float32)
    noise = (0.2 * first[0].std() * random.normal(size=(side, side))).astype(np.float32)
    second = ndimage.shift(first[0], (-0.4, 0.3), order=1, mode="nearest") + noise
    alignment = np.eye(2, 3)
    loss = copies._refine(first, second, alignment, np.empty(copies.TERMS * (side**2 + copies.TERMS + 1)))
    np.testing.assert_allclose((alignment - np.eye(2, 3)) * side, [[0, 0, 0.4], [0, 0, -0.3]], atol=0.2)
    assert loss == pytest.approx((noise[inner] ** 2).sum() / (second[inner] ** 2).sum(), rel=0.1)
