import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from earmark.cli import main

# A shell has its background jobs ignore Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SLOWEST = ("tests/test_docs.py", "tests/training/", "tests/platforms/")


def pytest_collection_modifyitems(items):
    """Begin with the slowest files, so that no worker is left with one of them when the others have finished."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARMARK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data/` and `reference/`."""
    folder = os.environ.get("EARMARK_TEST_DATA")
    if not folder:
        pytest.skip("needs real recordings: set EARMARK_TEST_DATA to the folder that holds data/ and reference/")
    return Path(folder).resolve()


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run the command in this process: run("info", path, "--json")."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
