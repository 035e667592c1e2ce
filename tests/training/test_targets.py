import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from earmark import Dataset, Event
from earmark.datasets import Recording
from earmark.features import Grid
from earmark.labels import Annotation
from earmark.model.timeline import Timeline
from earmark.training import maxout
from earmark.training.conv.loss import loss
from earmark.training.conv.sampling import Pools, Sampler
from earmark.training.conv.variation import SHIFTS, Variation
from earmark.training.excerpts import Excerpt, checked_excerpts
from earmark.training.frames import ABSENT, PRESENT, PRESUMED, TAGGED, UNKNOWN, Frames
from earmark.training.holdout import Holdout
from earmark.training.tuning import tune
from earmark.training.validation import Validation

TIMELINE = Timeline(Grid(80, 40, 1000))  # frame k is centred on (k + 1) * 0.04 s


def recording(name, events, duration_s=60.0, group=None):
    events = tuple(Event(onset, offset, label, filename=name) for onset, offset, label in events)
    return Recording(name, Path(name), 1000, duration_s, group or name, events=events)


def complete(rows, events):
    return rows, Annotation.of(events, complete=True), False


def states_of(rows, count=100, presumed=False, whole=False, timeline=TIMELINE):
    labelled = np.zeros((count, 1), np.float32), Annotation.of(rows, complete=whole), presumed
    return Frames.gather([labelled], ["a", "b"], timeline).states


def gradient(states, logits):
    logits = torch.tensor(logits, dtype=torch.float32)[None].requires_grad_()
    loss(logits, torch.tensor(np.array(states), dtype=torch.uint8)[None], 10).backward()
    return logits.grad[0].numpy()


def test_frames_are_marked_by_their_centres_and_every_event_gets_one():
    events = [Event(0.07, 0.17, "a"), Event(0.25, 0.25, "b"), Event(9, 9, "b"), Event(0.3, 0.34, "ignore")]
    rows = np.zeros((10, 1), np.float32)
    labelled = complete(rows, []), complete(rows, [*events, Event(0, 1, "background")])
    targets, counted = Frames.gather(labelled, ["a", "b"], TIMELINE).targets(np.arange(20))
    assert np.argwhere(targets).tolist() == [[11, 0], [12, 0], [13, 0], [15, 1], [19, 1]]
    assert np.argwhere(counted == 0).tolist() == [[17, 0], [17, 1]]


def test_events_that_touch_are_parted_by_a_step_wherever_it_falls():
    states = states_of([Event(0.5, 1.5, "a"), Event(1.501, 2.5, "a")], whole=True, timeline=replace(TIMELINE, stride=2))
    for phase in (0, 1):
        steps = states[phase : phase + 98, 0].reshape(-1, 2).max(axis=1) == PRESENT
        assert np.count_nonzero(np.diff(steps)) == 4


@pytest.mark.parametrize("seed", range(4))
def test_true_events_outside_the_verdicts_add_nothing_to_the_loss(seed):
    rows = [Event(0.5, 0.9, "a", verdict="yes"), Event(2.1, 2.5, "a", verdict="no"), Event(3, 3.3, "b", verdict="no")]
    states, logits = states_of([*rows, Event(1, 2, "a", verdict="")]), np.random.default_rng(seed).normal(size=(100, 2))
    centres = TIMELINE.grid.centres(np.arange(100))
    judged = np.zeros((100, 2), bool)
    for row in rows:
        judged[(centres > row.onset - 0.001) & (centres < row.offset + 0.001), "ab".index(row.label)] = True
    found = np.where(judged, logits, 20)  # it hears both classes wherever nobody listened
    assert np.array_equal(gradient(states, found), gradient(states, logits))
    assert not gradient(states, found)[~judged].any()
    assert gradient(states, found)[13:21, 0].max() < 0 < gradient(states, found)[53:61, 0].min()


def test_a_class_is_presumed_absent_only_where_it_was_not_heard_nearby():
    states = states_of([Event(0.5, 0.9, "a", verdict="yes"), Event(2, 3, "b", verdict="unsure")], presumed=True)
    assert states[[15, 60, 90]].tolist() == [[PRESENT, PRESUMED], [UNKNOWN, UNKNOWN], [UNKNOWN, PRESUMED]]


def test_a_yes_in_unlabelled_audio_is_presumed_to_end_where_it_says():
    states = states_of([Event(1, 1.8, "a", verdict="yes")], presumed=True)
    assert states[[10, 20, 35, 50, 60], 0].tolist() == [UNKNOWN, PRESUMED, PRESENT, PRESUMED, UNKNOWN]


def test_a_sure_score_is_spared_against_a_presumption_but_not_against_a_no():
    pull = {score: gradient([[ABSENT, PRESUMED]] * 10, np.full((10, 2), score)).sum(axis=0) for score in (0, 8)}
    assert pull[0][1] > pull[0][0] / 2
    assert pull[8][1] < pull[8][0] / 20


def test_a_tag_raises_the_steps_where_something_is_heard_and_most_the_likeliest():
    rows = np.random.default_rng(0).normal(-50, 2, (100, 8)).astype(np.float32)
    rows[30:40, 2] += 20
    states = Frames.gather([complete(rows, [Event(0, math.inf, "a")])], ["a", "b"], TIMELINE, slice(0, 8)).states
    assert states[[10, 35]].tolist() == [[PRESUMED, ABSENT], [TAGGED, ABSENT]]
    logits = np.full((100, 2), -3.0)
    logits[35, 0] = 0
    pull = gradient(states, logits)[:, 0]
    assert (pull.argmin(), np.flatnonzero(pull < 0).tolist()) == (35, [*range(29, 41)])


def test_crops_are_cut_round_each_no_and_round_what_the_network_likes():
    rows = np.zeros((5000, 1), np.float32)
    verdicts = Annotation.of([Event(0, 100, "a", verdict="yes"), Event(150, 151, "a", verdict="no")])
    frames = Frames.gather([(rows, verdicts, False), (rows, Annotation(), True)], ["a"], TIMELINE)
    sampler = Sampler(frames, Pools(np.array([0]), np.array([1]), np.array([], int)), np.random.default_rng(0))
    sampler.review(lambda recordings: 0.45 * (np.arange(500) == 200)[:, None], 10, 100)
    drawn = sampler.draw(1000, (1, 1, 1))
    assert np.mean((drawn >= 3749) & (drawn < 3775)) > 0.1
    assert np.mean(drawn == 7000) > 0.01


def test_only_the_audio_near_verdicts_is_read():
    verdicts = (Event(100, 101, "a", verdict="no"), Event(900, 2000, "a", verdict="unsure"))
    night = replace(recording("night", [(3000, 3002, "a"), (3005, 3006, "a")], 36_000), verdicts=verdicts)
    first, second = checked_excerpts([night], 4, set())
    assert [(each.start_s, each.recording.duration_s) for each in (first, second)] == [(96, 9), (2996, 14)]
    assert first.recording.annotation.known("a", 9) == [(4, 5)]
    assert second.recording.annotation.known("a", 14) == [(4, 6), (9, 10)]


@pytest.mark.parametrize("seed", range(8))
def test_groups_are_held_out_whole_and_never_a_class(seed):
    labels = ["rare", *["common"] * 31]
    dataset = Dataset("detect", tuple(recording(str(n), [(0, 1, labels[n])], group=f"g{n // 2}") for n in range(32)))
    held = Holdout.of([*map(Excerpt, dataset.recordings)], seed).held
    assert held[::2].tolist() == held[1::2].tolist()
    assert not held[0]
    assert 2 <= held.sum() <= 4


def test_one_long_recording_is_held_out_in_stretches():
    whole = recording("night", [(start, start + 4, "owl") for start in range(3, 150, 7)], 160)
    holdout = Holdout.of([Excerpt(whole)], 0, lead_s=3)
    assert str(holdout) == "2 stretches"
    pieces = [excerpt.recording for excerpt in holdout.excerpts]
    known = [span for piece in pieces for span in piece.annotation.known("owl", piece.duration_s)]
    assert (np.diff(known).sum(), sum(piece.duration_s for piece in pieces)) == pytest.approx((160, 160 + 15 * 3))
    heard = sum(event.offset - event.onset for piece in pieces for event in piece.events)
    assert heard == pytest.approx(4 * len(whole.events))


def validation(recordings, scores):
    dataset = Dataset("detect", tuple(recordings))
    return Validation(dataset.classes, TIMELINE, dataset, scores)


def tuned(recordings, scores):
    return tune(held := validation(recordings, scores), held.held_out, spare_s=0.3)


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


def test_validation_counts_only_checked_time_and_gives_intervals():
    calls = [(start, start + 1, "owl") for start in (10, 20)]
    rejected = [Event(40, 41, "owl", filename=name, verdict="no") for name in "abcd"]
    recordings = [replace(recording(row.filename, calls), verdicts=(row,)) for row in rejected]
    scores = [scores_of(recording("", [*calls, (30, 35, "owl")]), {"owl": 0.9}) for _ in recordings]
    scores[0][1002:1020] = 0.9
    report = validation(recordings, scores).report(tuned(recordings, scores), "4 recordings")
    figures = report["event"]["micro"]
    assert (report["examples"], figures["hits"], figures["false_alarms"]) == ({"owl": 8}, 8, 1)
    low, high = report["segment"]["micro"]["intervals"]["recall"]
    assert (report["segment"]["micro"]["recall"], high) == (1, 1)
    assert low < 0.6


@pytest.mark.parametrize(
    ("bands", "shift"), [((30, 31, 30, 29), SHIFTS[0]), ((10, 25, 40, 55), SHIFTS[1]), ((10, 55), Variation().shift)]
)
def test_examples_are_shifted_as_far_as_a_class_varies_in_pitch(bands, shift):
    def heard(band, rumble):
        rows = np.zeros((100, 64), np.float32)
        rows[10:40, band], rows[20:40, rumble] = 20, 40  # another sound overlaps, and must not count
        return complete(rows, [Event(0.42, 1.62, "call"), Event(0.82, 1.62, "other")])

    frames = Frames.gather(map(heard, bands, (0, 20, 45, 63)), ["call", "other"], TIMELINE)
    assert Variation.of(frames, np.arange(len(bands)), slice(0, 64)).shift == shift


def test_maxout_recovers_when_training_diverges(monkeypatch):
    monkeypatch.setattr(maxout, "UNITS", 16)
    monkeypatch.setattr(maxout, "LEARNING_RATE", 1000.0)
    rows = np.random.default_rng(0).normal(size=(200, 1)).astype(np.float32).repeat(50, axis=1)
    rows[:100] += 8
    frames = Frames.gather([complete(rows, [Event(0, 4.02, "a")])] * 2, ["a"], TIMELINE)
    torch.manual_seed(0)
    network, _ = maxout.fit_maxout(
        frames, np.array([0]), np.array([1]), np.random.default_rng(0), 1, torch.device("cpu")
    )
    found = network(torch.from_numpy(rows))[:, 0] > 0
    assert (found[:100].float().mean(), found[100:].float().mean()) == pytest.approx((1, 0), abs=0.1)
