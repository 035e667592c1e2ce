import numpy as np
import pytest
from hypothesis import given, strategies as st

from earmark.audio import as_mono, choose_channel, read
from earmark.errors import AudioError

A, B, C = np.random.default_rng(0).normal(0, 0.1, (3, 20_000))
EARLY = np.arange(20_000) < 8000
CASES = {
    "same": ([A, A], 0),
    "unrelated": ([A, B], 0),
    "one quieter": ([A, B / 10], 0),
    "silent": ([0 * A, 0 * A], 0),
    "opposite": ([A, -A], 1),
    "opposite and unequal": ([-0.7 * A + B / 10, A], 2),
    "dead": ([0 * A, A], 2),
    "dead with hiss and offset": ([A, B / 1000 + 0.3], 1),
    "one dead of three": ([A, B, 0 * C], 0),
    "one alive of three": ([0 * A, 0 * B, C], 3),
    "quiet but hears its own sound": ([A * EARLY, B[::-1] * EARLY[::-1] / 50], 0),
}


@pytest.mark.parametrize("case", CASES)
def test_files_and_arrays_get_the_same_channel(save, case, caplog):
    columns, channel = CASES[case]
    samples = np.column_stack(columns)
    path = save("x.wav", samples, subtype="FLOAT")
    assert choose_channel(path) == channel
    mono = read(path)[0]
    assert len(caplog.messages) == (channel != 0)
    np.testing.assert_allclose(mono, columns[channel - 1] if channel else samples.mean(axis=1), atol=1e-7)
    assert np.array_equal(as_mono(samples), mono)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "m4a"])
def test_the_choice_looks_past_a_silent_start(request, suffix, capfd):
    samples = np.zeros((600_000, 2), np.float32)
    samples[-20_000:] = np.sin(np.arange(20_000) / 10)[:, None] * [0.2, -0.2]
    path = request.getfixturevalue("save_media" if suffix == "m4a" else "save")(f"x.{suffix}", samples)
    assert choose_channel(path) != 0
    assert not capfd.readouterr().err


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_looking_through_an_mp3_prints_nothing(save, sound, rate, capfd):
    path = save("x.mp3", np.tile(sound(20_000, 2), (40, 1)), rate, bitrate_mode="CONSTANT", compression_level=0.9)
    assert choose_channel(path) == 0
    assert not capfd.readouterr().err


@pytest.mark.parametrize("at", range(100_000, 4_000_000, 700_001))
def test_one_click_in_digital_silence_does_not_cancel(at):
    samples = np.zeros((4_000_000, 2), np.int16)
    samples[at] = 16_384, -16_384
    assert as_mono(samples)[at] == 0.5


def test_a_given_channel_overrides_the_choice(save, caplog):
    path = save("x.wav", np.column_stack([A, -A]), subtype="FLOAT")
    assert not read(path, channel=0)[0].any()
    assert np.array_equal(read(path, channel=2)[0], -A.astype(np.float32))
    assert not caplog.messages


@given(st.sampled_from(["uint8", "int8", "int16", ">i2", "int32"]), st.integers(1, 5))
def test_integer_pcm_is_scaled_and_averaged(dtype, channels):
    limits = np.iinfo(dtype)
    samples = np.random.default_rng(0).integers(limits.min, limits.max, (500, channels)).astype(dtype)
    expected = (samples.astype(float) - limits.min) / 2 ** (limits.bits - 1) - 1
    mono = as_mono(samples)
    assert (mono.dtype, mono.flags.c_contiguous) == (np.float32, True)
    np.testing.assert_allclose(mono, expected.mean(axis=1), atol=1e-6)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros((2, 100)), "transpose"),
        (np.zeros((9, 2, 2)), r"has shape \(9, 2, 2\)"),
        ([1, 2], "holds int64"),
        (np.zeros(9, complex), "holds complex128"),
        ([[0.0], [0.0, 0.0]], "rows differ"),
        ([[0.1, 0.2], [np.nan, 0.5]], "sample 1 is NaN"),
        ([1e300], "sample 0 is infinite"),
    ],
)
def test_other_arrays_are_refused(samples, message):
    with pytest.raises(AudioError, match=f"clip: .*{message}"):
        as_mono(samples, "clip")
