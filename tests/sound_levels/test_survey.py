import logging
from datetime import datetime, timedelta

import numpy as np
import pytest
import soundfile
from audio.recorders import write_triggered
from sound_levels.signals import RATE, by_source, noise, placed, rows_of, save, together, tone

from earmark import Event, Events, levels, measure_levels, plot_levels, read_levels
from earmark.audio import probe, read
from earmark.errors import InputError
from earmark.reports.levels import level_figures

CONTRACT = "site,filename,start,seconds,source,share,LAeq,LAE,LAFmax,LAF10,LAF90,LCeq,LCpeak,LZeq,"
LONDON = {"timezone": "Europe/London", "clock": "UTC"}


def measured(audio, **options):
    return levels(audio, full_scale=100, jobs=1, **options).results


def hourly(folder, first, levels):
    """Write two seconds of a tone at the start of each hour."""
    for hour, level in enumerate(levels):
        save(folder / f"{first + timedelta(hours=hour):%Y%m%d_%H%M%S}.wav", tone(2, level))
    return folder


def test_a_day_of_many_files_has_the_percentiles_of_all_its_time(tmp_path):
    steps = np.random.default_rng(0).permutation(np.arange(41, 65))
    (row,) = measured(hourly(tmp_path, datetime(2024, 6, 1), steps), by="day", percentile=30)
    assert [row["LAF90"], row["LAF30"], row["LAF10"], row["LAFmax"]] == pytest.approx([43, 57, 62, 64], abs=0.1)
    assert [row["LAeq"], row["LAE"]] == pytest.approx(together(*steps) + 10 * np.log10([1 / 24, 2]), abs=0.03)
    assert (row["start"], row["filename"], row["seconds"]) == ("2024-06-01T00:00:00", "", 48)


def test_lden_weighs_whole_periods_however_much_of_each_was_recorded(tmp_path):
    hourly(tmp_path, datetime(2024, 6, 1, 17), [70] * 2 + [60] * 4 + [55] * 3)
    (row,) = measured(tmp_path, by="day", day_start="7")
    assert [row["Lday"], row["Levening"], row["Lnight"]] == pytest.approx([70, 60, 55], abs=0.03)
    assert row["Lden"] == pytest.approx(together(70, 65, 65, weights=[12 / 24, 4 / 24, 8 / 24]), abs=0.03)
    assert [row[f"{name}_recorded"] for name in ("day", "evening", "night")] == [0.0001, 0.0006, 0.0002]
    first, second = measured(tmp_path, by="day")
    assert (first["Lden"], second["Lden"], second["day_recorded"]) == (row["Lden"], None, 0)
    (row,) = measured(tmp_path, by="site", periods="07:00,23:00")
    assert "Levening" not in row
    assert row["Lden"] == pytest.approx(together(70, 60, 65, weights=[16 / 24 / 3, 16 / 24 * 2 / 3, 8 / 24]), abs=0.03)


@pytest.mark.parametrize(("day", "hours"), [((2024, 3, 30), 7), ((2024, 6, 1), 8), ((2024, 10, 26), 9)])
def test_a_night_is_one_row_through_midnight_and_a_change_of_the_clock(tmp_path, day, hours):
    hourly(tmp_path, datetime(*day, 21), [60] * 12)
    rows = measured(tmp_path, by="period", **LONDON)
    assert [row["period"] for row in rows] == ["evening", "night", "day"]
    assert (rows[1]["start"][:16], rows[1]["seconds"]) == (f"{datetime(*day):%Y-%m-%d}T23:00", 2 * hours)
    assert rows[1]["recorded"] == round(2 / 3600, 4)
    assert len({row["start"] for row in measured(tmp_path, by="hour", **LONDON)}) == 12


def test_intervals_follow_the_clock_across_files_and_sites_stay_apart(tmp_path):
    save(tmp_path / "north/20240601_065950.wav", np.r_[tone(10, 70), tone(5, 50)])
    save(tmp_path / "north/20240601_070005.wav", tone(5, 60))
    save(tmp_path / "south/undated.wav", tone(2))
    rows = levels(tmp_path, by="15min", calibration={"North": 100, "south": 110}, jobs=1).results
    assert [(row["site"], row["start"][11:], row["seconds"], row["period"]) for row in rows] == [
        ("north", "06:45:00", 10, "night"),
        ("north", "07:00:00", 10, "day"),
        ("south", "", 2, ""),
    ]
    assert [row["LAeq"] for row in rows] == pytest.approx([70, together(50, 60, weights=[0.5, 0.5]), 90], abs=0.03)


def test_a_few_samples_past_an_interval_stay_with_it(tmp_path):
    for name in ("a.wav", "20240601_120000.wav"):
        assert [row["seconds"] for row in measured(save(tmp_path / name, tone(4.002)), by="2s")] == [2, 2.002]


def test_a_long_file_gives_the_same_for_any_workers_and_as_one_array(tmp_path):
    samples = np.random.default_rng(0).normal(0, 0.01, 1300_000)
    samples[250_000:280_000] *= 5
    events, tables = Events([Event(250, 280, "van", filename="long.wav")]), []
    save(tmp_path / "long.wav", samples, 1000)
    for jobs in (1, 2):
        tables.append(levels(tmp_path, by="5min", events=events, jobs=jobs).results)
    assert list(tables[0]) == list(tables[1])
    for ours, whole in zip(
        tables[0], measure_levels(*read(tmp_path / "long.wav"), by="5min", events=events), strict=True
    ):
        assert ours | {"site": "", "filename": ""} == pytest.approx(whole, abs=0.05)
    assert len(tables[0].events) == 1


def test_two_microphones_are_not_averaged(tmp_path):
    path = save(tmp_path / "a.wav", np.column_stack([noise(2, 60), noise(2, 66, seed=1)]))
    assert [measured(path, channel=each)[0]["LZeq"] for each in (None, 2)] == pytest.approx([60, 66], abs=0.05)
    save(path, np.column_stack([np.zeros(2 * RATE), noise(2, 66)]))
    assert measured(path)[0]["LZeq"] == pytest.approx(66, abs=0.05)


def test_doubtful_audio_is_marked(tmp_path):
    loud = np.r_[tone(1, 80, rate=48_000), tone(1, 103, rate=48_000)]
    save(tmp_path / "a/clipped.wav", loud.clip(-1, 1), 48_000)
    save(tmp_path / "b/float.wav", loud, 48_000, "FLOAT")
    save(tmp_path / "c/slow.wav", tone(1, rate=16_000), 16_000)
    for name in ("one", "two"):
        save(tmp_path / f"d/{name}_20240601_120000.wav", tone(3, rate=48_000), 48_000)
    assert [row["flags"] for row in measured(tmp_path, by="1s")] == [
        "",
        "clipped",
        "",
        "",
        "low rate",
        *["overlap"] * 3,
    ]


def test_a_triggered_files_silence_is_not_quiet(tmp_path):
    sound = np.round((tone(2.048, 70) + 0.05) * 32768)
    (row,) = measured(write_triggered(tmp_path / "20240601_210000T.WAV", [sound, 192, sound]))
    assert [row["LAeq"], row["LAF90"], row["LAFmax"], row["seconds"], row["recorded"]] == pytest.approx(
        [70] * 3 + [4.096, 0.4], abs=0.1
    )
    assert "triggered" in row["flags"]


def test_a_gap_in_an_mp3_is_left_out_but_is_no_trigger(tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", noise(10, 70), RATE, bitrate_mode="CONSTANT", compression_level=0.6)
    (whole,), data = measured(path), path.read_bytes()
    path.write_bytes(data[: len(data) // 3] + data[len(data) // 2 :])
    (row,) = measured(path)
    assert (row["flags"], row["LAeq"]) == (whole["flags"], pytest.approx(whole["LAeq"], abs=0.2))
    assert row["recorded"] == pytest.approx(1 - np.ptp(probe(path).silences) / 10, abs=0.001)


@pytest.fixture
def card(tmp_path):
    for hour in (12, 23):
        save(tmp_path / f"card/yard/20240601_{hour}0000.wav", noise(6, 50) + placed(tone(1, 75), 2, 6))
    rows = [f"yard/20240601_{hour}0000.wav,{span}" for hour in (12, 23) for span in ("2,3,=dog,0.9", "4,5,owl,0.8")]
    (tmp_path / "found.csv").write_text("\n".join(["filename,onset,offset,event_label,confidence", *rows]))
    return tmp_path / "card"


def test_the_command_writes_tables_and_a_picture_that_say_they_are_uncalibrated(card, tmp_path, run):
    output = tmp_path / "levels.csv"
    done = run("levels", card, "-o", output, "--events", tmp_path / "found.csv", "--bands", "--plot", "--by", "period")
    assert done.status == 0
    assert "uncalibrated" in done.out
    assert output.read_text().startswith(CONTRACT)
    assert {row["unit"] for path in (output, tmp_path / "levels.events.csv") for row in rows_of(path)} == {
        "dBFS (uncalibrated)"
    }
    assert [row["source"] for row in rows_of(output)][:4] == ["total", "'=dog", "owl", "residual"]
    assert (tmp_path / "levels.png").stat().st_size > 10_000
    table = read_levels(output)
    assert list(table) == list(levels(card, events=tmp_path / "found.csv", bands=True, by="period", jobs=1).results)
    history, shares, spectra = level_figures(table).values()
    assert all("uncalibrated" in figure.axes[0].get_ylabel() for figure in (history, spectra))
    assert [each.get_text() for each in shares.axes[0].get_yticklabels()] == ["yard: all", "yard: day", "yard: night"]
    assert table.to_pandas()["LAF90"].isna().tolist()[:4] == [False, True, True, False]


def test_a_rerun_with_another_calibration_reads_no_audio_and_an_edited_table_is_kept(card, tmp_path, caplog):
    output = tmp_path / "levels.tsv"
    first = levels(card, output, full_scale=100).results
    with caplog.at_level(logging.WARNING):
        assert levels(card, output, full_scale=110).results[0]["LAF90"] == pytest.approx(first[0]["LAF90"] + 10)
    assert "nothing is left" in caplog.text
    output.write_text("mine")
    with pytest.raises(InputError, match="has been edited"):
        levels(card, output)


def test_rejected_detections_and_ignored_spans_come_from_a_table_of_verdicts(card, tmp_path):
    rows = ["20240601_120000.wav,2,3,=dog,no", "20240601_230000.wav,0,1,ignore,yes"]
    (verdicts := tmp_path / "checked.csv").write_text("\n".join(["filename,onset,offset,event_label,verdict", *rows]))
    rows = by_source(measured(card, events=tmp_path / "found.csv", verdicts=verdicts, by="site"))
    assert (rows["=dog"]["events"], rows["owl"]["events"], rows["total"]["seconds"]) == (1, 2, 11)
    assert rows["=dog"]["share"] == pytest.approx(0.5, abs=0.02)


def test_events_must_be_of_these_recordings(card):
    name = "yard/20240601_120000.wav"
    assert ["not in events" in row["flags"] for row in measured(card, events=Events([], {name: 6}))[::2]] == [
        False,
        True,
    ]
    for event, message in [
        (Event(1, 2, "a", filename="b.wav"), "other recordings"),
        (Event(60, 61, "a", filename=name), "lasts 6 s"),
    ]:
        with pytest.raises(InputError, match=message):
            measured(card, events=Events([event]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "day"}, "needs start times"),
        ({"periods": "19,7,23"}, "starts of day, evening and night"),
        ({"periods": "7:10,19"}, "quarter of an hour"),
        ({"plot": True}, "give one with -o"),
        ({"output": "levels.xlsx"}, "end its name with"),
    ],
)
def test_bad_settings_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        measured(save(tmp_path / "a.wav", tone(1)), **options)


def test_a_tables_columns_are_known_in_any_case(card, tmp_path):
    table = levels(card, output := tmp_path / "levels.csv", bands=True, by="day").results
    header, body = output.read_text().split("\n", 1)
    output.write_text(header.upper().replace("_", " ") + "\n" + body.replace(" (", "\N{NO-BREAK SPACE}("))
    for column in ("unit", "flags", "Lnight", "night_recorded", "LZeq_12.5Hz", "LZeq_125Hz"):
        assert read_levels(output)[0][column] == table[0][column]


def test_audio_that_is_all_ignored_gives_an_empty_table(card, tmp_path):
    events = Events(Event(0, 6, "ignore", filename=f"yard/20240601_{hour}0000.wav") for hour in (12, 23))
    assert not levels(card, tmp_path / "levels.csv", events=events, plot=True).results
    assert not read_levels(tmp_path / "levels.csv").overall()


def test_a_table_survives_a_spreadsheet_and_sums_up(card, tmp_path):
    table = levels(
        card, output := tmp_path / "levels.csv", events=tmp_path / "found.csv", by="2s", full_scale=100
    ).results
    output.write_text(
        "Survey\n\n" + output.read_text().replace(", ", "+").replace(",", ";").replace("+", ", ").replace(".", ","),
        "utf-16",
    )
    assert list(read_levels(output)) == list(table)
    whole = by_source(measured(card, events=tmp_path / "found.csv", by="site"))
    for row in table.overall():
        assert [row["LAeq"], row["share"], row["LAFmax"]] == pytest.approx(
            [whole[row["source"]][name] for name in ("LAeq", "share", "LAFmax")], abs=0.02
        )
    output.write_text(output.read_text("utf-16").replace("2024-06-01T12:00:02", "01/06/2024 12:00"))
    with pytest.raises(InputError, match="line 6: start"):
        plot_levels(output)
