"""Theta: the variance over time of the distance between the local and the mean multitaper spectrum."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from earmark.errors import InputError
from earmark.support.arrays import Floats, Ints, aligned

SCALES = (0.003, 0.006, 0.012, 0.025, 0.042, 0.083, 0.125, 0.2, 0.4)
N_TAPERS = 5
MIN_WIDTH = 9

THETA_FLOOR = 1e-4
"""Thetas below this count as equal: silence, DC and pure tones would compare one rounding error with another."""


def window_width(n_samples: int, scale: float) -> int:
    """Return the odd number of samples in a window of this scale.

    Examples
    --------
    >>> window_width(17640, 0.003)
    51
    """
    return round(n_samples * scale / 2) * 2 - 1


def require_room(n_samples: int, scales: Iterable[float], subject: str, remedy: str) -> None:
    """Refuse a scale whose window is too short to hold the tapers."""
    scale = min(scales)
    if window_width(n_samples, scale) < MIN_WIDTH:
        raise InputError(
            f"{subject}: scale {scale:g} needs more than {MIN_WIDTH / scale:.0f} samples, not {n_samples}; {remedy}"
        )


def index(theta: Floats, null: Floats) -> Floats:
    """Return INS from the signal's theta and the surrogates' mean theta."""
    return np.asarray(np.sqrt(np.maximum(theta, THETA_FLOOR) / np.maximum(null, THETA_FLOOR)))


def hermite_tapers(width: int) -> Floats:
    """Return the first Hermite functions from -5 to 5, each of unit energy, shape (N_TAPERS, width)."""
    t = np.linspace(-5, 5, width)
    tapers = np.empty((N_TAPERS, width), np.float32)
    before, taper = np.zeros(width), np.exp(-t * t / 2)
    for k in range(N_TAPERS):
        tapers[k] = taper / np.sqrt(np.sum(taper * taper))
        before, taper = taper, 2 * t * taper - 2 * k * before
    return tapers


def _twiddles(size: int) -> Floats:
    """Return the three twiddle factors of offset j in a radix-4 pass of stride s, as pairs in row s + j."""
    table = np.zeros((size // 2, 3), np.complex64)
    step = size // 4
    while step >= 4:
        table[step : 2 * step] = np.exp(-0.5j * np.pi / step * np.outer(np.arange(step), [1, 2, 3]))
        step //= 4
    return table.view(np.float32)


class Theta:
    """Computes theta at one scale for signals of one length. It keeps no state, so threads may share it.

    Parameters
    ----------
    n_samples, scale
        The length of the signals, and the fraction of it in one window.
    n_signals : int
        How many signals each call takes: 1, 2, 4 or 8.
    max_columns : int, optional
        Use only this many of the spectrogram's columns, evenly spread.
    bin_step : int
        Use only every so many bins: 1, 2 or 4. But at least 32 are kept, if there are that many.
    """

    def __init__(
        self, n_samples: int, scale: float, *, n_signals: int = 1, max_columns: int | None = None, bin_step: int = 1
    ) -> None:
        from earmark.features.ins.kernel import MAX_BIN_STEP
        from earmark.features.lanes import LANES

        width = window_width(n_samples, scale)
        n_fft = 1 << (width - 1).bit_length()
        self._size = max(n_fft // min(bin_step, MAX_BIN_STEP), min(n_fft, 64))
        self._tapers, self._twiddles = hermite_tapers(width), _twiddles(self._size)
        columns: Ints = np.arange(0, n_samples - width, (width + 1) // 8)
        if max_columns is not None and max_columns < len(columns):
            covered = (np.arange(max_columns) + 0.5) * len(columns) / max_columns - 0.5
            columns = np.rint(covered * columns[1]).astype(int)
        starts = (columns[:, None] + n_samples * np.arange(n_signals)).ravel()
        padding = (0, -len(starts) % LANES)
        self._starts = np.pad(starts, padding).reshape(-1, LANES)
        self._weights = np.pad(np.full(len(starts), 1 / len(columns), np.float32), padding).reshape(-1, LANES)
        self._shape, self._bin_step = (n_signals, n_samples), n_fft // self._size

    def __call__(self, signals: Any) -> Floats:
        """Return the theta of each complex64 analytic signal in an array of shape (n_signals, n_samples)."""
        from earmark.features.ins.kernel import GAP, MAX_BIN_STEP, distance_variances, local_spectra

        if signals.shape != self._shape or signals.dtype != np.complex64 or not signals.flags.c_contiguous:
            raise InputError(f"expected contiguous complex64 of shape {self._shape}, not {signals.shape}")
        n_groups, lanes = self._starts.shape
        windows = aligned((self._tapers.shape[1] + 4 * MAX_BIN_STEP * GAP, lanes), np.complex64)
        work = aligned((self._size, lanes), np.complex64)
        power = aligned((n_groups, self._size // 2, lanes), np.float32)
        local_spectra(signals, self._starts, self._tapers, self._twiddles, windows, work, power)
        results = np.empty((n_groups, lanes), np.float32)
        distance_variances(power, self._weights, len(signals), self._bin_step, work.view(np.float32), results)
        return results[0, : len(signals)].astype(np.float64)
