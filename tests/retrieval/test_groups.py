from functools import cache

import pytest
from PIL import Image

from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface
from sidelight.retrieval import groups
from sidelight.retrieval.index import Index

KINDS = ["bark", "concrete", "gravel", "leather", "rock", "sponge"]


@cache
def picture(kind, tilt=20, piece=0):
    return Image.fromarray(render(procedural_surface(kind, size=256, seed=3, piece=piece), tilt, 45)[:224])


def grouped(images, duplicates):
    index = Index()
    index.add(list(images.values()), list(images))
    return sorted(map(sorted, index.groups(duplicates)))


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
