"""A signal and its stationary surrogates, as the analytic signals that theta takes."""

from typing import Any

import numpy as np

from earmark.support.arrays import Floats

PEAK = 2.0**20
"""Every signal is scaled to this peak, so that gain cannot matter and float32 powers are never denormal."""


def random_phases(n_samples: int, seed: int, index: int) -> Floats:
    """Return the phases of surrogate number `index`: its own stretch of the seed's one stream, whoever asks."""
    n_bins = (n_samples + 1) // 2
    return 2 * np.pi * np.random.Generator(np.random.PCG64(seed).advance(index * n_bins)).random(n_bins)


def phasors(phases: Floats) -> Any:
    """Return the factors that turn a one-sided magnitude spectrum into a surrogate's; bins are the last axis."""
    factors = np.exp(1j * phases).astype(np.complex64)
    factors[..., 0] = 2 * factors[..., 0].real  # a real signal's DC has no phase, only a size
    return factors


class Spectrum:
    """The one-sided spectrum of some samples."""

    def __init__(self, samples: Floats) -> None:
        from scipy import fft

        self.n_samples = len(samples)
        self._bins = fft.rfft(samples.astype(np.float64) * (PEAK / (float(np.abs(samples).max()) or 1)))
        self._bins[1 : (self.n_samples + 1) // 2] *= 2
        self._magnitudes = np.abs(self._bins[: (self.n_samples + 1) // 2]).astype(np.complex64)

    def signal(self) -> Any:
        """Return the analytic signal, shape (1, n_samples). It is made in float64, since quiet stretches matter."""
        from scipy import fft

        return fft.ifft(self._bins[None], self.n_samples).astype(np.complex64)

    def surrogates(self, factors: Any) -> Any:
        """Return an analytic surrogate for each row of `phasors`."""
        from scipy import fft

        n_signals, n_bins = factors.shape
        bins = np.zeros((n_signals, self.n_samples), np.complex64)
        np.multiply(factors, self._magnitudes, out=bins[:, :n_bins])
        return fft.ifft(bins, overwrite_x=True)
