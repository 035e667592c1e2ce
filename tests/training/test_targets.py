from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from earmark import Dataset, Event
from earmark.datasets import Recording
from earmark.features import Grid
from earmark.model import Detector
from earmark.model.timeline import Timeline
from earmark.training import maxout
from earmark.training.conv.fitting import _loss
from earmark.training.conv.variation import SHIFTS, Variation
from earmark.training.frames import Frames
from earmark.training.holdout import Holdout
from earmark.training.tuning import tune
from earmark.training.validation import Validation

TIMELINE = Timeline(Grid(80, 40, 1000))  # frame k is centred on (k + 1) * 0.04 s


def recording(name, events, duration_s=60.0, group=None):
    events = tuple(Event(onset, offset, label, filename=name) for onset, offset, label in events)
    return Recording(name, Path(name), 1000, duration_s, group or name, events=events)


def test_frames_are_marked_by_their_centres_and_every_event_gets_one():
    events = [Event(0.07, 0.17, "a"), Event(0.25, 0.25, "b"), Event(9, 9, "b"), Event(0.3, 0.34, "ignore")]
    rows = np.zeros((10, 1), np.float32)
    frames = Frames.gather([(rows, []), (rows, [*events, Event(0, 1, "background")])], ["a", "b"], TIMELINE)
    targets, counted = frames.targets(np.arange(20))
    assert np.argwhere(targets).tolist() == [[11, 0], [12, 0], [13, 0], [15, 1], [19, 1]]
    assert np.flatnonzero(counted == 0).tolist() == [17]


@pytest.mark.parametrize("steps", [1, 4])
def test_an_ignored_span_teaches_nothing(steps):
    logits, counted = torch.randn(1, 8, 2, requires_grad=True), torch.ones(1, 8, 1)
    counted[:, 2:4] = 0
    _loss(logits, torch.zeros(1, 8, 2), counted, steps).backward()
    assert not logits.grad[:, 2:4].any()
    assert logits.grad[:, 4:].any()


@pytest.mark.parametrize("seed", range(8))
def test_groups_are_held_out_whole_and_never_a_class(seed):
    labels = ["rare", *["common"] * 31]
    dataset = Dataset("detect", tuple(recording(str(n), [(0, 1, labels[n])], group=f"g{n // 2}") for n in range(32)))
    held = Holdout.of(dataset, seed).held
    assert held[::2].tolist() == held[1::2].tolist()
    assert not held[0]
    assert 2 <= held.sum() <= 4


def test_one_long_recording_is_held_out_in_stretches():
    whole = recording("night", [(start, start + 4, "owl") for start in range(3, 150, 7)], 160)
    holdout = Holdout.of(Dataset("detect", (whole,)), 0)
    assert (holdout.unit, holdout.held.sum()) == ("stretches", 2)
    rows, events = zip(*holdout.labelled([np.arange(4000)]), strict=True)
    assert np.concatenate(rows).tolist() == list(range(4000))
    assert sum(event.offset - event.onset for own in events for event in own) == pytest.approx(4 * len(whole.events))


def tuned(recordings, scores):
    """Tune a stand-in detector whose network passes these scores through."""
    dataset = Dataset("detect", tuple(recordings))
    detector = SimpleNamespace(classes=dataset.classes, timeline=TIMELINE, run_network=lambda rows: rows)
    detector.window = SimpleNamespace(before=0, after=0, stride=1)
    detector.events = lambda *arguments: Detector.events(detector, *arguments)
    return tune(Validation(detector, dataset, scores), dataset.events, spare_s=0.3)


def scores_of(each, levels):
    centres = TIMELINE.grid.centres(np.arange(round(each.duration_s / 0.04) - 1))
    scores = np.zeros((len(centres), len(levels)), np.float32)
    for event in each.events:
        scores[(centres >= event.onset) & (centres < event.offset), sorted(levels).index(event.label)] = levels[
            event.label
        ]
    return scores


def test_chirps_and_sirens_each_get_what_they_need():
    chirps = [(start, start + 0.05, "chirp") for start in np.arange(1, 9, 0.2)]
    recordings = [recording(name, [*chirps, (10, 100, "siren")], 110) for name in "abc"]
    scores = [scores_of(each, {"chirp": 0.9, "siren": 0.9}) for each in recordings]
    for each in scores:
        each[1000:1030, 1] = 0
    decisions = tuned(recordings, scores)
    runs = decisions.runs(decisions.smooth(scores[0]))
    assert np.bincount(runs["column"]).tolist() == [len(chirps), 1]
    assert max(decisions.smoothing_steps) * 0.04 <= 0.3


def test_only_a_class_with_enough_events_gets_its_own_threshold():
    common = [(start, start + 1, label) for start in range(1, 50, 4) for label in ("faint", "loud", "louder")]
    recordings = [recording(name, [*common, (55, 56, "rare")]) for name in "abc"]
    scores = [scores_of(each, {"faint": 0.35, "loud": 0.9, "louder": 0.9, "rare": 0.35}) for each in recordings]
    for each in scores:
        each[:, 1:3] = np.maximum(each[:, 1:3], 0.45)
    faint, loud, _, rare = tuned(recordings, scores).thresholds
    assert faint == 0.3
    assert rare == loud >= 0.5


@pytest.mark.parametrize(
    ("bands", "shift"), [((30, 31, 30, 29), SHIFTS[0]), ((10, 25, 40, 55), SHIFTS[1]), ((10, 55), Variation().shift)]
)
def test_examples_are_shifted_as_far_as_a_class_varies_in_pitch(bands, shift):
    def heard(band, rumble):
        rows = np.zeros((100, 64), np.float32)
        rows[10:40, band], rows[20:40, rumble] = 20, 40  # another sound overlaps, and must not count
        return rows, [Event(0.42, 1.62, "call"), Event(0.82, 1.62, "other")]

    frames = Frames.gather(map(heard, bands, (0, 20, 45, 63)), ["call", "other"], TIMELINE)
    assert Variation.of(frames, np.arange(len(bands)), slice(0, 64)).shift == shift


def test_maxout_recovers_when_training_diverges(monkeypatch):
    monkeypatch.setattr(maxout, "UNITS", 16)
    monkeypatch.setattr(maxout, "LEARNING_RATE", 1000.0)
    rows = np.random.default_rng(0).normal(size=(200, 1)).astype(np.float32).repeat(50, axis=1)
    rows[:100] += 8
    frames = Frames.gather([(rows, [Event(0, 4.02, "a")])] * 2, ["a"], TIMELINE)
    torch.manual_seed(0)
    network, _ = maxout.fit_maxout(frames, np.array([0]), np.array([1]), np.random.default_rng(0), 1)
    found = network(torch.from_numpy(rows))[:, 0] > 0
    assert (found[:100].float().mean(), found[100:].float().mean()) == pytest.approx((1, 0), abs=0.1)
