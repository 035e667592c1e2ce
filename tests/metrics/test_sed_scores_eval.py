"""The folder that `detect --scores` writes, read by the field's own tool."""

from pathlib import Path

import pytest

import earmark

STORED = Path(__file__).parents[1] / "compatibility" / "v1"


def test_sed_scores_eval_reads_our_scores_and_agrees_on_psds(tmp_path):
    io = pytest.importorskip("sed_scores_eval.base_modules.io")
    psds = pytest.importorskip("sed_scores_eval.intersection_based").psds
    (tmp_path / "card").mkdir()
    for name in ("a.flac", "b.flac"):
        (tmp_path / "card" / name).write_bytes((STORED / "sounds.flac").read_bytes())
    earmark.detect(
        STORED / "conv.earmark", tmp_path / "card", tmp_path / "events.tsv", scores=tmp_path / "scores", jobs=1
    )
    found = earmark.read_events(tmp_path / "events.tsv")
    # With a sound of each class that was not found, the score is neither 0 nor 1.
    truth = [*found, *(earmark.Event(0, 0.05, label, filename="b.flac") for label in ("hum", "whistle"))]

    scores, names = io.parse_scores(tmp_path / "scores")
    assert (names, list(scores["a"].columns)) == (["a", "b"], ["onset", "offset", "hum", "whistle"])
    spans = {name: [(e.onset, e.offset, e.label) for e in truth if e.filename[0] == name] for name in names}
    lengths = {name: found.durations[f"{name}.flac"] for name in names}
    settings = {"dtc_threshold": 0.7, "gtc_threshold": 0.7, "alpha_st": 1, "max_efpr": 100, "unit_of_time": "hour"}
    theirs = psds(tmp_path / "scores", spans, lengths, **settings)[0]
    ours = earmark.score(truth, found, scores=tmp_path / "scores")["psds"]["psds1"]
    assert 0 < ours < 1
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_it_reads_a_card_of_several_sites_one_site_at_a_time(tmp_path):
    io = pytest.importorskip("sed_scores_eval.base_modules.io")
    for site in ("north", "south"):
        (tmp_path / "card" / site).mkdir(parents=True)
        (tmp_path / "card" / site / "a.flac").write_bytes((STORED / "sounds.flac").read_bytes())
    earmark.detect(STORED / "conv.earmark", tmp_path / "card", scores=tmp_path / "scores", jobs=1)
    assert [io.parse_scores(site)[1] for site in sorted((tmp_path / "scores").iterdir())] == [["a"], ["a"]]
