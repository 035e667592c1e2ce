import csv

import numpy as np
import pytest
from scipy import stats

from earmark.audio import read
from earmark.errors import InputError
from earmark.features import extract
from earmark.features.ins import Ins, stationarity

RATE = 8000


def uneven_noise(n_samples):
    return (np.random.default_rng(0).normal(size=n_samples) * (1.1 + np.sin(np.arange(n_samples) / 700))).astype("f4")


def values(samples, spec="ins", rate=RATE):
    return extract(samples, rate, spec).values


def assert_faithful(found, expected):
    errors = np.abs(np.log(found) - np.log(expected))
    assert min(stats.spearmanr(a, b).statistic for a, b in zip(found.T, expected.T, strict=True)) >= 0.97
    assert np.median(errors) <= 0.12
    assert np.median(errors, axis=0).max() <= 0.2


def test_a_frame_has_the_same_values_wherever_it_is():
    samples = uneven_noise(2 * RATE)
    whole = values(samples)
    assert whole.shape == (9, 9)
    assert np.array_equal(whole, [values(samples[at : at + 3200])[0] for at in range(0, 9 * 1600, 1600)])


@pytest.mark.parametrize("gain", [1e-20, 0.37, -1, 1e9])
def test_gain_does_not_matter(gain):
    assert values(gain * uneven_noise(RATE)) == pytest.approx(values(uneven_noise(RATE)), rel=1e-3)


@pytest.mark.parametrize("n", [1, 4, 8])
def test_fewer_scales_are_the_first_columns(n):
    assert np.array_equal(values(uneven_noise(RATE), f"ins(scales={n})"), values(uneven_noise(RATE))[:, :n])


def test_log_ins_is_the_logarithm():
    features = extract(uneven_noise(RATE), RATE, "log-ins(scales=2)")
    assert features.names == ["log-ins_0.003", "log-ins_0.006"]
    assert np.array_equal(features.values, np.log(values(uneven_noise(RATE), "ins(scales=2)")))


def test_with_surrogates_it_is_the_exact_test():
    frame = uneven_noise(3200)
    assert values(frame, "ins(surrogates=50)")[0] == pytest.approx(stationarity(frame).ins, rel=1e-6)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 96000])
def test_steady_sound_is_stationary_at_every_rate(rate):
    times = np.arange(rate // 2) / rate
    assert (values(0 * times, rate=rate) == 1).all()
    assert (values(0 * times + 0.2, rate=rate) == 1).all()
    for frequency_hz in [60, 440, 441.3, 1000, 3001.1]:
        assert values(np.sin(2 * np.pi * frequency_hz * times), rate=rate).max() < 1.5


@pytest.mark.parametrize("samples", [np.ones(5), uneven_noise(900), np.eye(1, 3200, 1000)[0]])
def test_short_clips_and_part_silence_are_finite(samples):
    found = values(samples, "log-ins")
    assert found.shape == (1, 9)
    assert np.isfinite(found).all()


def test_a_scale_too_small_for_the_frame_is_refused_by_name():
    with pytest.raises(InputError, match=r"frame=0\.1 at 8000 Hz: scale 0\.003 needs more than 3000 samples, not 800"):
        Ins(frame=0.1).grid(RATE)


@pytest.mark.parametrize("settings", [{"scales": 0}, {"scales": 10}, {"surrogates": 1}])
def test_settings_past_their_limits_are_refused(settings):
    with pytest.raises(InputError, match=f"ins: {next(iter(settings))} must be from"):
        Ins(**settings)


def test_fidelity_to_the_reference_frames(shared):
    with (shared / "reference" / "ins_frames.csv").open() as table:
        _, *rows = csv.reader(table)
    frames = [read(shared / "data" / "esc10" / name)[0][int(start) :][:17640] for name, start, *_ in rows]
    found = np.concatenate([values(frame, rate=44100) for frame in frames])
    assert_faithful(found, np.array([row[2:] for row in rows], float))


def test_fidelity_to_the_exact_test_at_another_rate(shared):
    clips = (read(path, duration=0.4) for path in sorted((shared / "data" / "urban8").glob("*/*.ogg"))[::20])
    pairs = [(values(clip, rate=rate)[0], values(clip, "ins(surrogates=50)", rate)[0]) for clip, rate in clips]
    assert_faithful(*np.swapaxes(pairs, 0, 1))
