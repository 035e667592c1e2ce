import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from audio.recorders import write_triggered
from hypothesis import given, strategies
from onnx import parser
from planted import RATE, matched, of, sweep, write_card, write_recording
from scipy.ndimage import correlate1d

from earmark import Cancelled, Event
from earmark.audio import Source
from earmark.errors import InputError
from earmark.searching import building, cache_info, open_index, table
from earmark.searching.blocks import Blocks, blocks_of, cell_count, describe, encode
from earmark.searching.cells import FILTERS, LEVEL, band_filter, patterns, region_weights, spectra_at
from earmark.searching.space import Space, unit
from earmark.searching.spectra import slices_of

STORED = Path(__file__).parents[1] / "compatibility"
ENCODER = """<ir_version: 10, opset_import: ["": 18]>
folded (float[n] waveform) => (float[frames, 4] embeddings) <int64[2] shape = {-1, 4}> {
    rows = Reshape(waveform, shape)
    embeddings = Abs(rows)
}"""


@pytest.fixture
def work(monkeypatch):
    """The names of the files that have been read for a digest, and of those that have been indexed."""
    digested, indexed, digest, index = [], [], building.file_digest, building._index
    monkeypatch.setattr(building, "file_digest", lambda path: digested.append(path.name) or digest(path))
    monkeypatch.setattr(building, "_index", lambda spec, each: indexed.append(each.recording.name) or index(spec, each))
    return digested, indexed


def all_cells(index):
    return index.table.cells(np.arange(len(index.table)))


def test_the_index_grows_with_the_card_and_survives_a_move(card, events, work):
    before = open_index(card, "index").search(events[:1])
    assert [len(each) for each in work] == [4, 4]
    moved = card.rename("moved")
    assert open_index(moved, "index").search(events[:1]) == before
    assert [len(each) for each in work] == [4, 4]
    shutil.copytree(moved, "copied", copy_function=shutil.copyfile)
    write_card(Path("copied"), 1, seed=1)
    assert len(open_index("copied", Path("index").rename("elsewhere")).recordings) == 5
    assert work[1][4:] == ["1-0.wav"]


@pytest.mark.skipif(os.name == "nt", reason="on Windows, ctime is when a file was made")
def test_an_edit_that_keeps_the_size_and_time_is_seen(card, events, work, caplog):
    old, path = open_index(card, "index"), card / "0-3.wav"
    status, hoots = path.stat(), [each for each in of(events, "hoot") if each.filename == path.name]
    with path.open("r+b") as file:
        for hoot in hoots:
            file.seek(44 + 2 * round(hoot.onset * RATE))
            file.write(np.random.default_rng(0).normal(0, 98, round(0.4 * RATE)).astype("<i2").tobytes())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    left = [each for each in of(events, "hoot") if each not in hoots]
    assert matched(old.search(left[:1], 6), left)
    assert "0-3.wav: left out, as it has changed" in caplog.text
    found = open_index(card, "index").search(left[:1], 7)
    assert matched(found[:6], left)
    assert found[6].confidence < 0.3
    assert work[1][4:] == ["0-3.wav"]


def test_cancelled_indexing_continues(card, work):
    def stop(progress):
        if progress.stage == "Indexing" and progress.done > progress.total / 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        open_index(card, "index", jobs=1, progress=stop)
    assert len(work[1]) == 2
    open_index(card, "index")
    assert len(work[1]) == len(set(work[1])) == 4


def test_workers_make_the_same_cells_and_a_bad_file_is_left_out(card, index):
    for number in range(6):
        (card / f"bad-{number}.wav").write_bytes(b"RIFF")
    made = open_index(card, "index", jobs=1)
    assert [*made.failures] == [f"bad-{number}.wav" for number in range(6)]
    assert np.array_equal(all_cells(made).values, all_cells(index).values)


def test_an_index_beyond_the_memory_limit_gives_the_same_hits_until_it_is_cleared(
    card, index, events, monkeypatch, run
):
    expected = index.search(events[:1], 8)
    monkeypatch.setenv("EARMARK_CACHE", "cache")
    monkeypatch.setattr(table, "MEMORY_BYTES", 0)
    monkeypatch.setattr(table, "_CHUNK_BYTES", 1)
    streamed = open_index(card)
    assert streamed.search(events[:1], 8) == expected
    assert cache_info()["index_bytes"] > 0
    assert "search index 0.000 GB" in run("cache", "--clear").out
    assert cache_info()["index_bytes"] == 0
    with pytest.raises(InputError, match="cleared while in use"):
        streamed.search(events[:1])


def test_a_damaged_index_is_named(card):
    open_index(card, "index")
    next(Path("index").iterdir()).write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="the index is damaged; delete it"):
        open_index(card, "index")


def test_a_stored_index_of_format_1_is_used_and_has_the_cells_that_are_made_now(tmp_path, work):
    audio = STORED / "v1" / "sounds.flac"
    stored = all_cells(open_index(audio, shutil.copytree(STORED / "index-1", tmp_path / "stored")))
    assert work[1] == []
    # Another processor may round a value to the next code.
    assert np.abs(stored.values - all_cells(open_index(audio, tmp_path / "new")).values).mean() < 0.005


@pytest.mark.parametrize("rate", [100, 8000, 48_000, 384_000, 500_000])
def test_an_hour_takes_under_two_megabytes(rate):
    values = patterns(np.zeros((120 * 32, spectra_at(rate).bands), np.float32))
    assert 60 * len(encode(values, np.ones(120, bool), np.zeros((120, 0)))) < 1.95e6


def test_blocks_hold_the_patterns_of_the_whole_recording_whatever_the_gain():
    samples = np.random.default_rng(0).normal(0, 0.01, 125 * 8000 + 200).astype(np.float32)
    samples[60_000:340_000] += 0.03 * sweep(35, 300, 3000, 8000)
    blocks, spectra = blocks_of(cell_count(len(samples), 8000)), spectra_at(8000)
    exact = patterns(spectra.compute(samples, spectra.grid(8000))[: 250 * 32])

    def decoded(gain, each):
        stored = [data for some in each for data in describe(Source(gain * samples, 8000), some, None)]
        return Blocks(stored, 8000, 0).cells(np.arange(250), exact.shape[2]).values

    values = decoded(1, [blocks])
    assert len(blocks) == 3
    assert np.array_equal(values, decoded(1, [[block] for block in blocks]))
    assert np.abs(values - decoded(16, [blocks])).mean() < 0.002
    assert np.abs(np.delete(values - exact, LEVEL, axis=1)).mean() < 0.06


def test_the_filters_equal_plain_matrix_products():
    levels = np.random.default_rng(0).normal(size=(4 * 32, 67)).astype(np.float32)
    found = patterns(levels)
    for number, each in enumerate(FILTERS, 2):
        rows = levels
        for _ in range(each.halvings):
            rows = correlate1d(rows, np.array([1, 3, 3, 1]) / 8, axis=0, mode="nearest", origin=-1)[::2]
        response = sum(
            correlate1d(rows @ band_filter(67, each.scale, order, each.stride), taps, axis=0, mode="nearest")
            for order, taps in each.terms
        )
        powers = np.where(response * each.sign >= 0, response, 0).reshape(4, len(rows) // 4, -1) ** 4
        expected = np.log(powers.mean(axis=1) ** 0.5 @ region_weights(67, each.stride) + 0.003) / 2
        assert found[:, number] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("joined", [False, True])
def test_the_scan_equals_plain_arithmetic_on_the_vectors(card, events, joined):
    Path("net.onnx").write_bytes(parser.parse_model(ENCODER).SerializeToString())
    write_card(card, 1, 8000, seed=1)
    index = open_index(card, features="encoder(net.onnx)" if joined else None)
    space = Space(cells := all_cells(index))
    vectors = space.vectors(cells)
    weights, direction = np.random.default_rng(0).uniform(-1, 1, (2, vectors.shape[1])).astype(np.float32)
    scanned = np.concatenate([space.scan(chunk, weights, direction) for chunk in index.table.chunks()])
    assert scanned == pytest.approx(unit(vectors * weights) @ direction, abs=1e-4)
    if joined:
        samples = soundfile.read(card / "1-0.wav")[0]
        loud = np.abs(samples).reshape(40, -1).mean(axis=1)
        assert np.corrcoef(np.convolve(loud, [0.25, 0.5, 0.25], "same"), cells.extra[:40].mean(axis=1))[0, 1] > 0.8
        assert {hit.label for hit in index.search(events[:1], 3)} == {events[0].label}


def test_the_gaps_of_a_triggered_file_hold_no_cells_and_make_no_sound(tmp_path):
    rng = np.random.default_rng(0)
    parts = [rng.normal(0, 100, 256 * 125) for _ in range(3)]
    for part in parts[::2]:
        part[16_000:17_600] += 2000 * sweep(0.2, 2000, 3500, 8000)
    write_triggered(tmp_path / "20240101_000000T.WAV", [parts[0], 250, parts[1], 250, parts[2]])
    index = open_index(tmp_path)
    assert all_cells(index).audible.sum() == pytest.approx(24, abs=2)
    write_recording(tmp_path / "x.wav", 6, [(3, "rise", sweep(0.2, 2000, 3500, 8000))], 8000)
    found = index.search([Event(3, 3.2, "rise", filename=str(tmp_path / "x.wav"))], 3)
    assert sorted(hit.onset for hit in found[:2]) == pytest.approx([2, 26], abs=0.03)
    assert found[2].confidence < 0.3


@given(
    strategies.lists(strategies.integers(0, 30)),
    strategies.lists(strategies.tuples(strategies.integers(5, 50), strategies.integers(0, 20))),
)
def test_slices_of_parts_are_slices_of_the_whole(cuts, spans):
    whole, spans = np.arange(40), sorted((start, start + length) for start, length in spans)
    found = slices_of(np.split(whole[5:], sorted(cuts)), 5, spans)
    assert [each.tolist() for each in found] == [whole[start:stop].tolist() for start, stop in spans]
