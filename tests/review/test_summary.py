import csv
import io
import math
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from audio.recorders import write_triggered
from survey.tones import record

from earmark import Event, Events, summary
from earmark.errors import InputError

BIRDNET = """Start (s),End (s),Scientific name,Common name,Confidence,File
0.0,3.0,Strix aluco,Tawny Owl,0.8123,D:\\card\\north\\20240501_220000.wav
1.5,4.5,Strix aluco,Tawny Owl,0.4,D:\\card\\north\\20240501_220000.wav
3.0,6.0,Pica pica,Eurasian Magpie,0.5,D:\\card\\south\\20240503_220000.wav
"""


def printed(outcome):
    assert outcome.status == 0, outcome.err
    return [*csv.reader(io.StringIO(outcome.out))]


@pytest.mark.parametrize(("by", "day_start"), [("hour", 0), ("hour", 12), ("day", 0), ("day", 12), ("week", 12)])
@pytest.mark.parametrize("first", [datetime(2024, 3, 30, 20), datetime(2024, 10, 26, 20)], ids=["spring", "autumn"])
def test_counts_agree_with_walking_through_the_minutes(first, by, day_start):
    random, events, durations = np.random.default_rng(0), [], {}
    hours, counts, minutes = Counter(), Counter(), set()

    def period(site, time):
        local = time.replace(tzinfo=UTC).astimezone(ZoneInfo("Europe/London")).replace(tzinfo=None)
        day = (local - timedelta(hours=day_start)).date()
        return site, day - timedelta(day.weekday() * (by == "week")), *[local.hour] * (by == "hour")

    for number in range(14):
        site, start = "AB"[number % 2], first + timedelta(minutes=int(random.integers(2400)))
        name, length = f"{site}/unit{number}/{start:%Y%m%d_%H%M%S}.wav", int(random.integers(1, 500))
        durations[name] = 60 * length
        hours.update(period(site, start + timedelta(minutes=minute)) for minute in range(length))
        for onset in random.integers(length, size=8).tolist():
            offset, label = min(length, onset + int(random.integers(150))), str(random.choice(["owl", "fox"]))
            events.append(Event(60 * onset, 60 * offset, label, 0.5, name))
            counts[*period(site, start + timedelta(minutes=onset)), label] += 1
            minutes |= {(name, at, *period(site, start + timedelta(minutes=at)), label) for at in range(onset, offset)}
    heard = Counter(each[2:] for each in minutes)
    rows = [
        *summary(Events(events, durations), by=by, timezone="Europe/London", clock="UTC", day_start=day_start).rows()
    ]
    assert {row[:-5]: row[-5:-2] for row in rows} == {
        (*key, label): (counts[*key, label], 60 * heard[*key, label], round(hours[key] / 60, 7))
        for key in hours
        for label in ("fox", "owl")
    }
    assert len(rows) == 2 * len(hours)


@pytest.mark.parametrize(("month", "day", "hours"), [(3, 31, 23), (10, 27, 25)])
def test_the_day_of_a_change_of_the_clock_has_its_true_length(month, day, hours):
    card = Events([Event(0, 1, "owl", None, name := f"a/2024{month:02}{day - 1}_000000Z.wav")], {name: 3 * 86400})
    assert summary(card, timezone="Europe/London").hours_recorded[1] == hours


def test_a_triggered_file_counts_for_the_time_that_it_listened(tmp_path):
    blip, quarter_of_an_hour = np.full(8000, 99), 900 * 8000 // 256
    write_triggered(tmp_path / "20240601_235000T.WAV", [blip, quarter_of_an_hour, blip], text="")
    found = summary(Events([Event(901, 902, "bat", filename="20240601_235000T.WAV")]), audio=tmp_path)
    assert (found.hours_recorded * 3600).tolist() == pytest.approx([600, 302])
    assert found.events.tolist() == [[0], [1]]


def test_rejected_are_out_confirmed_are_marked_and_not_recorded_is_na(run, tmp_path):
    (tmp_path / "e.csv").write_text(
        "filename,onset,offset,event_label,confidence,verdict\n"
        "a/20240501_220000.wav,1,2,owl,0.9,no\n"
        "a/20240501_220000.wav,5,7,owl,0.6,\n"
        "a/20240503_220000.wav,1,2,owl,0.7,yes\n"
        "b/20240502_220000.wav,1,2,owl,0.8,no\n"
    )
    names = ["a/20240501_220000.wav", "a/20240503_220000.wav", "b/20240502_220000.wav", "b/20240503_220000.wav"]
    (tmp_path / "e.durations.tsv").write_text("filename\tduration\n" + "".join(f"{name}\t1800\n" for name in names))
    assert run("summary", tmp_path / "e.csv").out.splitlines() == [
        "site,date,event_label,events,seconds,hours_recorded,top_confidence,confirmed",
        "a,2024-05-01,owl,1,2.0,0.5,0.6,0",
        "a,2024-05-03,owl,1,1.0,0.5,0.7,1",
        "b,2024-05-02,owl,0,0.0,0.5,,0",
        "b,2024-05-03,owl,0,0.0,0.5,,0",
    ]
    assert printed(run("summary", tmp_path / "e.csv", "--history", "Owl"))[1] == ["a", "1", "NA", "1"]
    outcome = run("summary", tmp_path / "e.csv", "--history", "owl", "--confirmed", "-o", tmp_path / "h.csv")
    assert "1 of the zeros" in outcome.err
    assert (tmp_path / "h.csv").read_text() == "site,2024-05-01,2024-05-02,2024-05-03\na,0,NA,1\nb,NA,0,0\n"
    assert (tmp_path / "h.effort.csv").read_text().splitlines()[1] == "a,0.5,0.0,0.5"
    kept = printed(run("summary", tmp_path / "e.csv", "--by", "event", "--clock", "UTC", "--timezone", "UTC+3"))
    assert [row[5:] for row in kept[1:]] == [
        ["", "a", "2024-05-02", "2024-05-02T01:00:05.000+03:00"],
        ["yes", "a", "2024-05-04", "2024-05-04T01:00:01.000+03:00"],
    ]
    assert summary(tmp_path / "e.csv", threshold=0.65).events.sum() == 1

    pytest.importorskip("pandas")
    frame = summary(tmp_path / "e.csv").to_pandas()
    assert frame.groupby("site").events.sum().to_dict() == {"a": 2, "b": 0}
    assert math.isnan(summary(tmp_path / "e.csv", history="owl").to_pandas().loc["a", "2024-05-02"])


def test_effort_is_unknown_until_the_audio_is_given(run, tmp_path):
    (table := tmp_path / "BirdNET_CombinedTable.csv").write_text(BIRDNET)
    outcome = run("summary", table)
    assert ["north", "2024-05-01", "Tawny Owl", "2", "4.5", "NA", "0.8123", "0"] in printed(outcome)
    assert "hours recorded are NA" in outcome.err
    assert printed(run("summary", table, "--history", "Tawny Owl"))[1:] == [
        ["north", "1", "NA", "NA"],
        ["south", "NA", "NA", "0"],
    ]

    for name in ("north/20240501_220000", "north/20240502_220000", "south/20240503_220000", "west/20240501_220000"):
        record(tmp_path / "card" / f"{name}.wav", 9)
    history = summary(table, history="Tawny Owl", audio=tmp_path / "card")
    assert [*history.rows()] == [("north", 1, 0, None), ("south", None, None, 0), ("west", 0, None, None)]
    assert history.hours_recorded.sum() == pytest.approx(36 / 3600)
    record(tmp_path / "card" / "south" / "20240503_220000.wav", 1)
    with pytest.raises(InputError, match=r"begins 3 s into .* which lasts 1 s"):
        summary(table, audio=tmp_path / "card")


def test_the_folder_given_says_where_sites_begin(tmp_path):
    (tmp_path / "b.csv").write_text(BIRDNET.replace("north", "north\\may").replace("south", "north\\june"))
    for name in ("north/may/20240501_220000", "north/june/20240503_220000", "north/june/20240504_220000"):
        record(tmp_path / "copy" / f"{name}.wav", 9)
    assert summary(tmp_path / "b.csv", audio=tmp_path / "copy").sites == ["north"]


def test_a_site_column_keeps_apart_recordings_of_one_name(tmp_path):
    header, row = "filename,onset,offset,event_label,Site", "20240501_220000.wav,1,2,owl"
    (tmp_path / "e.csv").write_text(f"{header}\n{row},Pond\n{row},Wood\n")
    (tmp_path / "v.csv").write_text(f"{header},verdict\n{row},Pond,no\n")
    found = summary(tmp_path / "e.csv", verdicts=tmp_path / "v.csv")
    assert [(row[0], row[3]) for row in found.rows()] == [("Pond", 0), ("Wood", 1)]


def test_starts_come_from_the_clock_column_or_a_pattern(tmp_path):
    (tmp_path / "e.csv").write_text(
        "filename,onset,offset,event_label,onset_clock\n"
        "a/x.wav,30,31,owl,2024-06-01T23:30:30.000+00:00\n"
        "a/05.06.24 0600.wav,1,2,owl,\n"
    )
    assert [period.date for period in summary(tmp_path / "e.csv", timezone="Europe/Rome").periods] == [
        date(2024, 6, 2),
        None,
    ]
    named = summary(tmp_path / "e.csv", name_time="%d.%m.%y %H%M")
    assert [period.date for period in named.periods] == [date(2024, 6, 1), date(2024, 6, 5)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "month"}, "--by takes hour, day, week, event"),
        ({"day_start": 24}, "--day-start takes an hour"),
        ({"history": "fox"}, "has no class 'fox'; its classes are owl"),
        ({"history": "owl"}, "a history needs the recordings' dates"),
        ({"confirmed": True}, "none has a verdict"),
        ({"threshold": {"fox": 0.5}}, "there is no class 'fox'"),
        ({"threshold": 0.5}, "needs a table with a confidence column"),
        ({"output": "s.xlsx"}, "end its name with .csv"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        summary(Events([Event(1, 2, "owl", filename="a.wav")]), **options)


def test_totals_count_days_only_where_there_are_dates():
    names = ["north/20240501_220000.wav", "north/20240502_220000.wav", "south/a.wav"]
    events = Events([Event(1, 3, "owl", 0.5, name) for name in names[::2]], dict.fromkeys(names, 60))
    assert [*summary(events).totals()] == [("north", "owl", 1, 0, 2, 1, 2), ("south", "owl", 1, 0, 2, None, None)]
