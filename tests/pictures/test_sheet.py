import numpy as np
import pytest
from PIL import Image

from sidelight.errors import OptionError
from sidelight.pictures.lettering import font, legible
from sidelight.pictures.sheet import Tile, contact_sheet


def plain(red):
    return np.full((300, 400, 3), (red, 200, 7), np.uint8)


def test_a_sheet_shows_every_photo_in_its_true_colours_with_the_query_first(tmp_path):
    Image.fromarray(plain(0)).save(tmp_path / "query.png")
    matches = [Tile(plain(red), f"match {red}", "0.5", dimmed=red > 5) for red in range(1, 11)]
    pixels = np.asarray(contact_sheet([[Tile(tmp_path / "query.png", "query"), *matches], [Tile(plain(11), "alone")]]))
    corners = [tuple(np.argwhere((pixels == (red, 200, 7)).all(axis=-1))[0]) for red in range(12)]
    assert corners == sorted(corners)


def test_a_match_that_has_gone_does_not_stop_the_sheet(tmp_path):
    pixels = np.asarray(contact_sheet([[Tile(plain(9), "query"), Tile(tmp_path / "gone.png", "gone")]]))
    assert (pixels == (9, 200, 7)).all(axis=-1).any()


@pytest.mark.parametrize("rows", [0, 251])
def test_an_empty_or_endless_sheet_is_refused(rows):
    with pytest.raises(OptionError, match="1 to 250"):
        contact_sheet(rows * [[Tile(plain(0), "query")]])


def test_a_long_name_keeps_both_ends_and_fits():
    line = legible("start/" + 300 * "x" + "/end.png", font(13), 150)
    assert line.startswith("start/")
    assert line.endswith("end.png")
    assert font(13).getlength(line) <= 150


def test_letters_that_the_font_lacks_are_spelt_out_and_the_rest_stay():
    assert legible("cafe\u0301 Ж 石\n", font(13), 500) == "café Ж \\u77f3\\n"
