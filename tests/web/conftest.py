import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from sidelight.retrieval.index import Index
from sidelight.web.server import Server
from tests import studio


@contextmanager
def serving(folder, model, method):
    server = Server(Index.open(folder, method), model)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
            yield client
    finally:
        server.stop()
        thread.join()


@pytest.fixture
def library(tmp_path):
    return studio.write_library(tmp_path / "library")


@pytest.fixture
def serve(library):
    """Starts a real server for `library` on a free loopback port, and gives a client of it."""
    with ExitStack() as stack:

        def start(model=None, method="signature", wait=True):
            client = stack.enter_context(serving(library, model, method))
            while wait and client.get("/api/status").json()["indexing"]:
                time.sleep(0.01)
            return client

        yield start
