"""How the sound of each band and frame is shared among the events that are heard in it, and the residual.

Each event has one spectrum, and a gain in each frame. These are fitted to lower the Itakura-Saito divergence, over a
residual that is measured between the events. At first the gains are held level, so that an event gets only what it
clearly adds to the sound before and after it. Then three weak priors settle what the overlap leaves open: a gain is
like its neighbours, and like its event's mean, as far as that event has shown itself steady; and a spectrum is like
those of the other events of its class.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.metrics.spans import ranges
from earmark.sound_levels.third_octaves import CENTRES_HZ
from earmark.support.arrays import Bools, Floats, Ints
from earmark.support.compiled import kernel

_LEVEL_ROUNDS, _FREE_ROUNDS, _ROUNDS_TO_SETTLE = 10, 25, 3
# Priors are weighed in bands' worth of evidence.
_LIKE_NEIGHBOURS, _LIKE_MEAN, _LIKE_CLASS = 0.7, 0.12, 1.5
_MOST_OF_CLASS = 4  # Each other event of a class adds to its prior, up to this many.
# The variance of the logarithm of an event's gains. Until it is heard clearly, an event is taken to be unsteady.
_LEAST_VARIANCE, _FIRST_VARIANCE, _FIRST_FRAMES = 0.02, 8, 0.3
_WEIGHTS = np.minimum(CENTRES_HZ / 1000, 1).astype(np.float32)  # A narrow band's level is less sure.
_RESIDUAL_FRAMES = 100
_FLOOR = np.float32(1e-12)
_ZERO: Any = np.float32(0)  # Sums of float32 vectorise twice as wide.


@dataclass(frozen=True)
class Shares:
    """A row for each `frame` of each `event`, in order, with its share of every band; and the residual's, by frame."""

    event: Ints
    frame: Ints
    bands: Floats
    residual: Floats
    free: Bools
    """Whether each frame has no event."""


def share_out(power: Floats, first: Ints, stop: Ints, classes: Ints) -> Shares:
    """Share out `power`, shape (n_frames, n_bands), among events that last from frames `first` up to `stop`.

    Where no frame is free of events, the residual cannot be known, and is given nothing.
    """
    event, frame = ranges(first, stop)
    crowd = np.bincount(frame, minlength=len(power))
    scale = power.mean(axis=0)
    # The divergence does not depend on a band's scale, and float32 has too little range for its square otherwise.
    power = np.maximum(power / np.where(scale > 0, scale, 1), _FLOOR).astype(np.float32)
    residual = _residual(power, crowd == 0)
    if not len(event):
        return Shares(event, frame, power[:0], np.ones_like(power), crowd == 0)
    edges = np.r_[0, np.cumsum(stop - first)]
    # A spectrum starts from what stands above the residual, most of all where its event has little company.
    excess = np.maximum(power - residual, residual / 100)[frame]
    trust = (1 / crowd[frame, None] ** 2).astype(np.float32)
    spectra = np.add.reduceat(excess * trust, edges[:-1]) / np.add.reduceat(trust, edges[:-1])
    busy = crowd > 0
    row = np.cumsum(busy)[frame] - 1
    gains = _fit(power[busy], residual[busy], row, edges, spectra, classes, _WEIGHTS * (scale > 0))
    whole = residual.copy()
    whole[busy] = _modelled(residual[busy], row, edges, gains, spectra)
    return Shares(event, frame, gains[:, None] * spectra[event] / whole[frame], residual / whole, ~busy)


def _residual(power: Floats, free: Bools) -> Floats:
    """Return the residual in every frame, from the medians of the free frames nearby, which a missed sound spares."""
    if not free.any():
        return np.full_like(power, _FLOOR)
    groups = np.array_split(np.flatnonzero(free), max(1, round(free.sum() / _RESIDUAL_FRAMES)))
    medians = np.array([np.sort(power[group], axis=0)[len(group) // 2] for group in groups])
    place = np.interp(np.arange(len(power)), [group.mean() for group in groups], np.arange(len(groups)))
    before, part = place.astype(int), (place % 1).astype(np.float32)[:, None]
    return np.asarray(medians[before] * (1 - part) + medians[np.minimum(before + 1, len(groups) - 1)] * part)


@kernel
def _fit(
    power: Floats, residual: Floats, row: Ints, edges: Ints, spectra: Floats, classes: Ints, weights: Floats
) -> Floats:
    """Improve the `spectra` in place, and return the gains. Event k's lie from `edges[k]`, and are heard in `row`."""
    gains, firmness = np.ones(len(row), np.float32), np.full((len(spectra), 2), 1 / _FIRST_VARIANCE)
    pulls = _LIKE_CLASS * np.minimum(np.bincount(classes)[classes] - 1, _MOST_OF_CLASS)
    for done in range(_LEVEL_ROUNDS + _FREE_ROUNDS):
        whole, level = _modelled(residual, row, edges, gains, spectra), done < _LEVEL_ROUNDS
        if not level:
            for event in range(len(spectra)):
                own = slice(edges[event], edges[event + 1])
                steady = _update_gains(power, whole, row[own], gains[own], spectra[event], weights, firmness[event])
                if done >= _LEVEL_ROUNDS + _ROUNDS_TO_SETTLE:
                    firmness[event, 0], firmness[event, 1] = steady
        usual = _like_class(spectra, classes, weights)
        for event in range(len(spectra)):
            own = slice(edges[event], edges[event + 1])
            step = _spectrum_step(power, whole, row[own], gains[own], spectra[event], usual[event], pulls[event], level)
            for at in range(edges[event], edges[event + 1]):
                here, gain = np.uintp(row[at]), gains[at]
                for band in range(len(step)):
                    whole[here, band] += gain * step[band]
            for band in range(len(step)):
                spectra[event, band] += step[band]
    return gains


@kernel
def _modelled(residual: Floats, row: Ints, edges: Ints, gains: Floats, spectra: Floats) -> Floats:
    whole = residual.copy()
    for event in range(len(spectra)):
        for at in range(edges[event], edges[event + 1]):
            here, gain = np.uintp(row[at]), gains[at]
            for band in range(whole.shape[1]):
                whole[here, band] += gain * spectra[event, band]
    return whole


@kernel
def _update_gains(
    power: Floats, whole: Floats, row: Ints, gains: Floats, spectrum: Floats, weights: Floats, firmness: Floats
) -> tuple[float, float]:
    """Update one event's gains and the `whole`, and return how steady it is from frame to frame, and over its length.

    Each gain sees those that were updated before it. Updated all at once, they overshoot together and swing.
    """
    logs = np.log(gains)
    middle = logs.mean()
    mean, previous, jitter, spread, evidence = np.exp(middle), gains[0], 0.0, 0.0, 0.0
    for at in range(len(gains)):
        here, gain, after = np.uintp(row[at]), gains[at], min(at + 1, len(gains) - 1)
        up = down = clear = _ZERO
        for band in range(len(spectrum)):
            inverse = np.float32(1) / whole[here, band]
            share = gain * spectrum[band] * inverse
            up += weights[band] * share * power[here, band] * inverse
            down += weights[band] * share
            clear += weights[band] * share * share
        near = np.sqrt(previous * gains[after])
        to_near, to_mean = (
            2 * _LIKE_NEIGHBOURS * firmness[0] / (near + gain),
            2 * _LIKE_MEAN * firmness[1] / (mean + gain),
        )
        ratio = (up + to_near * near + to_mean * mean) / (down + (to_near + to_mean) * gain)
        # Small steps are made half as long again, which saves rounds.
        gains[at] = max(gain * max(ratio, 0.25) * np.sqrt(min(max(ratio, 0.25), 4)), _FLOOR)
        previous = gains[at]
        for band in range(len(spectrum)):
            whole[here, band] += (previous - gain) * spectrum[band]
        # Only frames in which the event stands out say how steady it is.
        weight = (clear / (clear + 2)) ** 2
        jitter += weight * (2 * logs[at] - logs[max(at - 1, 0)] - logs[after]) ** 2
        spread += weight * (logs[at] - middle) ** 2
        evidence += weight
    least = _LEAST_VARIANCE * evidence + _FIRST_VARIANCE * _FIRST_FRAMES
    return (evidence + _FIRST_FRAMES) / (jitter + least), (evidence + _FIRST_FRAMES) / (spread + least)


@kernel
def _spectrum_step(
    power: Floats, whole: Floats, row: Ints, gains: Floats, spectrum: Floats, usual: Floats, pull: float, level: bool
) -> Floats:
    """Return what to add to one event's spectrum.

    With `level` gains it is Newton's step, less a standard error where others share the band: the multiplicative update
    that follows would leave a quiet sound with a tenth of any loud one that it lies within.
    """
    slope, curve = np.zeros_like(spectrum), np.zeros_like(spectrum)
    shares, scatter = np.zeros_like(spectrum), np.zeros_like(spectrum)
    for at in range(len(gains)):
        here, gain = np.uintp(row[at]), gains[at]
        for band in range(len(spectrum)):
            inverse = np.float32(1) / whole[here, band]
            share, miss = gain * spectrum[band] * inverse, power[here, band] * inverse - np.float32(1)
            slope[band] += share * miss
            curve[band] += share * share
            shares[band] += share
            scatter[band] += (share * miss) ** 2
    for band in range(len(spectrum)):
        now = spectrum[band]
        push = slope[band] + pull * 2 * (usual[band] - now) / (usual[band] + now)
        if level:
            push -= np.sqrt(scatter[band]) * (1 - curve[band] / shares[band])
        change = push / ((curve[band] if level else shares[band]) + pull + _FLOOR)
        slope[band] = max(now * min(max(change, -0.5), 1), _FLOOR - now)
    return slope


@kernel
def _like_class(spectra: Floats, classes: Ints, weights: Floats) -> Floats:
    """Return for each event the mean shape of the others of its class, at its own level; or zeros if it has none."""
    logs, usual = np.log(spectra), np.zeros_like(spectra)
    sums, counts = np.zeros((classes.max() + 1, spectra.shape[1]), np.float32), np.bincount(classes)
    for event in range(len(spectra)):
        sums[classes[event]] += logs[event]
    for event in range(len(spectra)):
        if counts[classes[event]] > 1:
            others = (sums[classes[event]] - logs[event]) / np.float32(counts[classes[event]] - 1)
            usual[event] = np.exp(others + ((logs[event] - others) * weights).sum() / max(weights.sum(), _FLOOR))
    return usual
