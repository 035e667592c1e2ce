"""Samples to audio files, and to clips for web pages."""

import io
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import ArrayLike

from earmark.audio.channels import as_block, as_mono, check_values, to_mono
from earmark.audio.limits import check_rate
from earmark.audio.resampling import resampled
from earmark.errors import AudioError
from earmark.support.files import PathLike, written_whole

_MP3_RATES_HZ = (16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
_MAX_AUDIBLE_RATE_HZ = 96_000
_TIME_EXPANSION = 10


def write_audio(path: PathLike, samples: ArrayLike, sample_rate: int) -> None:
    """Write a `.wav` or `.flac` file, whole or not at all.

    Parameters
    ----------
    path
        The file to write or replace. Its folder is made if need be.
    samples
        Shape (n_samples,) or (n_samples, n_channels), with full scale at 1. They are written as 16-bit PCM, unless
        they exceed full scale: they are never clipped, so a WAV file then holds floats.
    sample_rate
        In Hz.

    Raises
    ------
    AudioError
        If the suffix is another, a sample is not finite, or FLAC would have to clip.

    Examples
    --------
    >>> write_audio("tone.flac", np.sin(np.arange(8000)) / 2, 8000)
    >>> soundfile.info("tone.flac").duration
    1.0
    """
    suffix = Path(path).suffix.lower()
    if suffix not in {".wav", ".flac"}:
        raise AudioError(f"{path}: audio is written as .wav or .flac; end the name with one of those")
    check_rate(sample_rate, path)
    block = as_block(samples, str(path))
    channels = [to_mono(block, channel + 1) for channel in range(block.shape[1])]
    for mono in channels:
        check_values(mono, path)
    block = np.column_stack(channels)
    if (peak := np.abs(block).max(initial=0)) <= 1:
        block = np.rint(block * 32768).clip(max=32767).astype(np.int16)
    elif suffix == ".flac":
        raise AudioError(f"{path}: FLAC cannot hold a peak of {peak:.3g} times full scale; scale it down or use .wav")
    container = "FLAC" if suffix == ".flac" else "WAV" if block.nbytes < 4e9 else "RF64"
    try:
        with written_whole(path) as draft, draft.open("wb") as file:
            subtype = "PCM_16" if peak <= 1 else "FLOAT"
            soundfile.write(file.fileno(), block, int(sample_rate), subtype, format=container, closefd=False)
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{path}: cannot be written ({error.error_string})") from error


def clip_slowdown(sample_rate: float) -> int:
    """Return how many times slower than life `encode_clip` plays audio of this rate."""
    return _TIME_EXPANSION if sample_rate > _MAX_AUDIBLE_RATE_HZ else 1


def encode_clip(samples: ArrayLike, sample_rate: float) -> tuple[bytes, str]:
    """Return a clip to listen to in a browser, as MP3 bytes and their media type.

    The peak is brought to 3 dB below full scale, since field recordings are often faint. Audio sampled above
    96 kHz plays ten times slower, as in a time-expansion bat detector, which makes ultrasound audible.

    Parameters
    ----------
    samples
        Shape (n_samples,) or (n_samples, n_channels).
    sample_rate
        In Hz.

    Returns
    -------
    bytes, str
        A mono MP3, and "audio/mpeg".

    Raises
    ------
    AudioError
        If the rate is beyond the limits, or a sample is not finite.

    Examples
    --------
    >>> encode_clip(np.zeros(8000), 8000)[1]
    'audio/mpeg'
    """
    check_rate(sample_rate)
    mono = as_mono(samples)
    played_rate = sample_rate / clip_slowdown(sample_rate)
    rate = next((rate for rate in _MP3_RATES_HZ if rate >= played_rate), _MP3_RATES_HZ[-1])
    # The added sample gives an empty clip a frame, without which it is no MP3.
    mono = np.concatenate([*resampled([mono], played_rate, rate), np.zeros(1, np.float32)])
    mono *= 0.7 / max(float(np.abs(mono).max()), 1e-6)
    encoded = io.BytesIO()
    soundfile.write(encoded, mono, rate, format="MP3", bitrate_mode="VARIABLE", compression_level=0.5)
    return encoded.getvalue(), "audio/mpeg"
