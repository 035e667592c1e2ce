import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import signal
from sound_levels.signals import noise, placed, rows_of, tone

from earmark import levels, measure_levels
from earmark.audio import Source
from earmark.errors import InputError
from earmark.sound_levels.measuring import MeasuringPlan, measure
from earmark.sound_levels.meter import log_frames
from earmark.sound_levels.table import band_column
from earmark.sound_levels.third_octaves import CENTRES_HZ, NOMINAL_HZ, ThirdOctaves, whole_bands

RATES = [16_000, 44_100, 48_000, 96_000]


def total(samples, rate, **options):
    (row,) = measure_levels(samples, rate, full_scale=100, **options)
    return row


def analogue(curve):
    poles = -2 * np.pi * np.array([20.6, 20.6, 12194, 12194, *[107.7, 737.9] * (curve == "A")])
    zeros = np.zeros(len(poles) - 2)
    return zeros, poles, 1 / abs(signal.freqs_zpk(zeros, poles, 1, [2000 * np.pi])[1][0])


@pytest.mark.parametrize("rate", [8000, 22_050, *RATES, 192_000])
def test_tones_are_weighted_as_by_the_analogue_filters_and_fill_their_own_bands(rate):
    for band in [*range(0, whole_bands(rate), 4), whole_bands(rate) - 1]:
        hertz = CENTRES_HZ[band]
        row = total(tone(np.ceil(max(hertz, 50)) / hertz, 80, hertz, rate, phase=1) + 0.2, rate, bands=True)
        for curve in "AC":
            gain = abs(signal.freqs_zpk(*analogue(curve), [2 * np.pi * hertz])[1][0])
            assert row[f"L{curve}eq"] == pytest.approx(80 + 20 * np.log10(gain), abs=0.1)
        assert [row["LZeq"], row[band_column(NOMINAL_HZ[band])]] == pytest.approx(
            [80, 80], abs=0.3 if hertz < 20 else 0.1
        )
        distant = [row[band_column(each)] for each in NOMINAL_HZ[: whole_bands(rate)] if not 0.3 < each / hertz < 3.3]
        assert max(distant) < 80 - 60
        assert row[band_column(20_000)] is None or rate >= 48_000


def test_every_figure_agrees_with_a_slow_meter_run_at_a_high_rate():
    rate, up = 22_050, 16
    envelope = np.repeat(10 ** np.random.default_rng(1).uniform(-1, 0, 20), rate * 2 // 5)
    samples = np.pad(noise(8, 70, (40, 3000), rate) * envelope, (rate // 10, 0))
    fine = signal.resample_poly(samples, up, 1)
    a, c = (signal.sosfilt(signal.zpk2sos(*signal.bilinear_zpk(*analogue(each), up * rate)), fine) for each in "AC")
    fast, slow = (signal.lfilter([-np.expm1(-k)], [1, -np.exp(-k)], a**2) for k in (8 / up / rate, 1 / up / rate))
    powers = {"LAeq": np.mean(a**2), "LAE": a @ a / up / rate, "LCeq": np.mean(c**2), "LZeq": np.mean(fine**2)}
    powers |= {"LAFmax": fast.max(), "LASmax": slow.max()}
    row = total(samples, rate, percentile=50)
    assert {name: row[name] for name in powers} == pytest.approx(
        {k: 100 + 10 * np.log10(v) for k, v in powers.items()}, abs=0.05
    )
    assert [row["LAF10"], row["LAF50"], row["LAF90"], row["LCpeak"]] == pytest.approx(
        100 + 10 * np.log10([*np.percentile(fast, [90, 50, 10]), max(c**2)]), abs=0.25
    )


def test_the_bands_of_a_noise_hold_what_its_spectrum_does():
    samples = noise(20, 80, (5, 24_000), 48_000)
    power, hertz = abs(np.fft.rfft(samples)) ** 2 * 2 / len(samples) ** 2, np.fft.rfftfreq(len(samples), 1 / 48_000)
    row = total(samples, 48_000, bands=True)
    for name, centre in zip(NOMINAL_HZ[10:], CENTRES_HZ[10:], strict=True):
        ideal = 100 + 10 * np.log10(
            power[abs(np.log10(hertz[1:] / centre).take(range(-1, len(hertz) - 1))) < 0.05].sum()
        )
        assert row[band_column(name)] == pytest.approx(ideal, abs=0.2)


@pytest.mark.parametrize("rate", RATES)
def test_bands_are_within_the_class_1_limits_of_iec_61260(rate):
    """The limits are the least and the most attenuation at some distances from the centre, in octaves of its table."""
    octaves = np.array([0, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 1, 2, 3, 4])
    least, most = [-0.4, -0.4, -0.4, -0.4, 1.2, 16.6, 40.5, 60, 70], [0.4, 0.5, 0.7, 1.4, 5.3]
    distances = np.log10(1 + (10**0.05 - 1) * (10 ** (0.3 * octaves) - 1) / (10**0.15 - 1))
    bands = np.arange(13, whole_bands(rate))
    for hertz in 10 ** np.arange(2.3, np.log10(rate * 0.495), 0.0123):
        bank = ThirdOctaves(rate, np.zeros(1, np.float32))
        samples = np.sin(2 * np.pi * hertz / rate * np.arange(rate)).astype(np.float32)
        lost = -10 * np.log10(bank.read(samples, np.array([0, rate * 3 // 4, rate]))[1, bands] * 8)
        away = abs(np.log10(hertz / CENTRES_HZ[bands]))
        assert (lost >= np.where(away < 0.05, -0.4, np.interp(away, distances, least))).all(), hertz
        assert (lost <= np.interp(away, distances[:5], most, right=np.inf)).all(), hertz


@pytest.mark.parametrize("rate", RATES[1:])
@pytest.mark.parametrize(
    ("hertz", "cycles", "above", "limit"), [(31.5, 1, 2.5, 2), (500, 1, 3.5, 1), (8000, 1, 3.4, 2), (500, 0.5, 2.4, 1)]
)
def test_the_peak_of_one_cycle_or_half_is_within_the_class_1_limits(rate, hertz, cycles, above, limit):
    peak = total(placed(tone(cycles / hertz, 80, hertz, rate), 0.5, 1, rate), rate)["LCpeak"]
    assert peak - total(tone(2, 80, hertz, rate), rate)["LCeq"] == pytest.approx(above, abs=limit)


@pytest.mark.parametrize("phase", [0, 1, 1.57])
def test_the_start_of_a_recording_is_neither_a_click_nor_a_lull(phase):
    row = total(tone(0.6, 90, 50, 48_000, phase) + tone(0.6, 62, 1000, 48_000, phase) + 0.1, 48_000, percentile=99)
    assert [row["LAFmax"], row["LAF99"]] == pytest.approx([row["LAeq"]] * 2, abs=0.2)
    assert total(tone(1, 90, 1000, 48_000, phase), 48_000)["LCpeak"] == pytest.approx(93.01, abs=0.03)


def test_a_burst_at_the_very_start_is_no_louder_than_one_later():
    early, late = (total(placed(tone(0.02), onset, 2), 8000) for onset in (0, 1))
    assert [early["LAFmax"], early["LAE"]] == pytest.approx([late["LAFmax"], late["LAE"]], abs=0.1)


@given(st.sampled_from([100, 11_025, 44_100]), st.integers(1, 300_000), st.integers(0, 999), st.integers(500, 99_999))
def test_the_sizes_of_blocks_change_nothing(rate, n_samples, start, size):
    samples = np.random.default_rng(0).standard_normal(n_samples, np.float32)
    blocks = [samples[at : at + size] for at in range(0, n_samples, size)]
    whole, split = (
        np.concatenate([*log_frames(each, rate, start, start + n_samples, bands=True)]) for each in ([samples], blocks)
    )
    assert whole.tobytes() == split.tobytes()
    assert whole["seconds"].sum() == pytest.approx(n_samples / rate)
    assert np.isfinite([whole[name].sum() for name in whole.dtype.names]).all()


def test_a_stretch_hears_what_came_before_it():
    samples = noise(40, 30) + placed(tone(0.5, 90), 29, 40)
    plan = MeasuringPlan.of([30], None, bands=True, unlimited=True)
    whole, later = measure(Source(samples, 8000), plan).tallies[1], measure(Source(samples, 8000), plan, 30).tallies[0]
    for name in whole.dtype.names:
        assert later[name] == pytest.approx(whole[name], rel=1e-3)


def test_silence_and_a_single_sample_are_ordinary():
    row = total(np.zeros(8000), 48_000, bands=True)
    assert (row["LAeq"], row["LAF90"], row["share"], row[band_column(1000)], row["flags"]) == (None,) * 4 + ("silent",)
    assert total(np.ones(1) / 2, 48_000)["seconds"] == pytest.approx(1 / 48_000, abs=1e-6)
    rows = measure_levels(placed(tone(1), 0, 60), 8000, by="1s", full_scale=100)
    assert rows[0]["LAeq"] == pytest.approx(80, abs=0.05)
    assert rows[59]["LAeq"] is None


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros((99, 2)), {}, "one microphone"),
        (np.zeros(0), {}, "one microphone"),
        (np.zeros(99), {"by": "day"}, "no site or time of day"),
        (np.zeros(99), {"by": "7min"}, "a part of an hour"),
        (np.zeros(99), {"full_scale": -38}, "from 0 to 250"),
        (np.zeros(99), {"percentile": 100}, "between 0 and 100"),
        (np.zeros(99), {"over": 60}, "needs --events"),
    ],
)
def test_bad_input_is_refused(samples, options, message):
    with pytest.raises(InputError, match=message):
        measure_levels(samples, 8000, **options)


@pytest.mark.parametrize("rate", RATES)
def test_class_1_limits(shared, rate):
    for limits in rows_of(shared / "data/levels/iec61672-weightings.tsv", "\t"):
        if (hertz := CENTRES_HZ[NOMINAL_HZ.index(float(limits["nominal_hz"]))]) < rate / 2:
            row = total(tone(1, 80, hertz, rate), rate)
            for curve in "ACZ":
                deviation = row[f"L{curve}eq"] - 80 - float(limits.get(curve, 0))
                assert float(limits["lower"]) <= deviation <= float(limits["upper"])
    steady = total(tone(1, 80, 4000, rate), rate)["LAeq"]
    for limits in rows_of(shared / "data/levels/iec61672-tonebursts.tsv", "\t"):
        row = total(placed(tone(float(limits["burst_ms"]) / 1000, 80, 4000, rate), 0.33, 1.5, rate), rate)
        for name, kind in [("LAFmax", ""), ("LAE", ""), *[("LASmax", "S_")] * (limits["LASmax"] != "nan")]:
            deviation = row[name] - steady - float(limits[name])
            assert float(limits[f"{kind}lower"]) <= deviation <= float(limits[f"{kind}upper"])


def test_a_type_approved_meter_reported_the_same(shared):
    folder = shared / "data/levels"
    rows = levels(folder, full_scale=128.1, bands=True, jobs=1).results
    assert len(rows) == 2
    for row in rows:
        broadband, bands = (
            [[cell.strip() for cell in line.split("\t")] for line in path.read_text().splitlines()]
            for path in sorted(folder.glob(row["filename"][:18] + "*.txt"))
        )
        at = next(index for index, cells in enumerate(broadband) if "LAeq" in cells)
        reported = dict(zip(broadband[at], broadband[at + 2], strict=False))
        for ours, theirs in {"LAF90": "LAF90.0%", **{name: name for name in ("LAeq", "LAE", "LAFmax", "LCeq")}}.items():
            assert row[ours] == pytest.approx(float(reported[theirs]), abs=0.2)
        assert row["LCpeak"] == pytest.approx(float(reported["LCPKmax"]), abs=0.5)
        lines = {cells[1]: cells[2:] for cells in bands if len(cells) > 30}
        for hertz, level in zip(map(float, lines["Band [Hz]"]), map(float, lines["LZeq"]), strict=True):
            if hertz >= 20:
                assert row[band_column(hertz)] == pytest.approx(level, abs=0.25)
