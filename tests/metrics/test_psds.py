"""PSDS against a slow version and the published figures."""

import tarfile
from itertools import groupby

import numpy as np
import pytest

from earmark.errors import InputError
from earmark.labels import Event, Events
from earmark.metrics import score

CLASSES = ["a", "b", "c"]
HOP_S = 10


def system(seed):
    """Events, and scores with many ties that partly follow them."""
    rng = np.random.default_rng(seed)
    events, scores = [], {}
    for name in ("x", "y"):
        scores[name] = rng.integers(0, 8, (40, 3)).astype(float)
        for column, label in enumerate(CLASSES):
            for onset in rng.choice(np.arange(0, 36, 3), 2, replace=False) + rng.random(2):
                offset = onset + rng.uniform(1, 1.9)
                events.append(Event(onset * HOP_S, offset * HOP_S, label, filename=f"{name}.wav"))
                scores[name][round(onset) : round(offset), column] += 4
    return Events(events, {"x.wav": 400.0, "y.wav": 400.0}), scores


def detections(scores, threshold):
    for name, table in scores.items():
        for label, column in zip(CLASSES, table.T, strict=True):
            for on, run in groupby(range(len(column)), key=(column >= threshold).__getitem__):
                if on and (run := list(run)):
                    yield Event(run[0] * HOP_S, (run[-1] + 1) * HOP_S, label, filename=f"{name}.wav")


def slow_psds(real, points, criterion, alpha_ct, n_averaged):
    def share(event, others):
        same = [other for other in others if other.filename == event.filename]
        overlap = sum(max(0, min(event.offset, o.offset) - max(event.onset, o.onset)) for o in same)
        return overlap / (event.offset - event.onset)

    truth = {label: [event for event in real if event.label == label] for label in CLASSES}
    hours = {label: sum(event.offset - event.onset for event in truth[label]) / 3600 for label in CLASSES}
    curves = {label: [(0, 0)] for label in CLASSES}
    for point in points:
        for label in CLASSES:
            own = [event for event in point if event.label == label]
            right = [event for event in own if share(event, truth[label]) >= criterion]
            false = [event for event in own if event not in right]
            crosses = sum((share(e, truth[c]) >= 0.3) / hours[c] for e in false for c in CLASSES if c != label)
            recall = np.mean([share(event, right) >= criterion for event in truth[label]])
            curves[label].append((len(false) * 3600 / 800 + alpha_ct * crosses / n_averaged, recall))
    edges = sorted({rate for curve in curves.values() for rate, _ in curve if rate < 100})
    best = np.array([[max(r for rate, r in curves[c] if rate <= edge) for edge in edges] for c in CLASSES])
    return np.maximum(best.mean(0) - best.std(0), 0) @ np.diff(edges, append=100) / 100


def save_frames(folder, scores):
    for name, table in scores.items():
        onsets = np.arange(len(table)) * HOP_S
        header = "onset\toffset\tA\tb\tc"
        np.savetxt(folder / f"{name}.tsv", np.c_[onsets, onsets + HOP_S, table], "%g", "\t", header=header, comments="")
    return folder


@pytest.mark.parametrize("seed", range(6))
def test_both_forms_against_the_slow_version(seed, tmp_path_factory):
    real, scores = system(seed)
    points = [list(detections(scores, threshold)) for threshold in range(13)]
    psds1, psds2 = slow_psds(real, points, 0.7, 0, 2), slow_psds(real, points, 0.1, 0.5, 2)
    assert 0 < psds1 < psds2 < 1
    frames = save_frames(tmp_path_factory.mktemp("frames"), scores)
    assert score(list(real), [], scores=frames)["psds"] == pytest.approx({"psds1": psds1, "psds2": psds2})

    folder = tmp_path_factory.mktemp("points")
    for number, point in enumerate(points):
        rows = "".join(f"{e.onset}\t{e.offset}\t{e.label}\t{e.filename}\n" for e in point)
        (folder / f"{number}.tsv").write_text("onset\toffset\tevent_label\tfilename\n" + rows)
    expected = {"psds1": psds1, "psds2": slow_psds(real, points, 0.1, 0.5, 3), "psds2_paper": psds2}
    assert score(real, [], scores=folder)["psds"] == pytest.approx(expected)
    for estimate in ([], Events([], {"x.wav": 400.0})):
        with pytest.raises(InputError, match=r"PSDS needs the length.*y\.wav"):
            score(list(real), estimate, scores=folder)


def test_scores_in_ignored_time_do_not_count(tmp_path):
    scores = np.zeros((40, 3))
    scores[2:5, 0], scores[20:30, 0] = 1, 2
    real = [Event(20, 50, "a", filename="x.wav")]
    folder = save_frames(tmp_path, {"x": scores})
    assert score(real, [], scores=folder)["psds"]["psds1"] == pytest.approx(0.91)
    assert score([*real, Event(200, 300, "ignore", filename="x.wav")], [], scores=folder)["psds"]["psds1"] == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.tsv", "onset\toffset\ta\n0\t1\tnan\n", "line 2: frames must be"),
        ("x.tsv", "onset\toffset\ta\n1\t2\t0\n0\t1\t0\n", "line 3: frames must be"),
        ("x.tsv", "onset\toffset\ta\n0\t1\thigh\n", "must be numbers"),
        ("x.tsv", "onset\toffset\towl\n0\t1\t0\n", "none of its classes"),
        ("q.tsv", "onset\toffset\ta\n0\t1\t0\n", "no table is named after"),
        ("x.npy", "", "is not a folder that holds tables"),
    ],
)
def test_bad_scores_are_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        score(system(0)[0], [], scores=tmp_path)


def test_desed(shared, tmp_path):
    folder = shared / "data/metrics/desed"
    with tarfile.open(folder / "operating_points.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    report = score(folder / "validation.tsv", [], durations=folder / "validation_durations.tsv", scores=tmp_path)
    # The first two are the DESED authors' figures, and the last is psds_eval 0.5.3's.
    assert report["psds"] == pytest.approx({"psds1": 0.334, "psds2": 0.533, "psds2_paper": 0.5281}, abs=0.0005)


def test_frame_scores_as_a_spreadsheet_saves_them(tmp_path):
    truth, table = Events([Event(1, 2, "a", filename="x")], {"x": 3}), tmp_path / "x.tsv"
    for text in (
        "onset\toffset\ta\n0\t1\t0\n1\t2\t1\n2\t3\t0\n",
        '\n"a"\t"offset"\t"onset"\t\n"0"\t"1"\t"0"\t\n\n1\t2\t1\t\n0\t3\t2\t\n\t\t\t\n',
    ):
        table.write_text(text)
        assert score(truth, truth, scores=tmp_path)["psds"]["psds1"] == pytest.approx(1)
    (tmp_path / "w.tsv").touch()
    with pytest.raises(InputError, match=r"w\.tsv: is not a table of frame scores"):
        score(truth, truth, scores=tmp_path, durations={"w": 3, "x": 3})
