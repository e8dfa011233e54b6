import json
from typing import NamedTuple

import pytest

from sidelight.cli.app import run
from sidelight.models.storage import save_model
from tests import studio


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def sidelight(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in a folder that holds model.npz, library/, rock.png and weave.png."""
    monkeypatch.chdir(tmp_path)
    save_model(studio.model(), "model.npz")
    studio.write_library(tmp_path / "library")
    for kind in ("rock", "weave"):
        studio.save(studio.photo(kind), tmp_path / f"{kind}.png")

    def command(words, *more):
        status = run([*words.split(), *map(str, more)])
        out, err = capsys.readouterr()
        return Outcome(status, out, "".join(line for line in err.splitlines(True) if not line.startswith("Compiling")))

    return command


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    return studio.write_collection(tmp_path_factory.mktemp("collection"))
