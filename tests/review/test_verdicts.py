import math
from dataclasses import replace

import numpy as np
import pytest

from earmark import Event, Events, summary
from earmark.errors import InputError
from earmark.labels import write_rows
from earmark.labels.arrays import VERDICTS
from earmark.review import agreement, choose, judge, judge_by_tables, read_detections


def answers(events, *verdicts):
    return [VERDICTS[code] for code in judge(read_detections(Events(events)), verdicts).verdict]


def owl(onset, offset, verdict=None, confidence=None, label="owl"):
    return Event(onset, offset, label, confidence, "wood/a.wav", verdict=verdict)


def slowly(event, rows):
    """Apply rows that describe spans, one at a time."""
    rows = [row for row in rows if row.filename == event.filename and row.label in {event.label, ""}]
    length = event.offset - event.onset
    shared = [(row, min(row.offset, event.offset) - max(row.onset, event.onset)) for row in rows]
    heard = [(row, seconds) for row, seconds in shared if row.verdict == "yes" and seconds > 0]
    around = {row.verdict for row, seconds in shared if seconds >= length / 2}
    if any(seconds >= min(length, row.offset - row.onset) / 2 for row, seconds in heard):
        return "yes"
    if "checked" in around and not around & {"no", "unsure"}:
        return "yes" if heard else "no"
    return "no" if "no" in around else "unsure" if "unsure" in around else ""


@pytest.mark.parametrize(
    ("row", "verdicts", "are_labels"),
    [
        (owl(1, 2), [], True),
        (owl(1, 2, "yes"), [], True),
        (owl(1, 2, ""), [], False),
        (owl(1, 2), [owl(1, 2, "no")], False),
        (owl(1, 2, "yes", 0.9), [], False),
    ],
)
def test_only_rows_with_no_score_and_no_doubt_pass_for_labels(row, verdicts, are_labels):
    assert judge(read_detections(Events([row])), verdicts).are_labels == are_labels


def test_agreement_counts_the_answers_that_a_detection_overlaps_in_the_recordings_analysed():
    found = read_detections(Events([owl(1, 2), owl(2, 3), owl(8, 9), owl(20, 21), owl(5, 6, label="fox")]))
    rows = [owl(1.5, 2.5, "yes", label="Owl"), owl(5, 6, "yes"), owl(8.5, 10, "no"), owl(12, 13, "no")]
    rows += [owl(14, 15, "no"), owl(20, 21, "unsure"), replace(owl(1, 2, "yes"), filename="elsewhere.wav")]
    assert agreement(found, rows) == {"fox": (1, 0, 0, 0, 0), "owl": (4, 2, 1, 3, 1)}


@pytest.mark.parametrize("seed", range(5))
def test_spans_agree_with_a_slow_search(seed):
    random = np.random.default_rng(seed)

    def spans(n, longest_s):
        for onset, length in zip(random.uniform(0, 100, n), random.uniform(0.1, longest_s, n), strict=True):
            yield Event(onset, onset + length, str(random.choice(["owl", "fox"])), None, f"{random.integers(3)}.wav")

    events = [*spans(300, 4), *spans(5, 80)]
    rows = [replace(row, verdict=str(random.choice(["yes", "no", "unsure", "checked"]))) for row in spans(60, 12)]
    rows.append(Event(50, math.inf, "", None, "1.wav", verdict="checked"))
    found = answers(events, *rows)
    assert found == [slowly(event, rows) for event in events]
    assert set(found) == {"", "yes", "no", "unsure"}


def test_an_answer_is_about_its_own_window_and_not_those_that_overlap_it():
    windows = [owl(0.5 * n, 0.5 * n + 3, confidence=0.8) for n in range(4)]
    assert answers(windows, replace(windows[1], verdict="no")) == ["", "no", "", ""]


def test_the_later_of_two_answers_counts():
    assert answers([owl(1, 2, "no")], owl(1, 2, "unsure"), owl(1, 2, "yes")) == ["yes"]


def test_an_answer_follows_its_detection_to_another_threshold():
    rejected = replace(owl(10.21, 10.63, "no", 0.873), columns={"sampled_by": "score"})
    reviewed = judge(read_detections(Events([owl(9.01, 12.5, confidence=0.873)])), [rejected])
    assert (VERDICTS[reviewed.verdict[0]], reviewed.drawn[0]) == ("no", True)
    assert answers([owl(9.01, 12.5, confidence=0.95)], rejected) == [""]


def test_a_tag_keeps_checked_time_from_rejecting():
    checked = owl(0, math.inf, "checked", label="")
    assert answers([owl(1, 2), owl(1, 2, label="fox")], checked, owl(0, math.inf, "yes")) == ["", "no"]


@pytest.mark.parametrize("digits", [1, 2, 3])
def test_verdicts_find_their_detections_after_a_spreadsheet(tmp_path, digits):
    random = np.random.default_rng(digits)
    times = (np.arange(60) * 0.3 + random.uniform(0, 0.1, 60)).round(3)
    scores = random.uniform(0.3, 1, 60).round(3)
    events = [owl(time, round(time + 0.031, 3), confidence=score) for time, score in zip(times, scores, strict=True)]
    detections = read_detections(Events(events))
    asked = {row: ["TRUE", "FALSE"][n % 2] for n, row in enumerate(choose(judge(detections), n=40))}
    lines = ["My review;;;;;;", "Filename;Onset;Offset;Event label;Confidence;Correct;Sampled by"]
    for row in sorted(asked, key=lambda row: row.confidence):
        numbers = [f"{number:.{digits}f}".replace(".", ",") for number in (row.onset, row.offset, row.confidence)]
        lines.append(";".join(["WOOD\\a.WAV", *numbers[:2], "Owl", numbers[2], asked[row], "Score"]))
    (tmp_path / "r.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    reviewed = judge_by_tables(detections, tmp_path / "r.csv")
    assert [VERDICTS[code] for code in reviewed.verdict] == [
        {"TRUE": "yes", "FALSE": "no"}.get(asked.get(e), "") for e in events
    ]
    assert reviewed.drawn.sum() == 40


def test_verdicts_that_cannot_be_used_are_named(tmp_path, caplog):
    write_rows([owl(50, 51, "yes")], tmp_path / "other.csv")
    summary(Events([owl(1, 2)]), verdicts=tmp_path / "other.csv")
    assert "match no detection in the events, and were not used: owl at 50 s in wood/a.wav" in caplog.text
    write_rows([owl(1, 2)], tmp_path / "plain.csv")
    with pytest.raises(InputError, match="has no verdict column"):
        summary(Events([owl(1, 2)]), verdicts=tmp_path / "plain.csv")
