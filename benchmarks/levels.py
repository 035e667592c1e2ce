"""Sound levels through `earmark.measure_levels`, against whichever peers are installed, on a minute at 44.1 kHz.

    pip install pyoctaveband acoustic-toolbox pyfar mosqito

They are no dependencies of earmark, so give them an environment of their own. earmark always finds every broadband
figure, even where the peer is asked for LAeq alone. Peers' filters are designed beforehand where they allow it.
"""

from functools import partial
from importlib.util import find_spec

import numpy as np
from timing import best_of

import earmark
from earmark.audio import read

RATE = 44_100
LAEQ, BROADBAND, BANDS = "LAeq alone", "levels.csv's broadband figures", "third-octave bands"


def broadband(samples, a_weighted, c_weighted, fast):
    a, c = a_weighted(samples), c_weighted(samples)
    shown = fast(a)
    return a @ a, c @ c, samples @ samples, abs(c).max(), shown.max(), np.percentile(shown[:: RATE // 20], [10, 90])


def with_weightings(samples, a_weighted, c_weighted, fast=None):
    jobs = {LAEQ: lambda: np.mean(a_weighted(samples) ** 2)}
    return jobs | ({BROADBAND: partial(broadband, samples, a_weighted, c_weighted, fast)} if fast else {})


def pyoctaveband(samples):
    import pyoctaveband as peer

    # Its quicker weighting filters, which leave class 1 at high frequencies, and its bands at earmark's order.
    a, c = (peer.WeightingFilter(RATE, curve, high_accuracy=False).filter for curve in "AC")
    bank = peer.OctaveFilterBank(RATE, fraction=3, order=4, limits=[10, 16_000])
    return with_weightings(samples, a, c, partial(peer.time_weighting, fs=RATE)) | {
        BANDS: partial(bank.filter, samples)
    }


def acoustic_toolbox(samples):
    from acoustic_toolbox import signal
    from acoustic_toolbox.standards import iec_61672_1_2013 as meter

    a, c = (partial(meter.frequency_weighting, sample_frequency=RATE, weighting=curve) for curve in "AC")
    jobs = with_weightings(samples, a, c, lambda weighted: meter.time_weighted_level(weighted, RATE, "fast")[1])
    return jobs | {BANDS: partial(signal.third_octaves, samples, RATE)}  # from one transform of the whole


def pyfar(samples):
    import pyfar as peer

    signal = peer.Signal(samples, RATE)
    a = peer.dsp.filter.frequency_weighting_filter(None, "A", sampling_rate=RATE)
    bank = peer.dsp.filter.fractional_octave_bands(None, 3, sampling_rate=RATE, frequency_range=(20, 16_000), order=4)
    return {
        LAEQ: lambda: np.mean(a.process(signal).time ** 2),
        BANDS: lambda: np.mean(bank.process(signal).time ** 2, axis=-1),
    }


def mosqito(samples):
    from mosqito import noct_spectrum

    return {BANDS: partial(noct_spectrum, samples, RATE, 25, 16_000)}


def measure(data):
    samples = np.concatenate([read(path)[0] for path in sorted(data.glob("data/esc10/*/*.ogg"))[7::33]])
    rows = []
    for peer in (pyoctaveband, acoustic_toolbox, pyfar, mosqito):
        for job, theirs in peer(samples.astype(float)).items() if find_spec(peer.__name__) else ():
            ours = partial(earmark.measure_levels, samples, RATE, bands=job == BANDS)
            # They take turns, as a shared host's speed drifts by a third within seconds.
            turns = [(best_of(ours, 3), best_of(theirs, 1)) for _ in range(3 if job == BANDS else 15)]
            rows.append((f"{job}, 1 min", peer.__name__, *np.min(turns, axis=0)))
    return sorted(rows)
