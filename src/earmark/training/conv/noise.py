"""Steady noises and silence, which a detector learns are nothing."""

from collections.abc import Iterator

import numpy as np

from earmark.model import Frontend, Source
from earmark.support.arrays import Floats

_LENGTH_S = 15
_COLOURS = ((0.0, 1), (0.0, 50), (1.0, 1), (1.0, 30), (1.5, 50), (2.0, 1), (2.0, 10), (2.0, 50))
"""The exponent with which power falls, from white through pink to brown, and the hertz below which it is flat."""


def noise_rows(frontend: Frontend) -> Iterator[Floats]:
    """Yield the features of each colour of noise, and last of silence."""
    rate, rng = frontend.sample_rate, np.random.default_rng(0)
    hz = np.fft.rfftfreq(_LENGTH_S * rate, 1 / rate)
    for exponent, flat_hz in _COLOURS:
        spectrum = np.fft.rfft(rng.standard_normal(_LENGTH_S * rate)) * np.maximum(hz, flat_hz) ** (-exponent / 2)
        noise = np.fft.irfft(spectrum)
        yield frontend.cached_rows(Source(noise / noise.std() * 10 ** rng.uniform(-3, -1.5), rate))
    yield frontend.cached_rows(Source(np.zeros(2 * rate), rate))
