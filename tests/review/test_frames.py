"""DataFrames in place of tables, as a notebook gives them."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from survey.tones import record

import earmark
from earmark import Event, Events
from earmark.errors import InputError

NAME = "20240501_220000.wav"
FOUND = Events([Event(1, 2, "low", 0.9, NAME), Event(3, 4, "low", 0.6, NAME)], {NAME: 6})
ANSWERS = Events([Event(1, 2, "low", filename=NAME, verdict="yes"), Event(3, 4, "low", filename=NAME, verdict="no")])


@pytest.fixture(autouse=True)
def card(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record(Path("card", NAME), 6, [(1, 2, "low")])


def test_detections_and_verdicts_may_be_frames():
    found, answers = FOUND.to_pandas(), ANSWERS.to_pandas()
    counts = earmark.summary(found, verdicts=answers)
    assert [*counts.rows()] == [*earmark.summary(FOUND, verdicts=ANSWERS).rows()]
    assert (counts.events.sum(), counts.confirmed.sum()) == (1, 1)
    assert repr(earmark.calibrate(found, answers)) == repr(earmark.calibrate(FOUND, ANSWERS))
    assert [each.onset for each in earmark.sample(found, verdicts=answers[:1])] == [3]
    with pytest.raises(InputError, match="DataFrame: has no verdict column"):
        earmark.summary(found, verdicts=found)


def test_levels_go_to_a_frame_and_back():
    earmark.levels("card", "l.csv", full_scale=120, events=FOUND, verdicts=ANSWERS, by="1s")
    frames = {"events": FOUND.to_pandas(), "verdicts": ANSWERS.to_pandas()}
    frame = earmark.levels("card", full_scale=120, by="1s", **frames).results.to_pandas()
    expected = [*earmark.read_levels("l.csv")]
    for each in frame, pandas.read_csv("l.csv", parse_dates=["start"], index_col="start"):
        assert [*earmark.Levels.from_pandas(each)] == expected
    earmark.report(FOUND, "file.html", levels="l.csv")
    earmark.report(FOUND.to_pandas(), "frame.html", levels=frame)
    assert Path("frame.html").read_bytes() == Path("file.html").read_bytes()
    with pytest.raises(InputError, match="DataFrame: has no header with the columns"):
        earmark.plot_levels(frame.drop(columns="LAeq"))


def test_activity_is_drawn_from_a_frame():
    counts = earmark.summary(FOUND, by="hour")
    own, framed = (earmark.plot_activity(each).axes[0].images[0].get_array() for each in (counts, counts.to_pandas()))
    np.testing.assert_array_equal(own, framed)
    assert framed.max() > 0
