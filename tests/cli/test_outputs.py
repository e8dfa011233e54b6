import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sidelight.cli.outputs import save_picture
from sidelight.io.drawings import MARK


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "train photos -o photos/rock/3.png",
        "train photos -o photos/rock/lights.csv",
        "segment model.npz rock.png -o rock.png",
        "segment model.npz rock.png -o link.png",
        "segment model.npz rock.png -o model.npz",
        "segment model.npz rock.png -o labels.png --overlay ./library/../rock.png",
        "segment model.npz rock.png -o labels.png --overlay labels.png",
        "segment model.npz rock.png -o labels.jpg",
        "search library rock.png --sheet rock.png",
        "search library rock.png --sheet library/weave.png",
        "search library rock.png --mask weave.png --sheet weave.png",
        "search library rock.png --sheet rock.png/sheet.png",
        "search library --sheet rock.png weave.png",
        "segment model.npz rock.png -o weave.png",
        "train photos -o rock.png",
        "features photos -o photos/rock/lights.csv",
        "features rock.png -o features.txt",
        "evaluate photos --report photos/rock/3.png",
        "train photos -o library",
        "render rock -o photos --size 64",
        "demo library",
    ],
)
def test_a_bad_output_is_refused_before_any_work_and_nothing_changes(sidelight, collection, command):
    shutil.copytree(collection, "photos")
    Path("photos/weave/0.png").write_text("would be reported, if the work began")
    Path("link.png").symlink_to("rock.png")
    before = contents()
    outcome = sidelight(command)
    assert outcome.status in (1, 2)
    assert outcome.err.startswith("error: ")
    assert outcome.err.count("\n") == 1
    assert contents() == before


def test_an_earlier_output_is_replaced(sidelight):
    Path("sheet.png").write_text("earlier")
    assert sidelight("search library rock.png --sheet sheet.png").status == 0
    assert Path("sheet.png").read_bytes().startswith(b"\x89PNG")


def test_a_command_may_replace_the_pictures_that_it_drew(sidelight):
    command = "segment model.npz rock.png -o labels.png --overlay overlay.jpg --confidence confidence.png"
    assert [sidelight(command).status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3)])
def test_a_png_keeps_its_pixels_and_carries_the_mark(tmp_path, shape):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    save_picture(Image.fromarray(pixels), tmp_path / "drawn.png")
    with Image.open(tmp_path / "drawn.png") as saved:
        assert saved.info["Comment"] == MARK
        assert np.array_equal(saved, pixels)
