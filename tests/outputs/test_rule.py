import hashlib
import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from survey.tones import contents

from earmark.audio import AudioFile, find_audio
from earmark.errors import EarmarkError, InputError
from earmark.outputs import Output, read_record, written_by


def card(folder, names=("a.wav", "b.wav"), seed=0):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(np.random.default_rng([seed, *name.encode()]).bytes(40_000))
    return find_audio(folder)


def write(path, recordings, text="result", others=(), command="detect", **options):
    others = [path.with_name(name) for name in others]
    with Output(path, command, recordings=recordings, files=others, **options) as output:
        for file in [path, *others]:
            output.draft(file).write_text(text)


@pytest.fixture
def table(tmp_path):
    write(tmp_path / "out" / "e.tsv", card(tmp_path / "day1"), "first", ["e.summary.csv"])
    return tmp_path / "out" / "e.tsv"


def refused(table, match, recordings, **options):
    before = contents(table.parent)
    with pytest.raises(InputError, match=match), Output(table, options.pop("command", "detect"), recordings=recordings):
        pytest.fail("the work began")
    assert contents(table.parent) == before


@pytest.mark.parametrize("names", [["a.wav", "b.wav"], ["c.wav"]])
def test_another_cards_results_are_kept_even_if_its_names_and_place_are_the_same(tmp_path, table, names):
    shutil.rmtree(tmp_path / "day1")
    refused(table, r"this run lacks, or that have changed: a\.wav, b\.wav", card(tmp_path / "day1", names, seed=1))


def test_fewer_recordings_do_not_replace_more(tmp_path, table):
    refused(table, r"lacks, or that have changed: b\.wav;", find_audio(tmp_path / "day1")[:1])


def test_a_card_that_has_moved_and_grown_covers_the_earlier_one(tmp_path, table):
    shutil.move(tmp_path / "day1", tmp_path / "card" / "north")
    with (tmp_path / "card" / "north" / "b.wav").open("r+b") as file:
        file.write(b"a finished header")
        file.seek(0, 2)
        file.write(b"more audio")
    write(table, card(tmp_path / "card", ["south/a.wav"]), "second")
    assert table.read_text() == "second"
    assert [each.name for each in read_record(table).recordings] == ["north/a.wav", "north/b.wav", "south/a.wav"]


@pytest.mark.parametrize("name", ["e.tsv", "e.summary.csv"])
def test_an_edit_to_any_file_is_kept(tmp_path, table, name):
    table.with_name(name).write_text("mine")
    refused(table, f"{name}: has been edited", find_audio(tmp_path / "day1"))
    write(table, ["other.wav"], "second", overwrite=True)
    assert table.read_text() == "second"
    assert table.with_name("e.summary.csv").exists() == (name == "e.summary.csv")


def test_a_file_without_a_record_or_from_another_command_is_kept(tmp_path, table):
    refused(table, "the result of earmark detect", find_audio(tmp_path / "day1"), command="search")
    table.with_name("e.run.json").write_text("[]")
    refused(table, r"e\.tsv: is already there", find_audio(tmp_path / "day1"))
    table.unlink()
    refused(table, r"e\.run\.json: is already there", [])


def test_what_a_rerun_no_longer_writes_is_removed(tmp_path, table):
    write(table, find_audio(tmp_path / "day1"), "second")
    assert set(contents(table.parent)) == {"e.tsv", "e.run.json"}


def test_an_edit_during_the_work_is_kept(tmp_path, table):
    def work():
        with Output(table, "detect", recordings=find_audio(tmp_path / "day1")) as output:
            output.draft().write_text("second")
            table.write_text("mine")

    with pytest.raises(InputError, match="has been edited"):
        work()
    assert table.read_text() == "mine"


def test_inputs_and_unwritable_files_are_refused_even_with_overwrite(tmp_path, table):
    with pytest.raises(InputError, match="is also an input"):
        write(tmp_path / "day1" / "a.wav", find_audio(tmp_path / "day1"), overwrite=True)
    with pytest.raises(InputError, match="not a writable folder"):
        write(table / "below.tsv", [], overwrite=True)
    table.chmod(0o444)
    refused(table, "open in another program or read-only", find_audio(tmp_path / "day1"))


def test_a_table_that_a_spreadsheet_holds_is_found_before_the_work(tmp_path, table, monkeypatch):
    plain = Path.open

    def as_on_windows(path, mode="r", *arguments, **options):
        if path.name == "e.summary.csv" and "+" in mode:
            raise PermissionError(13, "Permission denied")
        return plain(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    refused(table, r"e\.summary\.csv: is open in another program", find_audio(tmp_path / "day1"))


def test_outputs_of_one_stem_keep_their_own_records(tmp_path, table):
    for text in ("page", "page again"):
        write(table.with_suffix(".html"), ["a.wav"], text, command="report")
    assert (read_record(table).command, read_record(table.with_suffix(".html")).command) == ("detect", "report")
    assert written_by(table.with_suffix(".html")).path.name == "e.html.run.json"


def test_a_copy_is_known_until_it_is_edited(tmp_path):
    with Output(tmp_path / "tracks", "detect", folder=True, contents="guesses") as output:
        for name in ("north/a.txt", "north/b.txt"):
            output.draft(tmp_path / "tracks" / name).write_text("1\t2\towl\n")
    copy = shutil.copytree(tmp_path / "tracks", tmp_path / "backup") / "north"
    (copy / "b.txt").write_text("1\t3\towl\n")
    assert (written_by(copy / "a.txt").contents, written_by(copy / "b.txt")) == ("guesses", None)


def test_a_folder_of_its_own_never_takes_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"), Output(tmp_path, "mix", folder=True, overwrite=True):
        pytest.fail("the work began")
    assert set(contents(tmp_path)) == {"notes.txt"}


def test_a_stop_between_any_two_moves_needs_no_overwrite(tmp_path, table, monkeypatch):
    files, plain = find_audio(tmp_path / "day1"), Path.replace
    for point in range(4):
        write(table, files, "first", ["e.summary.csv"])
        count = itertools.count()

        def move_or_stop(*arguments, count=count, point=point):
            if next(count) == point:
                raise OSError(28, "No space left on device")
            return plain(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", move_or_stop)
            with pytest.raises(EarmarkError, match="the disk is full"):
                write(table, files, "second", ["e.durations.tsv"])
        write(table, files, "third")
        assert set(contents(table.parent)) == {"e.tsv", "e.run.json"}


def test_a_second_run_onto_one_output_is_refused(tmp_path):
    with Output(tmp_path / "e.tsv", "detect") as first:
        first.draft().write_text("first")
        with pytest.raises(InputError, match="another earmark run is writing"):
            write(tmp_path / "e.tsv", [])
    assert (tmp_path / "e.tsv").read_text() == "first"


def test_a_record_cannot_have_files_removed_outside_its_folder(tmp_path, table):
    (tmp_path / "mine.txt").write_text("first")
    facts = json.loads(table.with_name("e.run.json").read_text())
    facts["files"]["../mine.txt"] = facts["files"]["e.tsv"]
    table.with_name("e.run.json").write_text(json.dumps(facts))
    write(table, find_audio(tmp_path / "day1"))
    assert (tmp_path / "mine.txt").exists()


def test_a_record_finds_the_audio_after_both_have_moved(tmp_path):
    write(tmp_path / "old" / "out" / "e.tsv", card(tmp_path / "old" / "card"))
    (tmp_path / "old").rename(tmp_path / "new")
    found = [AudioFile(each.name, each.path) for each in read_record(tmp_path / "new" / "out" / "e.tsv").recordings]
    assert found == find_audio(tmp_path / "new" / "card")


def test_an_earlier_result_is_read_once_unless_it_is_edited_meanwhile(tmp_path, table, monkeypatch):
    recordings, read, digest = find_audio(tmp_path / "day1"), [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda file, name: read.append(file.name) or digest(file, name))
    write(table, recordings, "second")
    assert [read.count(str(file)) for file in (table, table.with_name("e.summary.csv"))] == [1, 1]

    def edit_during_a_run():
        with Output(table, "detect", recordings=recordings) as output:
            output.draft().write_text("third")
            table.write_text("my own work")

    with pytest.raises(InputError, match="has been edited"):
        edit_during_a_run()
    assert table.read_text() == "my own work"
