import io

import numpy as np
import pytest
import soundfile

from earmark.audio import clip_slowdown, encode_clip, read, write_audio
from earmark.errors import AudioError


@pytest.mark.parametrize("name", ["x.wav", "x.FLAC"])
def test_16_bit_samples_survive_writing(tmp_path, name):
    samples = np.arange(-32_768, 32_768).reshape(-1, 2) / 32_768
    write_audio(tmp_path / name, samples, 500_000)
    written, rate = soundfile.read(tmp_path / name)
    assert rate == 500_000
    assert np.array_equal(written, samples)


def test_loud_samples_are_not_clipped(tmp_path):
    write_audio(tmp_path / "x.wav", [0.5, -3.0], 8000)
    assert read(tmp_path / "x.wav")[0].tolist() == [0.5, -3.0]


@pytest.mark.parametrize(
    ("name", "samples", "message"),
    [
        ("x.mp3", [0.0], "written as .wav or .flac"),
        ("x.wav", [np.nan], "is NaN"),
        ("x.flac", [2.0], "cannot hold a peak of 2"),
        ("x.flac", np.zeros((20, 9)), "cannot be written"),
    ],
)
def test_a_refused_write_leaves_nothing(tmp_path, name, samples, message):
    with pytest.raises(AudioError, match=message):
        write_audio(tmp_path / name, samples, 8000)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("rate", "tone_hz"), [(2000, 300), (22_050, 9000), (96_000, 12_000), (384_000, 110_000)])
def test_a_faint_clip_of_any_rate_can_be_heard(rate, tone_hz):
    encoded, media_type = encode_clip(1e-3 * np.sin(2 * np.pi * tone_hz * np.arange(rate // 2) / rate), rate)
    heard, heard_rate = soundfile.read(io.BytesIO(encoded))
    assert media_type == "audio/mpeg"
    assert len(heard) / heard_rate == pytest.approx(clip_slowdown(rate) / 2, abs=0.01)
    peak_hz = np.abs(np.fft.rfft(heard)).argmax() * heard_rate / len(heard)
    assert peak_hz == pytest.approx(tone_hz / clip_slowdown(rate), rel=0.01)
    assert 0.3 < heard.std() < 0.6
