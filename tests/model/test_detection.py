from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soxr
from hypothesis import given, strategies as st
from scipy import signal

from earmark.errors import InputError
from earmark.features import parse_spec
from earmark.model import Decisions, Frontend, ScoreStream, Source
from earmark.model.bandlimit import CUTOFF, band_limiter


def joined(parts):
    return np.concatenate([part.values for part in parts])


@pytest.mark.parametrize("rate", [8000, 11_025, 48_000])
def test_overlapping_events_are_found_at_their_times(detector, tones, rate):
    events = detector.detect(tones(rate), rate)
    assert [event.label for event in events] == ["low", "high"]
    assert [time for event in events for time in (event.onset, event.offset)] == pytest.approx([1, 3, 2, 5], abs=0.12)
    assert events.durations == {"": 6}


@given(st.sampled_from([8000, 11_025]), st.lists(st.integers(0, 48_000), max_size=20), st.booleans(), st.booleans())
def test_blocks_equal_the_whole(detector, tones, rate, cuts, live, median):
    model, samples = replace(detector, decisions=replace(detector.decisions, median=median)), tones(rate)
    rows = np.concatenate(list(model.frontend.rows(Source(samples, rate))))
    blocks = joined(ScoreStream(model, rate, live=live).over(np.split(samples, sorted(cuts))))
    assert blocks == pytest.approx(model.decisions.smooth(model.run_network(rows)), abs=1e-6)


@given(st.sampled_from([8000, 11_025]), st.lists(st.floats(0, 6), max_size=3))
def test_stretches_give_each_step_once(detector, tones, rate, cuts):
    source = Source(tones(rate), rate)
    parts = [part for span in pairwise([0, *sorted(cuts), None]) for part in detector.scores(source, *span)]
    assert all(earlier.stop == later.first for earlier, later in pairwise(parts))
    assert joined(parts) == pytest.approx(joined(detector.scores(source)), abs=1e-4)


@given(st.lists(st.floats(0, 1, width=32), max_size=40), st.integers(0, 4), st.integers(0, 40))
def test_runs_match_a_walk_through_the_steps(values, gap, cut):
    expected = []
    for step, value in enumerate(values):
        if value > 0.5 and expected and step - expected[-1][2] <= gap:
            expected[-1] = (1, expected[-1][1], step + 1, max(value, expected[-1][3]))
        elif value > 0.5:
            expected.append((1, step, step + 1, value))
    decisions, scores = Decisions((1, 0.5), (0, 0), (0, gap)), np.float32([values, values]).T
    assert decisions.runs(scores).tolist() == expected
    assert decisions.join(decisions.runs(scores[:cut]), decisions.runs(scores[cut:], cut)).tolist() == expected


@given(st.lists(st.floats(0, 1, width=32), min_size=1, max_size=40))
def test_the_median_filter_wants_any_five_of_the_last_ten(values):
    smoothed = Decisions((0.5,), (0,), (0,), median=True).smooth(np.float32(values)[:, None])
    expected = [sum(value > 0.5 for value in values[max(0, step - 9) : step + 1]) >= 5 for step in range(len(values))]
    assert (smoothed[:, 0] > 0.5).tolist() == expected


def test_decisions_can_be_overridden_for_all_classes_or_one(detector, tones):
    def labels(**settings):
        return [event.label for event in detector.adjusted(**settings).detect(np.tile(tones(8000), 2), 8000)]

    assert labels(threshold=1) == []
    assert labels(threshold={"low": 1}) == ["high", "high"]
    assert labels(gap={"high": 3.5}) == ["low", "high", "low"]
    assert detector.adjusted(smoothing=0.5).describe()["decisions"]["low"]["smoothing_s"] == 0.5
    for settings, message in [
        ({"threshold": 50}, "from 0 to 1"),
        ({"gap": -1}, "from 0"),
        ({"gap": {"x": 1}}, "no class"),
    ]:
        with pytest.raises(InputError, match=message):
            detector.adjusted(**settings)


def test_missing_bandwidth_is_pointed_out(detector, tones, caplog):
    detector.detect(tones(7200), 7200)
    assert not caplog.text
    detector.detect(tones(6000), 6000)
    assert "nothing above 3000 Hz" in caplog.text


def test_the_band_limit_is_a_low_pass_without_delay():
    noise = np.random.default_rng(0).standard_normal(5000).astype(np.float32)
    taps = signal.firwin(129, CUTOFF, window=("kaiser", 9.5), scale=False)
    assert band_limiter(CUTOFF).push(noise, last=True) == pytest.approx(np.convolve(noise, taps, "same"), abs=1e-5)


def test_resampling_does_not_change_the_apgd_that_a_model_sees():
    noise = np.random.default_rng(0).normal(0, 0.1, 44_100).astype(np.float32)
    frontend = Frontend(parse_spec("apgd"), 44_100)
    sources = Source(noise, 44_100), Source(soxr.resample(noise, 44_100, 48_000), 48_000)
    own, resampled = (np.concatenate(list(frontend.rows(source)))[1:-1] for source in sources)
    assert np.linalg.norm(own - resampled) < 0.01 * np.linalg.norm(own)


def test_peak_normalisation_makes_gain_irrelevant(detector, tones):
    model = replace(detector, frontend=replace(detector.frontend, normalise_peak=True))
    assert model.detect(tones(8000) / 1024, 8000) == model.detect(tones(8000), 8000) != []
    assert model.detect(np.zeros(8000), 8000) == []
