import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from sidelight.batch import measure
from sidelight.errors import ClusterError, MissingExtraError
from sidelight.retrieval.index import Index
from sidelight.retrieval.methods import METHODS
from sidelight.runtime import cluster
from tests.retrieval import toy

distributed = pytest.importorskip("distributed")


@pytest.fixture(autouse=True)
def _toy_method(monkeypatch):
    monkeypatch.setitem(METHODS, "toy", toy.__name__)


@pytest.fixture
def scheduler():
    """A scheduler on loopback, without workers."""
    options = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0", **options) as local:
        yield local


@pytest.fixture
def start_workers(scheduler, tmp_path):
    with ExitStack() as stack:

        def start(count):
            command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
            command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
            command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path / 'dask'}"]
            workers = [stack.enter_context(subprocess.Popen(command, cwd=toy.ROOT)) for _ in range(count)]
            for worker in workers:
                stack.callback(worker.kill)
            scheduler.wait_for_workers(count, timeout=120)
            return workers

        yield start


def test_two_workers_build_the_local_index_though_one_is_killed(scheduler, start_workers, tmp_path, monkeypatch):
    folder, skipped = toy.fill(tmp_path / "photos", 400), []
    (folder / "broken.png").write_text("?")
    first, _ = start_workers(2)
    index = Index.open(folder, "toy")
    toy.described.clear()
    changes = index.update(
        scheduler=scheduler.scheduler_address,
        progress=lambda done, total: done == 20 and first.kill(),
        on_skip=lambda position, error: skipped.append(str(error)),
    )
    assert (first.wait() < 0, changes.described, toy.described) == (True, 400, [])
    assert [message.partition(": ")[0] for message in skipped] == [str(folder / "broken.png")]
    assert toy.answers(index) == toy.answers(toy.updated(folder, path=tmp_path / "local"))

    monkeypatch.chdir(folder)
    describe, images = toy.method().describe, ["000.bmp", toy.pixels(1)]
    remote = measure(describe, images, scheduler=scheduler.scheduler_address)
    assert [vector.tolist() for _, vector in remote] == [vector.tolist() for _, vector in measure(describe, images)]


def test_losing_the_scheduler_is_an_error_that_keeps_what_was_finished(scheduler, start_workers, tmp_path):
    index = Index.open(toy.fill(tmp_path / "photos", 300), "toy")
    start_workers(1)
    with pytest.raises(ClusterError, match="connection to the scheduler was lost"):
        index.update(scheduler=scheduler.scheduler_address, progress=lambda done, _: done == 20 and scheduler.close())
    assert 0 < index.update().described <= 280


def test_an_unreachable_scheduler_is_named_and_nothing_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    index = toy.updated(toy.fill(tmp_path, 3))
    before = toy.answers(index)
    toy.fill(tmp_path, 5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and never listening.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"^{address}: cannot reach a Dask scheduler"):
            index.update(scheduler=address)
    assert toy.answers(index) == before


def test_a_cluster_without_workers_is_an_error_and_not_a_hang(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with pytest.raises(ClusterError, match="no workers"):
        list(measure(abs, [toy.pixels(0)], scheduler=scheduler.scheduler_address))


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"\[cluster\]"):
        list(measure(abs, [toy.pixels(0)], scheduler="never used"))
