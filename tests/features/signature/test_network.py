import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests import studio


def test_one_thread_at_a_time_runs_the_network_on_a_gpu(monkeypatch):
    torch, dino = pytest.importorskip("torch"), pytest.importorskip("sidelight.features.signature.dino")
    inside, crowds = [], []

    def network(batch, **options):
        inside.append(batch)
        time.sleep(0.05)
        crowds.append(len(inside))
        inside.pop()
        return SimpleNamespace(hidden_states=[torch.ones(1, 5, dino.WIDTH)])

    network.device, network.dtype = torch.device("meta"), torch.float32  # Any device but the processor.
    monkeypatch.setattr(dino, "_network", lambda source: network)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: dino.mean_tokens(studio.photo("rock"), [0]), range(3)))
    assert crowds == [1, 1, 1]
