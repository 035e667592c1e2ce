import numpy as np
import pytest
import soundfile
from hypothesis import example, given, strategies as st

from earmark import extract, extract_file
from earmark.errors import InputError
from earmark.features import FeatureStream, parse_spec, rows_of

RATE = 8000
SAMPLES = np.random.default_rng(0).standard_normal(9000).astype(np.float32)
SPECS = [
    "logmel",
    "mfcc(context=2)+apgd-dct(order=12)",
    "mfcc(frame=0.4,context=1)+logmel(frame=0.031,hop=0.031,context=3)+apgd(frame=0.07,order=4)",
]


@example(SPECS[1], 600, [400])  # two frames come from the FFT in another order in memory than one
@given(st.sampled_from(SPECS), st.integers(1, len(SAMPLES)), st.lists(st.integers(0, len(SAMPLES)), max_size=12))
def test_blocks_equal_the_whole(spec, length, cuts):
    blocks = np.split(SAMPLES[:length], sorted(cuts))
    rows = np.concatenate(list(rows_of(blocks, FeatureStream(parse_spec(spec), RATE))))
    np.testing.assert_array_equal(rows, extract(SAMPLES[:length], RATE, spec).values)


@given(st.sampled_from(SPECS), st.integers(0, 1600))
def test_a_stream_that_starts_late_keeps_the_frames_of_the_whole(spec, start):
    stream = FeatureStream(parse_spec(spec), RATE, start)
    first = stream.next_frame
    rows = np.concatenate(list(rows_of([SAMPLES[start:]], stream)))
    whole = extract(SAMPLES, RATE, spec).values
    assert first + len(rows) == len(whole)
    np.testing.assert_array_equal(rows[-8:], whole[-8:])


def test_lengths_across_a_frame_boundary():
    assert [len(extract(SAMPLES[:n], RATE, "logmel").times) for n in (1, 399, 400, 599, 600, 601)] == [1, 1, 1, 1, 2, 2]


def test_a_coarser_member_gives_its_nearest_frame():
    fine, coarse = (extract(SAMPLES, RATE, spec) for spec in ("logmel(frame=0.046)", "mfcc(frame=0.4)"))
    joined = extract(SAMPLES, RATE, "mfcc(frame=0.4)+logmel(frame=0.046)")
    nearest = np.abs(fine.times[:, None] - coarse.times - 1e-9).argmin(axis=1)
    np.testing.assert_array_equal(joined.times, fine.times)
    np.testing.assert_array_equal(joined.values, np.hstack([coarse.values[nearest], fine.values]))
    assert joined.names == coarse.names + fine.names


def test_context_repeats_the_first_and_last_frames():
    plain, wide = (extract(SAMPLES, RATE, spec) for spec in ("logmel(bands=2)", "logmel(bands=2,context=1)"))
    padded = np.pad(plain.values, ((1, 1), (0, 0)), "edge")
    np.testing.assert_array_equal(wide.values, np.hstack([padded[:-2], padded[1:-1], padded[2:]]))
    assert wide.names == ["logmel_0@-1", "logmel_1@-1", "logmel_0", "logmel_1", "logmel_0@+1", "logmel_1@+1"]


def test_times_do_not_drift_in_an_hour():
    stream, second = FeatureStream(parse_spec("logmel(bands=1)"), 44_100), np.zeros(44_100, np.float32)
    click = np.r_[np.float32(1), second[1:]]
    levels = np.concatenate(list(rows_of([*[second] * 3599, click], stream)))
    assert stream.grid.centres(levels.argmax()) == pytest.approx(3599, abs=0.025)


def test_a_stretch_of_a_file_counts_time_from_the_start_of_the_file(tmp_path):
    soundfile.write(tmp_path / "a.wav", SAMPLES, RATE, "FLOAT")
    stretch = extract_file(tmp_path / "a.wav", "mfcc", start=0.5, duration=0.25)
    expected = extract(SAMPLES[4000:6000], RATE, "mfcc")
    np.testing.assert_array_equal(stretch.values, expected.values)
    assert stretch.times == pytest.approx(expected.times + 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 60}, "cannot start at 60 s"),
        ({"start": np.nan}, "cannot start at nan s"),
        ({"start": 0.5, "duration": -0.1}, "duration must be more than 0 s"),
    ],
)
def test_a_stretch_outside_a_file_is_refused_and_not_taken_for_silence(tmp_path, options, message):
    soundfile.write(tmp_path / "a.wav", SAMPLES, RATE, "FLOAT")
    with pytest.raises(InputError, match=message):
        extract_file(tmp_path / "a.wav", **options)


@pytest.mark.parametrize("spec", [*SPECS, " LogMel ( bands = 8 , ) + ins(scales=2)"])
def test_a_spec_survives_being_printed(spec):
    assert parse_spec(str(parse_spec(spec))) == parse_spec(spec)


def test_a_feature_used_twice_has_distinct_names():
    assert parse_spec("logmel(bands=1)+logmel(bands=1,frame=1e+0)").names() == ["logmel_0", "logmel_0#2"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("logmell", "unknown feature 'logmell'.*did you mean logmel"),
        ("apgd(oder=3)", "apgd has no setting 'oder'.*order"),
        ("apgd(order=2.5)", "order must be a whole number"),
        ("apgd(order=100000000)", "order must be from 1 to 256"),
        ("apgd(order=2,order=3)", "each setting once"),
        ("apgd(20)", "name=value"),
        ("apgd(frame=0.002)", "order 40 needs a frame longer"),
        ("logmel(frame=nan)", "frame must be from"),
        ("logmel(frame=50)", "frame must be from"),
        ("logmel(hop=0)", "hop must be from"),
        ("logmel(fmax=5000)", "from 0 to 4000 Hz"),
        ("mfcc(n=41)", "n must be from 1 to 40"),
        ("apgd(context=20)", "20992 columns"),
        ("logmel+", "cannot read"),
        ("logmel(", "cannot read"),
        ("", "cannot read"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(spec, message):
    with pytest.raises(InputError, match=message):
        extract(SAMPLES, RATE, spec)


@pytest.mark.parametrize("rate", [0, -1, 44.1, 8000.5, None, float("nan")])
def test_a_bad_rate_is_refused(rate):
    with pytest.raises(InputError, match="sample rate"):
        extract(SAMPLES, rate, "logmel")
