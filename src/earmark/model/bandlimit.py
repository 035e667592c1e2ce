"""The low-pass filter through which a model hears everything.

Resamplers and codecs each leave the top of the spectrum empty in their own way, and `apgd` reacts strongly to that.
Removing that band from all audio, resampled or not, leaves nothing to tell them apart by.
"""

from functools import lru_cache, partial

import numpy as np

from earmark.model.windowed import Windowed
from earmark.support.arrays import Floats
from earmark.support.compiled import kernel

CUTOFF = 0.87
"""The default cutoff as a share of half the sample rate. The filter is shut by 0.92, where the resampler's edge is."""

REACH_SAMPLES = 64
_KAISER_BETA = 9.5  # 95 dB down


def band_limiter(cutoff: float) -> Windowed:
    """Return a stream that filters without delay, with `cutoff` as a share of half the sample rate."""
    return Windowed(partial(_filter, _taps(cutoff)), REACH_SAMPLES, REACH_SAMPLES, np.empty(0, np.float32))


@lru_cache(maxsize=4)
def _taps(cutoff: float) -> Floats:
    """Return the centre and right half of a symmetric windowed sinc."""
    window = np.kaiser(2 * REACH_SAMPLES + 1, _KAISER_BETA)[REACH_SAMPLES:]
    taps: Floats = (cutoff * np.sinc(cutoff * np.arange(REACH_SAMPLES + 1)) * window).astype(np.float32)
    return taps


def _filter(taps: Floats, samples: Floats) -> Floats:
    piece = 1024
    padded = np.zeros(-(-len(samples) // piece) * piece + 2 * REACH_SAMPLES, np.float32)
    padded[REACH_SAMPLES : REACH_SAMPLES + len(samples)] = samples
    filtered = np.empty((len(padded) // piece, piece), np.float32)
    _convolve(padded, taps, filtered)
    return filtered.ravel()[: len(samples)]


@kernel
def _convolve(padded: Floats, taps: Floats, filtered: Floats) -> None:
    # Whole pieces only, so that every sample is rounded by the same vector instructions wherever a block ends.
    piece = filtered.shape[1]
    for index in range(len(filtered)):
        centre, out = index * piece + REACH_SAMPLES, filtered[index]
        middle = padded[centre:]
        for at in range(piece):
            out[at] = taps[0] * middle[at]
        for tap in range(1, REACH_SAMPLES, 4):
            a, b, c, d = taps[tap], taps[tap + 1], taps[tap + 2], taps[tap + 3]
            left, right = padded[centre - tap - 3 :], padded[centre + tap :]
            for at in range(piece):
                out[at] += (
                    a * (left[at + 3] + right[at])
                    + b * (left[at + 2] + right[at + 1])
                    + c * (left[at + 1] + right[at + 2])
                    + d * (left[at] + right[at + 3])
                )
