"""Where in a clip its sound is heard, apart from padding and steady noise."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.support.arrays import Bools, Floats, Ints, to_samples

_HOP_S = 0.01
_MIN_HOP_SAMPLES = 16
_MIN_BAND_BINS = 6
_SILENT_POWER = 1e-14
_PADDING_RATIO = 1e-7  # of the loudest frame
_AUDIBLE_RATIO = 3e-4  # of the loudest frame
_FLOOR_FRAMES = 20
_FLOOR_PERCENTILE = 10
_RISEN, _DISTINCT, _STRIKING = 4, 16, 64  # times the floor of a band
_DEEPEST_DIP = 30  # how far single frames of noise commonly fall below its floor, with a margin
_MINOR_SHARE = 0.2
_PAUSE_FRAMES = 25


def audible_spans(blocks: Iterable[Floats], sample_rate: int) -> Ints:
    """Return the start and stop in samples of each sound in a clip, shape (n_spans, 2).

    A sound is what stands out from the clip's own floor in some band. Where nothing does, the clip is one steady
    sound, and all of it counts but its silence.

    Examples
    --------
    >>> audible_spans([np.zeros(8000), np.sin(np.arange(4000)), np.zeros(8000)], 8000).round(-3).tolist()
    [[8000, 12000]]
    """
    hop = max(to_samples(_HOP_S, sample_rate), _MIN_HOP_SAMPLES)
    powers, n_samples = _band_powers(blocks, hop)
    total = powers.sum(axis=1)
    if total.max() < _SILENT_POWER:
        return np.empty((0, 2), int)
    live = total > total.max() * _PADDING_RATIO
    heard = np.zeros(len(total), bool)
    heard[live] = _standing_out(powers[live])
    runs = _runs(heard)
    apart = runs[1:, 0] - runs[:-1, 1] > _PAUSE_FRAMES
    runs = np.column_stack([runs[np.r_[True, apart], 0], runs[np.r_[apart, True], 1]])
    spans: Ints = (runs * hop - hop // 2).clip(0, n_samples)
    return spans[np.flatnonzero(spans[:, 0] < spans[:, 1])]


def _band_powers(blocks: Iterable[Floats], hop: int) -> tuple[Floats, int]:
    """Return the power in each band of frames centred on every hop, and the number of samples."""
    edges = [0]
    while (edge := edges[-1] + max(_MIN_BAND_BINS, edges[-1] // 4)) <= hop - _MIN_BAND_BINS:
        edges.append(edge)
    window = (np.hanning(2 * hop) / hop).astype(np.float32)

    def powers(samples: Floats) -> Floats:
        frames = sliding_window_view(samples, 2 * hop)[::hop]
        spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window)
        return np.add.reduceat(spectra.real**2 + spectra.imag**2, edges, axis=1)

    rows, n_samples = [], 0
    held: Floats = np.zeros(hop, np.float32)
    for block in filter(len, blocks):
        if not n_samples:
            held += block[0]  # Padding with zeros would turn a constant offset into a click.
        n_samples += len(block)
        held = np.concatenate([held, block])
        if len(held) >= 2 * hop:
            rows.append(powers(held))
            held = held[len(rows[-1]) * hop :]
    return np.concatenate([*rows, powers(np.pad(held, (0, hop), mode="edge"))]), n_samples


def _standing_out(powers: Floats) -> Bools:
    """Mark the frames that rise above the floor, or all that are audible if the sound is steady."""
    total = powers.sum(axis=1)
    steady: Bools = total > total.max() * _AUDIBLE_RATIO
    if (width := min(_FLOOR_FRAMES, len(powers) // 5)) < 3:
        return steady
    floor = np.percentile(sliding_window_view(powers, width, axis=0).mean(axis=2), _FLOOR_PERCENTILE, axis=0)
    # Averages steady the floor of noise, but in a run of quick calls only single frames fall between them.
    floor = np.minimum(floor, _DEEPEST_DIP * np.percentile(powers, _FLOOR_PERCENTILE, axis=0))
    risen, distinct, striking = (
        np.sum(powers * (powers > floor * times), axis=1) for times in (_RISEN, _DISTINCT, _STRIKING)
    )
    faintest = max(risen.max(), floor.sum()) * _AUDIBLE_RATIO
    # The drops in rain and the beats of a rotor stand out a little, but hold little of the sound's energy.
    if distinct.sum() < _MINOR_SHARE * total.sum() and not _lasting(striking > faintest).any():
        return steady
    # The abrupt edge of a steady sound splashes into other bands too, but only briefly and weakly.
    certain = _lasting(distinct > faintest) | (distinct > floor.sum())
    heard = np.zeros(len(powers), bool)
    for start, stop in _runs(risen > faintest):
        heard[start:stop] = certain[start:stop].any()
    if heard.all() or not heard.any():
        return steady
    # Without growing louder, a siren keeps entering new bands, and a revving engine ends in one.
    lasting_or_at_an_end = heard.mean() > 0.2 or heard[:3].any() or heard[-3:].any()
    return steady if lasting_or_at_an_end and total[heard].mean() < 1.5 * total[~heard].mean() else heard


def _lasting(marked: Bools) -> Bools:
    """Keep the marks that have one on either side."""
    lasting: Bools = marked & np.append(marked[1:], False) & np.append(False, marked[:-1])
    return lasting


def _runs(marked: Bools) -> Ints:
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
