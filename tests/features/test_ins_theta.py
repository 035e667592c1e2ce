import csv
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import signal, special

from earmark.audio import read
from earmark.features.ins.surrogates import Spectrum, phasors, random_phases
from earmark.features.ins.theta import SCALES, Theta


def slow_theta(samples, scale, bin_step=1):
    analytic = signal.hilbert(np.asarray(samples, float))
    width = 2 * round(len(samples) * scale / 2) - 1
    n_fft = 2 ** int(np.ceil(np.log2(width)))
    t = np.linspace(-5, 5, width)
    spectra = 0
    for k in range(5):
        taper = special.hermite(k)(t) * np.exp(-(t**2) / 2)
        pieces = [analytic[at : at + width] * taper for at in range(0, len(samples) - width, (width + 1) // 8)]
        spectra += np.abs(np.fft.fft(pieces, n_fft)[:, : n_fft // 2 : bin_step]) ** 2 / (taper @ taper)
    mean = spectra.mean(axis=0)
    distances = []
    for local in spectra:
        p, q = local / local.sum(), mean / mean.sum()
        divergence = special.rel_entr(p, q).sum() + special.rel_entr(q, p).sum()
        distances.append(divergence * (1 + bin_step * np.abs(np.log(local / mean)).sum()))
    return np.var(distances)


def uneven_noise(n_samples, seed=0):
    rng = np.random.default_rng(seed)
    return signal.lfilter([1], [1, -0.8], rng.normal(size=n_samples)) * np.linspace(0.2, 1, n_samples)


@given(st.integers(400, 3000), st.floats(0.025, 0.5))
def test_theta_follows_its_definition(n_samples, scale):
    samples = uneven_noise(n_samples)
    assert Theta(n_samples, scale)(Spectrum(samples).signal()) == pytest.approx(slow_theta(samples, scale), rel=1e-3)


@pytest.mark.parametrize("width", [9, 15, 17, 33, 65, 127, 129, 257, 513, 1025, 2049, 4097, 8193, 32769])
def test_every_transform_size(width):
    samples = uneven_noise(4 * (width + 1))
    assert Theta(len(samples), 0.25)(Spectrum(samples).signal()) == pytest.approx(slow_theta(samples, 0.25), rel=1e-3)


@pytest.mark.parametrize("n_signals", [1, 2, 4, 8])
@pytest.mark.parametrize("bin_step", [1, 2, 4])
def test_signals_share_lanes_without_mixing_and_bins_can_be_skipped(n_signals, bin_step):
    batch = [uneven_noise(3000, seed) for seed in range(n_signals)]
    signals = np.concatenate([Spectrum(samples).signal() for samples in batch])
    found = Theta(3000, 0.13, n_signals=n_signals, bin_step=bin_step)(signals)
    assert found == pytest.approx([slow_theta(samples, 0.13, bin_step) for samples in batch], rel=1e-3)


def test_the_kernel_is_never_given_a_signal_that_it_would_read_past():
    with pytest.raises(ValueError, match=r"shape \(1, 3000\)"):
        Theta(3000, 0.1)(Spectrum(uneven_noise(2999)).signal())


def test_eight_lanes_without_any_processor_extension(tmp_path):
    code = (
        "import numpy as np, sys; from earmark import stationarity; from earmark.features import lanes;"
        "print(lanes.LANES, *stationarity(np.load(sys.argv[1]), [0.01, 0.02, 0.3], 2).theta)"
    )
    samples = uneven_noise(2000)
    np.save(tmp_path / "samples.npy", samples)
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "samples.npy"], env=plain, text=True)
    expected = [8, *(slow_theta(samples, scale) for scale in [0.01, 0.02, 0.3])]
    assert [float(word) for word in printed.split()] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("n_samples", [1000, 1001])
def test_a_surrogate_is_analytic_and_keeps_the_magnitude_spectrum(n_samples):
    spectrum = Spectrum(uneven_noise(n_samples))
    (original,), (surrogate,) = spectrum.signal(), spectrum.surrogates(phasors(random_phases(n_samples, 0, 3))[None])
    assert np.abs(np.fft.fft(surrogate)[1:500]) == pytest.approx(np.abs(np.fft.fft(original)[1:500]), rel=1e-3)
    assert np.abs(signal.hilbert(surrogate.real) - surrogate).max() < 1e-5 * np.abs(surrogate).max()
    assert abs(np.corrcoef(original.real, surrogate.real)[0, 1]) < 0.3


def test_theta_matches_the_authors_values(shared):
    with (shared / "reference" / "theta_pyins.csv").open() as table:
        _, *rows = csv.reader(table)
    assert rows
    for name, start, *expected in rows:
        analytic = Spectrum(read(shared / "data" / "esc10" / name)[0][int(start) :][:17640]).signal()
        found = [Theta(17640, scale)(analytic)[0] for scale in SCALES]
        assert found == pytest.approx([float(value) for value in expected], rel=2e-3)
