from sidelight.features.papers.tiles import tiles
from sidelight.photo import Photo
from tests.features.papers.slow_papers import texture


def test_tiles_are_bounded_and_fast_to_transform_at_any_size():
    shapes = [spectrum.shape for spectrum in tiles(Photo(texture((1031, 509))), "a test")]
    assert shapes == [(336, 480)] * 3
