import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given, strategies
from planted import RATE, matched, of, sweep, write_card, write_recording

from earmark import Event
from earmark.errors import InputError
from earmark.searching import brief, hits, lasting, open_index


def test_one_example_of_each_class_finds_the_rest_with_tight_ends(index, events):
    labels = ["fall", "hoot", "rise"]
    found = index.search([of(events, label)[0] for label in labels], 8)
    assert [hit.label for hit in found] == sorted(labels * 8)
    for label in labels:
        assert matched(of(found, label), of(events, label))
        confidences = [hit.confidence for hit in of(found, label)]
        assert confidences == sorted(confidences, reverse=True)
    assert {hit.verdict for hit in found} == {""}


def test_true_sounds_are_confident_and_the_rest_are_not(index, events):
    found = index.search(of(events, "hoot")[:2], 20)
    assert len(found) == 20
    assert min(hit.confidence for hit in found[:8]) > 0.7 > 0.3 > max(hit.confidence for hit in found[8:])


def test_a_short_shortlist_gives_the_same_best_hits(index, events, monkeypatch):
    whole = index.search(of(events, "rise")[:1], 3)
    monkeypatch.setattr(hits, "SHORTLIST_CELLS", 1)
    assert index.search(of(events, "rise")[:1], 3) == whole


def test_each_bat_call_of_a_pass_is_a_hit(tmp_path):
    rate, events = 256_000, []
    calls = {"low": sweep(0.006, 60_000, 42_000, rate), "high": sweep(0.006, 90_000, 58_000, rate)}
    for number, start in enumerate([0.4, 1.9]):
        passes = [("low", start), ("high", start + 1.5)]
        sounds = [(at + 0.085 * call, label, calls[label]) for label, at in passes for call in range(9)]
        events += write_recording(tmp_path / f"{number}.wav", 5, sounds, rate, number)
    found = open_index(tmp_path).search(of(events, "low")[3:4], 18)
    assert matched(found, of(events, "low"), 0.002)


def test_a_drone_of_a_minute_is_one_hit(tmp_path):
    events = []
    for number, (onset, seconds) in enumerate([(30.3, 60), (71.7, 85), (12.2, 41)]):
        sounds = [(onset, "drone", sweep(seconds, 180, 184, 8000, 6)), (170, "whine", sweep(20, 1500, 1500, 8000))]
        events += write_recording(tmp_path / f"{number}.wav", 200, sounds, 8000, number)
    found = open_index(tmp_path).search(events[:1], 4)
    assert matched(found[:3], of(events, "drone"), 0.1)
    assert found[3].confidence < 0.3


def test_a_faint_call_is_found_though_each_example_has_a_louder_sound_of_its_own(tmp_path):
    call = 0.05 * np.concatenate([sweep(0.2, 680, 620), np.zeros(RATE // 5), sweep(0.2, 590, 570)])
    others = [sweep(0.6, hz, 1.2 * hz) for hz in (1500, 2300, 3400, 4800, 6000)]
    taught = [(2 + 5 * number, "owl", call + other) for number, other in enumerate(others)]
    examples = write_recording(tmp_path / "x.wav", 26, taught)
    sounds = [(1.3 + 6 * n, "owl", call) for n in range(5)] + [(4 + 6 * n, "other", others[n]) for n in range(5)]
    events = write_recording(tmp_path / "a.wav", 31, sounds, seed=1)
    found = open_index(tmp_path / "a.wav").search(
        [replace(each, filename=str(tmp_path / "x.wav")) for each in examples]
    )
    assert matched(found[:5], of(events, "owl"), 0.15)


def test_a_long_sound_has_the_same_hits_however_many_excerpts_are_remembered(planted, index, events, monkeypatch):
    example = replace(events[0], offset=events[0].onset + 2.5)
    first = index.search([example], 10)
    assert index.search([example], 10) == first
    monkeypatch.setattr(lasting, "_MOST_EXCERPTS", 1)
    assert open_index(planted[0]).search([example], 10) == first


def test_hits_leave_no_gap_in_a_sound_that_fades(tmp_path):
    hum = sweep(12, 300, 300, 8000, 8) * np.geomspace(1, 0.02, 12 * 8000)
    write_recording(tmp_path / "a.wav", 60, [(20.2, "hum", hum)], 8000)
    found = open_index(tmp_path).search([Event(20.2, 23, "hum", filename="a.wav")], 50)
    assert found[0].onset == pytest.approx(20.2, abs=0.05)
    assert all(any(hit.onset <= time < hit.offset for hit in found) for time in np.arange(20.5, 30, 0.5))


@given(strategies.lists(strategies.tuples(*(strategies.integers(0, most) for most in (2, 30, 10))), max_size=12))
def test_a_short_hit_gains_from_the_best_other_one_of_its_bout(rows):
    given_hits = [hits.Hit(place, 1.1 * at, 1.1 * at + 0.2, n / 10, seed) for seed, (place, at, n) in enumerate(rows)]
    for hit in brief._in_company(given_hits, 0.2):
        near = [each.score for each in given_hits if each.place == hit.place and 0 < abs(each.onset - hit.onset) < 8]
        own = given_hits[hit.seed].score
        assert hit.score == pytest.approx((own + 0.5 * min(max(near, default=0), own + 0.1)) / 1.25)


def test_a_box_chooses_between_two_sounds_at_once(tmp_path):
    low, high = sweep(0.3, 600, 900), sweep(0.3, 5000, 4000)
    sounds = [(2, "both", low + high), *((at, "low", low) for at in (6, 14)), *((at, "high", high) for at in (10, 18))]
    events = write_recording(tmp_path / "a.wav", 30, sounds)
    index = open_index(tmp_path)
    for label, band in {"low": (500, 1000), "high": (3800, 5200)}.items():
        found = index.search([replace(events[0], band_hz=band)], 3)
        assert matched(found, [events[0], *of(events, label)])
        assert found[0].band_hz == band
    with pytest.raises(InputError, match="lie above 40,000 Hz"):
        index.search([replace(events[0], band_hz=(40_000, 50_000))])


def test_a_no_sinks_the_sounds_like_it_and_is_never_a_hit(index, events):
    examples, falls = of(events, "rise")[:1], of(events, "fall")

    def confidences(answers):
        found = index.search(answers, 40)
        return [max((hit.confidence for hit in found if matched([hit], [fall], 0.2)), default=0) for fall in falls]

    before, after = confidences(examples), confidences([*examples, replace(falls[0], label="rise", verdict="no")])
    assert after[0] == 0 < before[0]
    assert np.mean(after[1:]) < np.mean(before[1:]) - 0.05


@pytest.mark.parametrize("seconds", [0.2, 2.5])
def test_questions_are_spread_and_never_repeated_until_none_is_left(index, events, seconds):
    example = of(events, "rise")[0]
    answers = [replace(example, offset=example.onset + seconds, verdict="yes")]
    assert len({each.filename for each in index.ask(answers, 6)}) >= 3
    while asked := index.ask(answers, 25):
        answers += [replace(each, verdict=["no", "unsure"][number % 2]) for number, each in enumerate(asked)]
    assert len(answers) > 10
    for name in index.recordings:
        own = sorted(each for each in answers if each.filename == name)
        assert all(first.offset <= second.onset for first, second in pairwise(own))


def test_checked_time_is_not_asked_about_and_blank_rows_are_no_examples(index, events):
    example = of(events, "rise")[0]
    rows = [
        example,
        Event(0, math.inf, "", filename="0-1.wav", verdict="checked"),
        replace(events[0], label="x", verdict=""),
    ]
    asked = index.ask([*rows, Event(19.5, 20, "rise", filename="0-1.wav")], 30)
    assert {each.label for each in asked} == {"rise"}
    assert {each.filename for each in asked} == {"0-0.wav", "0-2.wav", "0-3.wav"}
    assert matched(index.search([example], 7, answered=False), of(events, "rise")[1:])


@pytest.mark.parametrize("rate", [8000, 44_100, 192_000])
def test_an_example_may_come_from_elsewhere_at_another_rate(index, events, tmp_path, rate):
    example = write_recording(tmp_path / "x.wav", 6, [(3, "rise", sweep(0.2, 2000, 3500, rate))], rate)[0]
    assert matched(index.search([replace(example, filename=str(tmp_path / "x.wav"))], 8), of(events, "rise"))


def test_recordings_of_several_rates_are_searched_together(tmp_path):
    events = [
        event for seed, rate in enumerate([8000, 22_050, 48_000]) for event in write_card(tmp_path, 1, rate, seed)
    ]
    assert matched(open_index(tmp_path).search(of(events, "fall")[2:3], 6), of(events, "fall"))


@pytest.mark.parametrize(("before_s", "after_s"), [(0, 0), (0.2, 0.3), (2, 1)])
def test_a_clip_stands_for_its_loud_part(index, events, tmp_path, before_s, after_s):
    write_recording(path := tmp_path / "x.wav", before_s + 0.2 + after_s, [(before_s, "rise", sweep(0.2, 2000, 3500))])
    assert matched(index.search([Event(0, math.inf, "rise", filename=str(path))], 8), of(events, "rise"))


@pytest.mark.parametrize("seconds", [0, 0.0001, 0.01])
def test_an_example_shorter_than_a_frame_points_at_its_sound(index, events, seconds):
    example = of(events, "hoot")[0]
    found = index.search([replace(example, onset=example.onset + 0.2, offset=example.onset + 0.2 + seconds)], 8)
    assert all(any(matched([hit], [hoot], 0.4) for hoot in of(events, "hoot")) for hit in found)
    assert len(found) == 8


def test_a_file_of_five_samples_is_an_example_and_a_recording(tmp_path):
    write_recording(tmp_path / "a.wav", 3)
    soundfile.write(tmp_path / "b.wav", [0.1, -0.2, 0.3, -0.2, 0.1], RATE)
    for audio in (tmp_path, tmp_path / "a.wav", tmp_path / "b.wav"):
        found = open_index(audio).search([Event(0, math.inf, "tick", filename=str(tmp_path / "b.wav"))], 1)
        assert 0 <= found[0].confidence <= 1


def test_sounds_amid_digital_silence_are_found_and_the_silence_is_not(tmp_path):
    sounds = [(at, "rise", sweep(0.2, 2000, 3500)) for at in (1.2, 7.7, 15.4)] + [(11, "hoot", sweep(0.4, 500, 480))]
    events = write_recording(tmp_path / "a.wav", 20, sounds, noise=0)
    index = open_index(tmp_path)
    found = index.search(events[:1])
    assert matched(found[:3], events[:3])
    assert len(found) < 8
    with pytest.raises(InputError, match=r"every example of x is digital silence \(a.wav at 4 s\)"):
        index.search([Event(4, 5, "x", filename="a.wav")])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (Event(25, 26, "x", filename="0-0.wav"), "starts at 25 s, past the end at 20.000 s"),
        (Event(3, 2, "x", filename="0-0.wav"), "cannot run from 3 to 2 s"),
        (Event(1, 2, "x", filename="lost.wav"), "neither one of the recordings searched nor a file"),
        (Event(1, 2, "x", filename="0-0.wav", verdict="no"), "no example to search for"),
    ],
)
def test_a_bad_example_is_refused_with_its_cause(index, row, message):
    with pytest.raises(InputError, match=message):
        index.search([row])
