import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sidelight as sl
from sidelight.errors import StorageError
from tests import studio

torch = pytest.importorskip("torch")
network = pytest.importorskip("sidelight.features.signature.network")


@pytest.fixture(scope="module")
def reference():
    """DINOv2-small as `transformers` has it."""
    return pytest.importorskip("transformers").Dinov2Model.from_pretrained(network.HUB_NAME)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.06)])
def test_the_tokens_are_those_of_transformers(reference, dtype, tolerance):
    if dtype == torch.bfloat16 and network._load(network.HUB_NAME).dtype != dtype:
        pytest.skip("this processor has no bfloat16")
    photos = torch.tensor(np.array([studio.photo(kind)[:56, :84] for kind in ("rock", "knit")])).permute(0, 3, 1, 2)
    photos, layers = photos / 64 - 2, [0, 9, 12]
    with torch.inference_mode():
        states = reference(photos, output_hidden_states=True).hidden_states
        expected = torch.nn.functional.layer_norm(torch.stack([states[n][:, 1:] for n in layers], 1), [network.WIDTH])
        tokens = network.Transformer(network.load_file(network._from_hub()), "cpu", dtype)(photos, layers)
    assert (tokens - expected).norm() < tolerance * expected.norm()


def test_a_folder_that_transformers_saved_serves_as_well_as_the_hub(reference, tmp_path, monkeypatch):
    expected = sl.describe(studio.photo("rock"), "deep")
    reference.save_pretrained(tmp_path)
    monkeypatch.setenv(network.FOLDER_VARIABLE, str(tmp_path))
    np.testing.assert_array_equal(sl.describe(studio.photo("rock"), "deep"), expected)


def test_an_empty_folder_another_network_or_a_cut_file_is_refused(tmp_path, monkeypatch):
    from safetensors.torch import save_file

    monkeypatch.setenv(network.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(StorageError, match="cannot load the network"):
        sl.describe(studio.photo("rock"), "deep")
    save_file({"embeddings.cls_token": torch.zeros(1, 1, 384)}, file := tmp_path / network.WEIGHTS_FILE)
    with pytest.raises(StorageError, match="is not facebook/dinov2-small"):
        sl.describe(studio.photo("rock"), "deep")
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(StorageError, match="cannot load the network"):
        sl.describe(studio.photo("rock"), "deep")


def test_a_batch_leaves_the_callers_torch_threads_alone():
    threads = torch.get_num_threads()
    sl.Index("deep").add([studio.photo("rock"), studio.photo("knit")], ["rock", "knit"])
    with ThreadPoolExecutor(1) as later:
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == threads


def test_threads_that_wait_for_a_gpu_share_a_batch_and_each_gets_its_own_tokens(monkeypatch):
    inside, crowds, sizes = [], [], []

    def on_a_gpu(photos, layers):
        inside.append(photos)
        while not sizes and len(network._waiting) < 6:
            time.sleep(0.001)
        crowds.append(len(inside))
        sizes.append(len(inside.pop()))
        return photos

    on_a_gpu.device = "cuda"
    monkeypatch.setattr(network, "_load", lambda source: on_a_gpu)
    photos = [np.full((3, 14, 14 * (1 + number % 2)), number, np.float32) for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda photo: network.layer_tokens(photo, [1]), photos))
    assert all(map(np.array_equal, answers, photos))
    assert set(crowds) == {1} and sum(sizes) == 6 and len(sizes) <= 3
