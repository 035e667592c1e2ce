import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from earmark import cache_info
from earmark.features import parse_spec
from earmark.features.cache import cached
from earmark.model import Frontend, Source

ROWS = np.arange(2500, dtype=np.float32).reshape(-1, 5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def is_stored(key):
    return cached(key, 5, lambda: [-ROWS])[0, 1] > 0


def test_the_key_is_the_content_and_every_setting(tmp_path):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (4000, 2))
    for name, samples in [("a", noise), ("copy", noise), ("other", noise[::-1])]:
        soundfile.write(tmp_path / f"{name}.wav", samples, 8000)

    def entries(name="a", spec="logmel", rate=8000, channel=None, **settings):
        frontend, source = Frontend(parse_spec(spec), rate, **settings), Source(tmp_path / f"{name}.wav", None, channel)
        np.testing.assert_array_equal(frontend.cached_rows(source), np.concatenate(list(frontend.rows(source))))
        return cache_info()["entries"]

    assert [entries(), entries("copy"), entries(spec="logmel(bands=40)")] == [1, 1, 1]
    changes = [{"name": "other"}, {"spec": "logmel(fmin=1)"}, {"rate": 7000}, {"channel": 2}, {"normalise_peak": True}]
    assert [entries(**change) for change in changes] == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-20], lambda data: bytes(40) + data[40:]])
def test_a_damaged_entry_is_computed_again(folder, damage):
    cached("a", 5, lambda: [ROWS])
    assert is_stored("a")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert not is_stored("a")


def test_the_least_recently_used_go_first(monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE_GB", "0.00005")
    for key in range(12):
        cached("favourite", 5, lambda: [ROWS])
        cached(str(key), 5, lambda: [ROWS])
        assert cache_info()["bytes"] <= 50_000
        time.sleep(0.01)  # file times are coarse
    assert [is_stored("favourite"), is_stored("11"), is_stored("0")] == [True, True, False]


def test_concurrent_writers_and_a_kill_leave_whole_entries(folder, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE_GB", "0.00005")
    script = """
import itertools, numpy as np
from earmark.features.cache import cached
for key in itertools.cycle("abcdefgh"):
    cached(key, 5, lambda: [np.arange(2500, dtype=np.float32)])
    print(end=".", flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        assert writer.stdout.read(20) == b"." * 20
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda key: cached(key, 5, lambda: [ROWS]), "abcdefgh" * 25))
        writer.kill()
    results += [cached(key, 5, lambda: [ROWS]) for key in "abcdefgh"]
    assert all(np.array_equal(rows, ROWS) for rows in results)


def test_a_cache_that_cannot_be_written_costs_nothing_but_time(folder):
    folder.write_text("in the way")
    np.testing.assert_array_equal(cached("a", 5, lambda: [ROWS]), ROWS)


def test_clearing_spares_other_files(folder, run):
    cached("a", 5, lambda: [ROWS])
    (folder / "mine.features").write_text("keep")
    assert "1 entries" in run("cache").out
    assert "0 entries" in run("cache", "--clear").out
    assert [path.name for path in folder.iterdir()] == ["mine.features"]
