from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from earmark.errors import InputError
from earmark.support.clock import DAY_S, HOUR_S, Clock, day_of
from earmark.support.sites import coverage, sites_of

CHANGES = {
    "Europe/London": [(3, 30), (10, 26)],
    "Australia/Lord_Howe": [(4, 5), (10, 4)],  # by half an hour
    "Pacific/Chatham": [(4, 5), (9, 27)],  # at a quarter to the hour
    "America/Santiago": [(4, 5), (9, 7)],  # at midnight
}


@pytest.mark.parametrize("zone", CHANGES)
@pytest.mark.parametrize("day_start", [0, 12])
def test_splitting_agrees_with_counting_minutes_through_changes_of_the_clock(zone, day_start):
    clock = Clock(zone)
    for month, day in CHANGES[zone]:
        start = datetime(2024, month, day, 7, 13, tzinfo=UTC)
        minutes = [(start + timedelta(minutes=each)).astimezone(ZoneInfo(zone)) for each in range(3000)]
        assert minutes[0].utcoffset() != minutes[-1].utcoffset()
        expected = Counter(((time - timedelta(hours=day_start)).date(), time.hour) for time in minutes)
        found, first_s = Counter(), clock.seconds(start)
        for hour, begin, end in clock.split(first_s, first_s + 180_000, lambda t: (day_of(t, day_start), t.hour)):
            found[hour] += (end - begin) / 60
        assert found == expected


@pytest.mark.parametrize(("day", "doubted"), [((3, 31), 1), ((10, 27), 1), ((10, 28), 0)])
def test_a_start_that_the_clocks_skip_or_repeat_is_named_once(caplog, day, doubted):
    clock = Clock(clock="Europe/London")
    for minute in range(0, 180, 20):
        clock.seconds(datetime(2024, *day) + timedelta(minutes=minute), f"{minute}.wav")
    assert [message.split(":")[0] for message in caplog.messages] == ["60.wav"] * doubted


def test_a_zone_is_never_guessed():
    bare, stated = datetime(2024, 6, 1, 23, 30), datetime(2024, 6, 1, 23, 30, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert Clock().local(Clock().seconds(bare)) == Clock().local(Clock().seconds(stated)) == bare
    assert Clock("UTC", "UTC-5").seconds(stated) == stated.timestamp()
    assert Clock("UTC", "UTC-5").seconds(bare) == bare.replace(tzinfo=UTC).timestamp() + 5 * HOUR_S
    with pytest.raises(InputError, match=r"a\.wav: .* states no zone; .* --clock UTC or --clock Europe/London"):
        Clock("Europe/London").seconds(bare, "a.wav")
    with pytest.raises(InputError, match=r"--clock takes a zone such as .*, not 'BST'"):
        Clock(clock="BST")


def test_absolute_names_in_one_folder_take_its_name():
    assert set(sites_of(["C:\\card\\pond\\a.wav", "C:\\card\\pond\\b.wav"]).values()) == {"pond"}


@pytest.mark.parametrize("hours", [range(24), [4, 5, 19, 20], [5]])
def test_a_schedule_has_no_gaps_and_a_missed_day_is_one(hours):
    every = [("pond", day * DAY_S + hour * HOUR_S, 60.0) for day in range(6) for hour in hours]
    assert coverage(every, Clock())["pond"].gaps == []
    pond = coverage([each for each in every if each[1] // DAY_S != 2], Clock())["pond"]
    assert pond.gaps == [(datetime(1970, 1, 2, hours[-1], 1), datetime(1970, 1, 4, hours[0]))]
    assert [day.day for day in pond.days] == [1, 2, 4, 5, 6]


def test_overlapping_and_undated_recordings_are_told_apart():
    pond = coverage([("pond", 0, 7200), ("pond", 3600, 1800), ("pond", None, 1800)], Clock())["pond"]
    assert (pond.n_recordings, pond.hours, pond.n_undated, pond.overlap_hours) == (3, 3, 1, 0.5)
    assert pond.last == datetime(1970, 1, 1, 2)
