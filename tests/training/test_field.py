"""The default detector on the sounds, labels and faults that a real card brings."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch

import earmark
from earmark.errors import Cancelled
from earmark.training.backend import choose_device
from earmark.training.conv.scale import Scale, fitted_features
from earmark.training.excerpts import Excerpt, unlabelled_excerpts

RATE = 8000
HEADER = "filename\tonset\toffset\tevent_label"


def noise(rng, seconds, rate=RATE):
    return rng.normal(0, 0.003, round(seconds * rate))


def sweep(samples, onset, length, hertz, rate=RATE):
    time = np.arange(round(length * rate)) / rate
    phase = 2 * np.pi * np.cumsum(np.interp(time, [0, length], hertz)) / rate
    samples[round(onset * rate) :][: len(time)] += 0.05 * np.sin(phase) * np.hanning(len(time)) ** 0.25


def write(folder, recordings, rate=RATE):
    """Save (samples, spans) as recordings and a table of one class."""
    rows = [HEADER]
    for index, (samples, spans) in enumerate(recordings):
        soundfile.write(folder / f"{index}.wav", samples, rate)
        rows += [f"{index}.wav\t{onset}\t{offset}\tit" for onset, offset in spans]
    (folder / "events.tsv").write_text("\n".join(rows))
    return folder


def test_eleven_bat_calls_are_eleven_events(tmp_path):
    rng, rate = np.random.default_rng(0), 192_000

    def bat_pass():
        samples, onsets = noise(rng, 1.2, rate), 0.1 + np.cumsum(rng.uniform(0.06, 0.09, 11))
        for onset in onsets:
            sweep(samples, onset, 0.006, np.array([70_000, 45_000]) * rng.uniform(0.96, 1.04), rate)
        return samples, [(onset, onset + 0.006) for onset in onsets]

    model = earmark.train(write(tmp_path, [bat_pass() for _ in range(6)], rate), effort=0.06)
    samples, spans = bat_pass()
    found = [(event.onset, event.offset) for event in model.detect(samples, rate)]
    assert np.array(found) == pytest.approx(np.array(spans), abs=0.005)
    assert model.frontend.spec.members[0].fmin > 5000


def test_a_fan_is_held_for_its_whole_minute(tmp_path):
    rng = np.random.default_rng(0)

    def room(length):
        samples, onset = noise(rng, 110), rng.uniform(15, 30)
        fan = np.convolve(noise(rng, length), [3, 1], "same")
        samples[round(onset * RATE) :][: len(fan)] += fan
        return samples, [(onset, onset + length)]

    model = earmark.train(write(tmp_path, [room(length) for length in (50, 60, 55, 65)]), effort=0.06)
    samples, spans = room(70)
    found = [(event.onset, event.offset) for event in model.detect(samples, RATE)]
    assert np.array(found) == pytest.approx(np.array(spans), abs=2)


def test_a_low_sound_gets_long_frames_and_low_bands(tmp_path):
    rng, recordings = np.random.default_rng(0), []
    for _ in range(3):
        sweep(samples := noise(rng, 8), 4, 2, [30, 45])
        recordings.append((samples, [(4, 6)]))
    scale = Scale.of(dataset := earmark.load_dataset(write(tmp_path, recordings)))
    (feature,) = fitted_features(dataset, scale, RATE, 3480, None).members
    assert (scale.step_s, feature.hop) == (0.04, 0.02)
    assert feature.frame > 0.04
    assert 45 < feature.fmax < 500


def fitted(dataset):
    (feature,) = fitted_features(dataset, Scale.of(dataset), RATE, 3480, None).members
    return feature


def test_insects_that_pulse_all_night_do_not_widen_an_owls_bands(tmp_path):
    rng, recordings = np.random.default_rng(0), []
    for _ in range(3):
        sweep(samples := noise(rng, 8), 4, 1, [300, 330])
        for onset in np.arange(0, 7.7, 0.3):
            sweep(samples, onset, 0.05, [3000, 3000])
        recordings.append((samples, [(4, 5)]))
    assert 330 < fitted(earmark.load_dataset(write(tmp_path, recordings))).fmax < 1500


@pytest.mark.parametrize(("length", "frame"), [(1, 0.04), (5, 0.16)])
def test_a_sound_too_faint_to_measure_gets_its_boxs_bands_and_a_frame_to_suit_its_length(tmp_path, length, frame):
    dataset = earmark.load_dataset(write(tmp_path, [(noise(np.random.default_rng(0), 20), [(10, 10 + length)])]))
    (plain,) = dataset.recordings
    boxed = replace(plain, events=(replace(plain.events[0], band_hz=(600, 900)),))
    feature = fitted(dataset.subset([boxed]))
    assert (fitted(dataset).fmin, fitted(dataset).fmax) == (0, 3480)
    assert (feature.fmin, feature.fmax, feature.frame) == pytest.approx((200, 2700, frame), rel=0.03)


def calls(rng, *kinds):
    """Eight seconds, with the user's rising call or a falling one at 1, 3 and 5 s."""
    samples = noise(rng, 8)
    for onset, kind in zip((1, 3, 5), kinds, strict=False):
        sweep(samples, onset, 0.5, np.array([1500, 2000])[:: 1 if kind == "up" else -1] * rng.uniform(0.97, 1.03))
    return samples


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """A card of 24 recordings, and two tables of verdicts on six. The others hide the call among falling ones."""
    folder, rng = tmp_path_factory.mktemp("field"), np.random.default_rng(0)
    (folder / "card").mkdir()
    for index in range(24):
        kinds = ("up", "up") if index < 6 else ("down", "down", "up" if index % 6 == 0 else "down")
        soundfile.write(folder / "card" / f"{index}.wav", calls(rng, *kinds), RATE)
    for name, row in ("yes", "1\t1.5\tit\tyes"), ("no", "6\t7\tit\tno"):
        (folder / f"{name}.tsv").write_text("\n".join([f"{HEADER}\tverdict", *(f"{n}.wav\t{row}" for n in range(6))]))
    return folder


@pytest.fixture(scope="module")
def from_verdicts(card):
    return earmark.train(
        card / "card", labels=[card / "yes.tsv", card / "no.tsv"], unlabelled=card / "card", effort=0.15
    )


def test_unlabelled_audio_teaches_other_sounds_though_it_hides_true_ones(from_verdicts):
    found = from_verdicts.detect(calls(np.random.default_rng(9), "down", "up", "down"), RATE)
    assert np.array([(event.onset, event.offset) for event in found]) == pytest.approx(np.array([(3, 3.5)]), abs=0.2)
    assert from_verdicts.training["unlabelled"]["share_of_seconds"] < 0.2
    assert from_verdicts.training["validation"]["examples"] == {"it": 1}


@pytest.mark.parametrize(
    "gain",
    [
        lambda time: time > 0.2,
        lambda time: time % 3 < 2.9,
        lambda time: (time < 4) | (time > 9),
        lambda time: np.minimum(time, 1),
        lambda time: np.where(time > 5, 10, 1),
        lambda time: np.where(time > 5, 0.1, 1),
    ],
)
def test_a_recorders_faults_are_not_events(from_verdicts, gain):
    assert from_verdicts.detect(noise(np.random.default_rng(1), 15) * gain(np.arange(15 * RATE) / RATE), RATE) == []


def test_tags_without_times_give_times(card):
    dataset = earmark.load_dataset(card / "card", labels=card / "yes.tsv")
    recordings = [
        replace(dataset.recordings[0], name=path.name, group=path.name, path=path, events=(), verdicts=None, tags=tags)
        for path in sorted((card / "card").glob("*.wav"))
        for tags in [("it",) if int(path.stem) < 6 or int(path.stem) % 6 == 0 else ()]
    ]
    model = earmark.train(earmark.Dataset("classify", tuple(recordings)), task="detect", effort=0.1)
    found = model.detect(calls(np.random.default_rng(9), "down", "up", "down"), RATE)
    assert [event.onset for event in found] == pytest.approx([3], abs=0.3)
    assert model.training["validation"]["recording"]["micro"]["f1"] == 1


def test_a_sample_of_unlabelled_audio_is_bounded_and_spares_labels_and_bad_files(card, tmp_path, caplog):
    paths, rng = sorted((card / "card").glob("*.wav")), np.random.default_rng(0)
    opened = []
    with earmark.support.progress.reported_to(opened.append):
        sample = unlabelled_excerpts(paths * 1000, [], 10, 2.0, rng)
    assert (len(sample), opened[-1].done, {each.recording.duration_s for each in sample}) == (10, 10, {2})
    (tmp_path / "bad.wav").write_text("no audio")
    labelled = Excerpt(earmark.load_dataset(card / "card", labels=card / "yes.tsv").recordings[0]).part(0, 6)
    (only,) = unlabelled_excerpts([paths[0], tmp_path / "bad.wav"], [labelled], 10, 2.0, rng)
    assert (only.start_s, only.recording.duration_s) == (6, 2)
    assert "bad.wav" in caplog.text


@pytest.mark.parametrize("stage", ["Features", "Decoys", "Training"])
def test_training_can_be_cancelled_at_once(card, stage):
    reports = []

    def watch(progress):
        reports.append(progress)
        if progress.stage == stage and progress.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        earmark.train(card / "card", labels=card / "yes.tsv", effort=0.1, progress=watch)
    assert reports[-1].stage == stage
    assert reports[-1].done < reports[-1].total


def test_the_command_suggests_unlabelled_audio_and_replaces_a_model_only_when_told(card, tmp_path, run):
    (model := tmp_path / "m.earmark").write_bytes(b"earlier")
    for output, message in (model, "--overwrite"), (model / "inside.earmark", "m.earmark"):
        refused = run("train", tmp_path / "no such data", "-o", output)
        assert (refused.status, message in refused.err, model.read_bytes()) == (2, True, b"earlier")
    labels = "--labels", card / "yes.tsv", "--labels", card / "no.tsv"
    outcome = run("train", card / "card", *labels, "--effort", 0.01, "--device", "cpu", "-o", model, "--overwrite")
    assert "18 recordings have no labels. Give their folder as --unlabelled" in outcome.out
    assert "it flagged" in outcome.out
    assert earmark.load(model).classes == ["it"]


@pytest.mark.parametrize(
    ("found", "named", "chosen"), [("mps", None, "cpu"), ("mps", "mps", "mps"), ("cuda", None, "cuda")]
)
def test_apples_gpu_is_used_only_when_named(monkeypatch, found, named, chosen):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(found))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 1)
    assert choose_device(named).type == chosen


def test_the_default_detector_learns_real_cattle_and_ignores_speech(shared, tmp_path, run):
    data, model, found = shared / "data", tmp_path / "m.earmark", tmp_path / "events.tsv"
    assert run("train", data / "field/cattle/train", "--effort", 0.08, "-o", model).status == 0
    assert run("detect", model, data / "field/cattle/test", "-o", found).status == 0
    scores = json.loads(run("score", data / "field/cattle/test/events.tsv", found, "--json").out)
    assert scores["segment"]["micro"]["f1"] > 0.7
    heard = earmark.detect(model, data / "other/a/speech", jobs=1).results
    assert sum(event.offset - event.onset for event in heard) < 0.1 * sum(heard.durations.values())
