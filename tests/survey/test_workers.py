import itertools
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from survey.tones import RATE, contents, make_detector, record, sound

from earmark import detect, open_index, write_features
from earmark.audio import AudioFile, write_audio
from earmark.datasets import load_dataset
from earmark.errors import AudioError, Cancelled, InputError
from earmark.jobs import Workers, recordings, workers
from earmark.jobs.journal import Journal
from earmark.jobs.recordings import batched
from earmark.model import Source
from earmark.searching import building
from earmark.training.rows import Reading, dataset_rows

# Even without a dashboard, each node serves HTTP, by default on every interface.
LOCAL = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
# Python imports this in every worker. Opening poison.wav is always fatal, and unlucky.wav once.
SITECUSTOMIZE = """
import os, signal, sys
def crash(event, arguments):
    name = str(arguments[0]) if event == "open" else ""
    if name.endswith("poison.wav"):
        os.kill(os.getpid(), signal.SIGTERM)
    if name.endswith("unlucky.wav") and not os.path.exists(name + ".met"):
        os.mkdir(name + ".met")
        os._exit(1)
sys.addaudithook(crash)
"""


def survey(model, site, out, **options):
    detect(model, site, out / "e.tsv", scores=out / "scores", **options)
    return contents(out)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    nannies = {name: {"cls": distributed.Nanny, "options": LOCAL | {"nthreads": 1}} for name in "ab"}
    with distributed.SpecCluster(nannies, {"cls": distributed.Scheduler, "options": LOCAL}, silence_logs=50) as cluster:
        yield cluster


@pytest.fixture
def dataset(site):
    (site / "events.tsv").write_text(
        "filename\tonset\toffset\tevent_label\n" + "".join(f"{path.name}\t0\t1\tlow\n" for path in site.glob("*.wav"))
    )
    return load_dataset(site)


def test_any_number_of_workers_gives_the_same_bytes_and_each_notice_once(tmp_path, model, site, processes, caplog):
    write_audio(site / "phase.wav", sound(20, [(5, 9, "low")])[:, None] * [1, -1], RATE)
    (site / "cut.wav").write_bytes((site / "20240501_235950.wav").read_bytes()[:-1000])
    one = survey(model, site, tmp_path / "one", jobs=1)
    assert [caplog.text.count(name) for name in ("phase.wav", "cut.wav")] == [1, 1]
    assert survey(model, site, tmp_path / "two", jobs=2) == one
    assert b"phase.wav" in one["e.tsv"]


def test_a_file_that_kills_its_worker_fails_alone(tmp_path, model, processes, monkeypatch):
    monkeypatch.setattr(recordings, "FEW_FILES", 8)
    for name in ["poison", "unlucky", *(f"{letter}{index}" for letter in "aq" for index in range(10))]:
        record(tmp_path / "in" / f"{name}.wav", 1, [(0.2, 0.8, "low")])
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    monkeypatch.syspath_prepend(tmp_path)
    outcome = detect(model, tmp_path / "in", jobs=1)
    assert [*outcome.failures] == ["poison.wav"]
    assert "poison.wav: its worker crashed" in outcome.failures["poison.wav"]
    assert len(outcome.results) == outcome.n_recordings == 21
    assert (tmp_path / "in" / "unlucky.wav.met").exists()


def test_a_rerun_meets_a_file_that_killed_a_worker_in_a_worker_again(tmp_path, model, processes, monkeypatch):
    monkeypatch.setattr(recordings, "FEW_FILES", 8)
    for name in ["poison", *"abcdefgh"]:
        record(tmp_path / "in" / f"{name}.wav", 1)
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    monkeypatch.syspath_prepend(tmp_path)
    for _ in range(2):
        assert [*detect(model, tmp_path / "in", tmp_path / "e.tsv", jobs=1).failures] == ["poison.wav"]


def test_a_few_short_clips_start_no_worker(model, site, processes, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert len(detect(model, [site / "short.wav", site / "quiet.wav"]).results) == 1


def test_a_hundred_files_are_few_unless_they_are_large(tmp_path):
    files = [AudioFile(str(index), tmp_path / str(index)) for index in range(101)]
    assert [recordings.are_few(files[:count]) for count in (100, 101)] == [True, False]
    with files[0].path.open("wb") as file:
        file.truncate(200 << 20)
    assert [recordings.are_few(files[:count]) for count in (1, 2)] == [True, False]


def test_a_parent_that_only_shares_out_work_does_not_load_the_compiler():
    code = "import sys, earmark; earmark.detect, earmark.info, earmark.load(sys.argv[1]); print(*sys.modules)"
    stored = Path(__file__).parents[1] / "compatibility" / "v2" / "conv.earmark"
    assert {"numba", "scipy"}.isdisjoint(
        subprocess.check_output([sys.executable, "-c", code, stored], text=True).split()
    )


def test_an_unguarded_script_runs_once_and_needs_no_extra(tmp_path, model, site):
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'onnx', 'av', 'distributed', 'sounddevice']))\n"
        "from earmark import detect\n"
        "print('begun')\n"
        "print(detect(*sys.argv[1:], jobs=1).n_recordings)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py", model, site], capture_output=True, timeout=100)
    assert (done.stdout.split(), done.stderr) == ([b"begun", b"4"], b"")


def test_results_come_in_order_with_few_ahead():
    asked = []
    with Workers(2, threads=True) as pool:
        for item, result in pool.map(lambda item: -item, (asked.append(item) or [item] for item in range(100))):
            assert result == -item
            assert len(asked) == min(100, item + 6)


def test_short_items_are_batched_and_long_ones_are_not():
    assert {len(batch) for batch in batched(range(6400), lambda item: 0.01, 2)} == {64}
    assert {len(batch) for batch in batched(range(6400), lambda item: 1000, 2)} == {1}
    assert len([*batched(range(8), lambda item: 0.01, 2)]) == 8


def test_training_rows_come_in_order_and_a_bad_file_is_refused(dataset):
    frontend = make_detector().frontend
    for rows, recording in zip(dataset_rows(dataset, frontend, Reading(jobs=2)), dataset.recordings, strict=True):
        assert np.array_equal(rows, np.concatenate([*frontend.rows(Source(recording.path))]))
    dataset.recordings[1].path.write_bytes(b"")
    with pytest.raises(AudioError, match="is empty"):
        list(dataset_rows(dataset, frontend, Reading()))


def test_a_cluster_gives_the_same_features(tmp_path, cluster, site, dataset, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers' own folder is another
    write_features("site", "here")
    write_features("site", "there", scheduler=cluster.scheduler_address)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
    frontend = make_detector().frontend
    remote = dataset_rows(dataset, frontend, Reading(scheduler=cluster.scheduler_address))
    for rows, recording in zip(remote, dataset.recordings, strict=True):
        assert np.array_equal(rows, np.concatenate([*frontend.rows(Source(recording.path))]))


def test_a_cluster_makes_the_same_search_index(tmp_path, cluster, site, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record(site / "long.wav", 310, [(10, 100, "high")])  # two stretches
    here = open_index("site", "here", jobs=1).table
    monkeypatch.setattr(building, "describe", None)  # so only the cluster can do the work
    there = open_index("site", "there", scheduler=cluster.scheduler_address).table
    cells = np.arange(len(here))
    assert [each.key for each in there.recordings] == [each.key for each in here.recordings]
    assert np.array_equal(there.cells(cells).values, here.cells(cells).values, equal_nan=True)


def test_a_cluster_gives_the_same_events_despite_losing_a_worker(tmp_path, cluster, model, site, monkeypatch):
    record(site / "long.wav", 150, [(10, 100, "high")])
    local = survey(model, site, tmp_path / "local")
    doomed, put = [next(iter(cluster.workers.values())).pid], Journal.put

    def put_and_kill(*arguments):
        put(*arguments)
        if doomed:
            os.kill(doomed.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    monkeypatch.setattr(Journal, "put", put_and_kill)
    assert survey(model, site, tmp_path / "remote", scheduler=cluster.scheduler_address) == local
    assert not doomed


def test_a_cluster_without_workers_says_so_and_the_wait_can_be_cancelled(model, site, caplog):
    distributed = pytest.importorskip("distributed")
    scheduler = {"cls": distributed.Scheduler, "options": LOCAL}
    waits = itertools.count()

    def give_up(progress):
        if next(waits) == 4:
            raise Cancelled

    with distributed.SpecCluster({}, scheduler, silence_logs=50) as empty, pytest.raises(Cancelled):
        detect(model, site, scheduler=empty.scheduler_address, progress=give_up)
    assert caplog.text.count("the cluster has no workers") == 1


def test_an_absent_scheduler_is_refused(model, site, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            detect(model, site, scheduler=f"127.0.0.1:{unheard.getsockname()[1]}")
