import pytest

from sidelight.errors import CollectionError
from sidelight.io.collections.good_parts import read_good_parts


def read(root, *folders):
    for folder in folders:
        (root / folder).mkdir(parents=True)
        (root / folder / "1.png").write_bytes(b"photo")
    found = read_good_parts(root)
    return {
        path.parent.relative_to(root).as_posix(): label for path, label in zip(found.paths, found.labels, strict=True)
    }


@pytest.mark.parametrize(
    ("good", "others"),
    [
        ("OK", ["NG"]),
        ("normal_dir", ["abnormal_dir", "mask_dir"]),
        ("0_good", ["1_not ok", "Defective/cracks"]),
        ("良品", ["不良品"]),
        ("train/Good", ["test/Good", "test/crack"]),
        ("Train/ok", ["test/ko"]),
    ],
)
def test_only_the_good_parts_are_read_and_named_after_their_product(tmp_path, good, others):
    assert read(tmp_path / "oak", good, *others) == {good: "oak"}


def test_each_product_may_have_its_own_good_and_bad_and_those_left_out_are_named(tmp_path, caplog):
    assert read(tmp_path, "oak/OK", "oak/NG", "ash/OK", "ash/NG") == {"oak/OK": "oak", "ash/OK": "ash"}
    assert "left out 2 images in ash/NG and oak/NG" in caplog.text


def test_a_subfolder_named_good_vouches_for_a_product_of_any_name(tmp_path):
    assert read(tmp_path, "masks/good", "normal/good") == {"masks/good": "masks", "normal/good": "normal"}


def test_names_that_only_contain_a_grade_are_products(tmp_path):
    names = ["cork", "goods", "masks", "normal oak", "IO-100", "KO-12"]
    assert read(tmp_path, *names) == dict(zip(names, names, strict=True))


@pytest.mark.parametrize(
    ("root", "folders", "advice"),
    [
        ("oak", ["OK", "dents"], "give it only OK"),
        ("oak", ["a", "rejects"], "without rejects"),
        ("NG", ["."], "NG"),
    ],
)
def test_a_folder_that_may_hold_defects_is_refused_with_what_to_give(tmp_path, root, folders, advice):
    with pytest.raises(CollectionError, match=advice):
        read(tmp_path / root, *folders)
