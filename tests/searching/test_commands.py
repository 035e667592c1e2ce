import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from planted import matched, of, sweep, write_recording

from earmark import Events, load_dataset, read_events, read_record
from earmark.searching import explore, search


def write_example(event, path="examples.tsv", folder="card/"):
    Path(path).write_text(
        f"filename\tonset\toffset\tevent_label\n{folder}{event.filename}\t{event.onset}\t{event.offset}\t{event.label}\n"
    )


def edit(path, change):
    """Change each row as a spreadsheet would."""
    rows = [*csv.DictReader(Path(path).read_text("utf-8-sig").splitlines(), delimiter="\t")]
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(row | change(row) for row in rows)


def answer(path, events):
    def is_right(row):
        return any(each.filename == row["filename"] and abs(each.onset - float(row["onset"])) < 0.1 for each in events)

    edit(path, lambda row: {"verdict": "yes" if is_right(row) else "no"})


def test_the_loop_keeps_every_round_of_answers_and_never_replaces_one(card, events, run):
    rises = of(events, "rise")
    write_example(rises[0])
    assert run("search", "examples.tsv", card, "--ask", 4, "-o", "work/1.tsv").status == 0
    answer("work/1.tsv", rises)
    answered = Path("work/1.tsv").read_bytes()
    assert "has been edited" in run("search", "examples.tsv", card, "--ask", 4, "-o", "work/1.tsv").err
    assert "is also an input" in run("search", "work/1.tsv", card, "-o", "work/1.tsv", "--overwrite").err
    card = card.rename("moved")
    write_example(rises[0], folder="")
    assert "also using the examples" in run("search", "work/1.tsv", card, "--ask", 10, "-o", "work/2.tsv").err
    answer("work/2.tsv", rises)
    assert "is also an input" in run("search", "work/2.tsv", card, "-o", "work/1.tsv", "--overwrite").err
    assert Path("work/1.tsv").read_bytes() == answered

    assert run("search", "work/2.tsv", card, "--ask", 10, "-o", "work/3.tsv").status == 0
    asked = [each for number in "123" for each in read_events(f"work/{number}.tsv")]
    assert len({(each.filename, round(each.onset, 1)) for each in [rises[0], *asked]}) == 25
    outcome = run("search", "work/3.tsv", card, "--top", 8, "-o", "hits.tsv")
    assert "has no verdict yet" in outcome.err
    assert matched(read_events("hits.tsv"), rises)
    assert [each.duration_s for each in read_record("hits.tsv").recordings] == [20] * 4
    taught = load_dataset(card, labels=["work/1.tsv", "work/2.tsv"])
    assert {len(each.annotation.rejected) > 0 for each in taught.recordings} == {True}


def test_hits_are_printed_best_first_or_written_for_raven(card, events, run):
    write_recording(Path("whoop.wav"), 0.4, [(0, "", sweep(0.4, 500, 480))])
    header, *rows = (line.split("\t") for line in run("search", "whoop.wav", card, "--top", 9).out.splitlines())
    assert header == ["filename", "onset", "offset", "event_label", "confidence", "verdict"]
    assert [row[3::2] for row in rows] == [["whoop", ""]] * 9
    assert rows == sorted(rows, key=lambda row: -float(row[4]))
    assert run("search", "whoop.wav", card, "--top", 8, "--to", "raven", "-o", "raven").status == 0
    assert matched(read_events("raven"), of(events, "hoot"))


def test_examples_may_be_class_folders_or_labels_beside_or_apart_from_the_audio(card, events):
    for label, sound in {"rise": sweep(0.2, 2000, 3500), "hoot": sweep(0.4, 500, 480)}.items():
        write_recording(Path("clips", label, "a.wav"), 2, [(1, label, sound)])
    found = search("clips", card, top=8).results
    assert all(matched(of(found, label), of(events, label)) for label in ("rise", "hoot"))
    hoot = of(events, "hoot")[0]
    Path("tracks").mkdir()
    for track in (Path(folder, hoot.filename).with_suffix(".txt") for folder in ("tracks", card)):
        track.write_text(f"{hoot.onset}\t{hoot.offset}\thoot\n")
        assert matched(search(track, card, top=8).results, of(events, "hoot"))
    assert matched(search(card, card, labels="tracks", top=8).results, of(events, "hoot"))


def test_examples_and_verdicts_may_be_events_or_data_frames_and_the_later_verdict_stands(card, events, index):
    pytest.importorskip("pandas")
    hoots = of(events, "hoot")
    write_example(hoots[0])
    examples, verdicts = Events(hoots[:2]), Events([replace(hoots[0], verdict="no"), replace(hoots[1], verdict="yes")])
    for given in [(examples.to_pandas(), verdicts.to_pandas()), ("examples.tsv", [*verdicts])]:
        assert matched(search(given[0], card, verdicts=given[1], top=7).results, hoots[1:])
    assert matched(index.search(examples.to_pandas(), 8), hoots)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("event_label\n0-0.wav\t1\t2\tx", ["--top", 5, "--ask", 5], "not both"),
        ("event_label\n0-0.wav\t1\t2\tx", ["--top", 0], "top must be a whole number from 1"),
        ("event_label\nlost.wav\t1\t2\tx", [], "lost.wav"),
        ("event_label\n0-0.wav\t1000\t2000\tx", [], "past the end"),
        ("event_label\tconfidence\n0-0.wav\t1\t2\tx\t0.9", [], "is a model's output"),
        ("event_label\tverdict\n0-0.wav\t1\t2\tx\t", [], "no example to search for"),
    ],
)
def test_bad_input_is_refused_before_anything_is_indexed_or_written(card, run, table, options, message):
    Path("examples.tsv").write_text(f"filename\tonset\toffset\t{table}\n")
    outcome = run("search", "examples.tsv", card, "-o", "hits.tsv", "--index", "index", *options)
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert {path.name for path in Path().iterdir()} == {"card", "examples.tsv"}


def test_explore_gives_each_sound_a_group_and_finds_the_one_that_is_rare(card, events):
    odd = write_recording(card / "odd.wav", 60, [(31, "odd", sweep(0.6, 900, 1100, harmonics=6))])
    write_recording(card / "silent.wav", 60, noise=0)
    found = explore(card, groups=8, examples=3, rare=3).results
    sounds, steady = ([group for group in found.groups if group.steady == kind] for kind in (False, True))
    assert [group.name for group in steady] == ["background-1"]
    assert 0.55 < steady[0].share < sum(group.share for group in found.groups) == pytest.approx(0.7)
    assert sum(steady[0].recordings.values()) == pytest.approx(steady[0].seconds)
    for label in ("rise", "fall", "hoot"):
        assert any(
            len(group.examples) >= 2
            and all(any(matched([each], [true], 0.05) for true in of(events, label)) for each in group.examples)
            for group in sounds
        )
    assert matched(found.rare[:1], odd, 0.05)
    assert explore(card, groups=8, examples=3, rare=3).results == found


def test_a_group_that_is_named_in_the_table_is_searched_for(card, events, run):
    assert run("explore", card, "--groups", 4, "-o", "groups.tsv").status == 0
    rows = read_events("groups.tsv")
    name = next(row.label for row in rows if matched([row], of(events, "hoot")[:1], 0.1))
    assert 0 < float(rows[0].columns["share_of_time"]) < 0.3
    assert ".wav " in rows[0].columns["mostly_in"]
    edit("groups.tsv", lambda row: {"event_label": "owl", "verdict": "yes"} if row["event_label"] == name else {})
    assert matched(search("groups.tsv", card, top=8).results, of(events, "hoot"))


def test_explore_copes_with_steady_noise_alone_and_refuses_silence(tmp_path, run):
    write_recording(tmp_path / "noise.wav", 90)
    found = explore(tmp_path / "noise.wav").results
    assert ([group.share for group in found.groups], found.rare) == ([pytest.approx(1)], [])
    write_recording(tmp_path / "silent.wav", np.pi, noise=0)
    assert "nothing but digital silence" in run("explore", tmp_path / "silent.wav").err
