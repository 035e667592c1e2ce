"""Other programs' files."""

import json
import re
import zipfile

import pytest
from labels.samples import REGIONS, SAMPLES, annotation, short_grid, task

from earmark.errors import InputError, LabelError
from earmark.labels import Event, Events, read_events, write_events

BOTH = [(0.5, 1.5, "owl"), (2.5, 3.75, "fox")]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"


def spans(events):
    return [(event.onset, event.offset, event.label) for event in events]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_gives_the_same_events_however_it_was_saved(saved, name, encoding):
    text = SAMPLES[name] if encoding == "utf-8" else SAMPLES[name].replace("\n", "\r\n")
    events = read_events(saved(text, name, encoding))
    assert (spans(events), events.untimed) == (BOTH, ())
    assert list(events.durations) in (["a.wav"], [""])
    assert events.guessed == ("BirdNET" in name)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_converts_to_a_table_that_says_the_same(saved, name, tmp_path):
    events = read_events(saved(SAMPLES[name], name))
    write_events(events, tmp_path / "out.tsv")
    back = read_events(tmp_path / "out.tsv")
    assert (spans(back), back.guessed, back.partial) == (BOTH, events.guessed, events.partial)


def test_tiers_all_count_unless_one_is_named(saved):
    path = saved(short_grid({"birds": [(0, 1, 'a ""big"" owl'), (1, 4, "")], "clicks": [(2, "bat")]}), "a.TextGrid")
    assert spans(read_events(path)) == [(0, 1, 'a "big" owl'), (2, 2, "bat")]
    assert spans(read_events(path, label_column="Clicks")) == [(2, 2, "bat")]
    assert spans(read_events(path, label_column="tier")) == [(0, 1, "birds"), (2, 2, "clicks")]
    with pytest.raises(LabelError, match="none is the label column 'frogs'"):
        read_events(path, label_column="frogs")


def test_a_textgrid_that_was_cut_short_is_refused(saved):
    for name in ("long.TextGrid", "short.TextGrid"):
        with pytest.raises(LabelError, match="TextGrid"):
            read_events(saved(SAMPLES[name][: SAMPLES[name].index("2.5")], name))


def test_elans_export_of_several_documents(saved):
    rows = "".join(f"calls\t\t0.5\t1.5\t1.0\towl\t{name}.eaf\tD:/{name}.eaf\n" for name in "ab")
    assert list(read_events(saved(rows + "Total\t\t1.0\t3.0\t2.0\n")).durations) == ["a", "b"]
    with pytest.raises(LabelError):  # Whole numbers could be seconds or milliseconds.
        read_events(saved("calls\t\t500\t1500\t1000\towl\n"))


def test_label_studios_choices_empty_tasks_channels_and_rivals(saved):
    tasks = [
        task(annotation([{"choices": ["owl", "fox"]}]), audio="/data/local-files/?d=north%20wood/a.wav"),
        task(annotation([]), audio="https://example.org/card/20240601-1200.wav?token=1"),
        task(annotation([REGIONS[0] | {"channel": 1}, {"start": 0.5, "end": 1.5, "text": ["far"]}])),
    ]
    events = read_events(saved(json.dumps(tasks), "export.json"))
    assert list(events.durations) == ["north wood/a.wav", "card/20240601-1200.wav", "a.wav"]
    assert ([tag.label for tag in events.untimed], [event.channel for event in events]) == (["fox", "owl"], [2])
    rivals = [annotation(REGIONS), annotation(REGIONS[:1])]
    with pytest.raises(LabelError, match=r"a\.wav has several annotations"):
        read_events(saved(json.dumps([task(*rivals)]), "export.json"))
    assert len(read_events(saved(json.dumps([task(rivals[0], rivals[1] | {"ground_truth": True})]), "x.json"))) == 1


def test_kaleidoscopes_own_guesses_are_never_labels(saved):
    header = "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,TOP1MATCH*,MANUAL ID\n"
    path = saved(header + "D:,n,a.wav,1,0.5,1,fox,owl\nD:,s,a.wav,1,2.5,1.25,fox,\n", "cluster.csv")
    rows = [(event.filename, event.label, event.verdict, event.channel) for event in read_events(path)]
    assert rows == [("n/a.wav", "owl", "yes", 2), ("s/a.wav", "fox", "", 2)]
    assert [event.verdict for event in read_events(path, label_column="MANUAL ID")] == ["yes", ""]
    automatic = read_events(path, label_column="TOP1MATCH")
    assert (automatic.guessed, {event.label for event in automatic}) == (True, {"fox"})
    assert read_events(saved(header + "D:,n,a.wav,0,0.5,1,fox,\n", "cluster.csv")).guessed


def test_few_shot_answers_are_verdicts(saved):
    events = read_events(saved("Audiofilename,Starttime,Endtime,A,B\na.wav,1,2,POS,NEG\na.wav,3,4,UNK,POS\n"))
    assert [(each.label, each.verdict) for each in events] == [("A", "yes"), ("B", "no"), ("A", "unsure"), ("B", "yes")]
    with pytest.raises(LabelError, match=r"line 3: 'PSO' .* is no verdict"):
        read_events(saved("Audiofilename,Starttime,Endtime,Q\na.wav,1,2,POS\na.wav,3,4,PSO\n"))


def test_an_audacity_line_with_one_time_is_a_point(saved):
    assert spans(read_events(saved("0.5\towl\n1\t2\tfox\n3\tbat\t\n"))) == [
        (0.5, 0.5, "owl"),
        (1, 2, "fox"),
        (3, 3, "bat"),
    ]
    with pytest.raises(LabelError, match="line 2"):
        read_events(saved("1\t2\tfox\n3\t4.x\n"))


def test_birdnets_nocall_rows_are_recordings_without_events(saved):
    rows = "1\tS\t1\t0\t3\t0\t9\tnocall\tnocall\t1.0\tD:/a.wav\t0\n2\tS\t1\t63\t66\t0\t9\tOwl\towl1\t0.3\tD:/b.wav\t3\n"
    events = read_events(saved(RAVEN + "Common Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n" + rows))
    assert (spans(events), list(events.durations), events.untimed) == ([(3, 6, "Owl")], ["D:/a.wav", "D:/b.wav"], ())


def test_a_raven_selection_belongs_to_each_file_that_it_crosses(saved):
    rows = [(1, 9, 21, "a.wav", 9, "boat"), (2, 12, 13, "b.wav", 2, "owl"), (3, 25, 26, "c.wav", 5, "owl")]
    lines = "".join(f"{n}\tS\t1\t{a}\t{b}\t0\t9\t{file}\t{at}\t{label}\n" for n, a, b, file, at, label in rows)
    events = read_events(saved(RAVEN + "Begin File\tFile Offset (s)\tClass\n" + lines))
    boats = [(each.filename, each.onset, each.offset) for each in events if each.label == "boat"]
    assert boats == [("a.wav", 9, 10), ("b.wav", 0, 10), ("c.wav", 0, 1)]


def test_one_raven_table_for_many_recordings(tmp_path):
    rows = [Event(1, 2, "owl", None, "n/a.wav", (100, 900), channel=2), Event(0.25, 5, "fox", filename="s/a.wav")]
    events = Events(rows, {"n/a.wav": 10, "quiet.wav": 20, "s/a.wav": 5})
    write_events(events, path := tmp_path / "all.selections.txt")
    assert [line.split("\t")[2:] for line in path.read_text().splitlines()[1:]] == [
        ["2", "1.0", "2.0", "100.0", "900.0", "a.wav", "n/a.wav", "1.0", "owl"],
        ["1", "30.25", "35.0", "0.0", "22050.0", "a.wav", "s/a.wav", "0.25", "fox"],
    ]
    assert (read_events(path), read_events(path).durations) == (rows, events.durations)
    with pytest.raises(InputError, match="needs their lengths"):
        write_events(rows, tmp_path / "other.selections.txt")


def workbook(path, sheets, merged=()):
    """Write the least that Excel opens. A pair is a number with a style: 1 is h:mm:ss, and 2 is [h]:mm:ss."""
    main, package = "spreadsheetml/2006/main", "http://schemas.openxmlformats.org"
    relation = f"{package}/officeDocument/2006/relationships"

    def cell(value, place):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        number, style = value if isinstance(value, tuple) else (value, 0)
        return f'<c r="{place}" s="{style}" t="{"b" if isinstance(value, bool) else "n"}"><v>{+number}</v></c>'

    def relations(targets):
        rows = (
            f'<Relationship Id="r{n}" Type="{relation}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
        )
        return f'<Relationships xmlns="{package}/package/2006/relationships">{"".join(rows)}</Relationships>'

    with zipfile.ZipFile(path, "w") as file:
        listing = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
        file.writestr("_rels/.rels", relations([("officeDocument", "xl/workbook.xml")]))
        file.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{package}/{main}" xmlns:r="{relation}"><sheets>{listing}</sheets></workbook>',
        )
        file.writestr(
            "xl/_rels/workbook.xml.rels", relations(("worksheet", f"worksheets/{n}.xml") for n in range(len(sheets)))
        )
        file.writestr(
            "xl/styles.xml",
            '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="21"/><xf numFmtId="46"/></cellXfs></styleSheet>',
        )
        for n, rows in enumerate(sheets.values()):
            cells = (
                "".join(cell(value, f"{'ABCDEF'[x]}{y}") for x, value in enumerate(row))
                for y, row in enumerate(rows, 1)
            )
            body = "".join(f'<row r="{y}">{row}</row>' for y, row in enumerate(cells, 1))
            merges = "".join(f'<mergeCell ref="{each}"/>' for each in merged)
            body = f"<sheetData>{body}</sheetData><mergeCells>{merges}</mergeCells>"
            file.writestr(f"xl/worksheets/{n}.xml", f"<worksheet>{body}</worksheet>")
    return path


def test_a_workbooks_sheet_of_labels(tmp_path):
    calls = [
        ["Survey, May"],
        [],
        ["File", "Start", "End", "Species", "Correct"],
        ["a.wav", 0.5, (90.25 / 86400, 1), "owl", True],
        ["a.wav", 100, (25 / 24, 2), 7, False],
    ]
    events = read_events(workbook(tmp_path / "a.xlsx", {"Notes": [["By Ann"]], "Calls": calls}))
    assert spans(events) == [(0.5, 90.25, "owl"), (100, 90_000, "7")]
    assert [(event.verdict, event.line) for event in events] == [("yes", 4), ("no", 5)]
    with pytest.raises(LabelError, match="the sheets 'May', 'June' all hold labels"):
        read_events(workbook(tmp_path / "b.xlsx", {"May": calls, "June": calls}))
    (tmp_path / "c.xlsx").write_bytes((tmp_path / "a.xlsx").read_bytes()[:400])
    with pytest.raises(LabelError, match="is not a workbook"):
        read_events(tmp_path / "c.xlsx")


@pytest.mark.filterwarnings("error")
def test_a_merged_cell_speaks_for_all_its_rows(tmp_path):
    rows = [["May"], ["File", "Start", "End", "Species"], ["a.wav", 1, 2, "owl"], ["", 3, 4], ["", 5, 6, "fox"]]
    events = read_events(workbook(tmp_path / "a.xlsx", {"Calls": rows}, merged=["A1:D1", "A3:A5", "D3:D4"]))
    assert [(event.filename, event.label) for event in events] == [("a.wav", each) for each in ("owl", "owl", "fox")]


@pytest.mark.parametrize("name", ["id.csv", "layer.csv", "elan.txt", "elan-tiers.txt", "studio.json"])
def test_a_row_that_lost_its_onset_is_no_tag(saved, name):
    text = re.sub(
        r"(00:00:02.500\t)?2\.5(?!\d)|2500", "null" * name.endswith("json") + "\t" * (name == "elan.txt"), SAMPLES[name]
    )
    with pytest.raises(LabelError, match="has no onset"):
        read_events(saved(text, name))


def with_column(name, *cells):
    lines = SAMPLES["elan-tiers.txt"].splitlines()
    return "".join(f"{line}\t{cell}\n" for line, cell in zip(lines, [name, *cells], strict=True))


@pytest.mark.parametrize("name", ["notes", "Comment", "Anna's remarks", "Bemerkungen"])
def test_notes_beside_elans_tiers_travel_with_their_rows(saved, name):
    events = read_events(saved(with_column(name, "far away", ""), "a.txt"))
    assert [(event.label, event.columns[name]) for event in events] == [("owl", "far away"), ("fox", "")]


def test_verdicts_beside_elans_tiers(saved):
    events = read_events(saved(with_column("correct", "y", "n"), "a.txt"))
    assert [(event.label, event.verdict) for event in events] == [("owl", "yes"), ("fox", "no")]


def test_a_column_that_only_describes_other_tiers_is_not_taken_for_one(saved):
    path = saved(with_column("observer", "Anna", "Ben"), "a.txt")
    with pytest.raises(LabelError, match="'observer' is filled only beside other tiers"):
        read_events(path)
    assert [event.label for event in read_events(path, label_column="birds")] == ["owl"]


def test_a_tier_of_notes_is_read_only_if_it_is_named_or_alone(saved, caplog):
    notes = "notes\t\t0.5\t1.5\t1.0\tfar away\n"
    path = saved("birds\t\t0.5\t1.5\t1.0\towl\n" + notes, "a.txt")
    assert [event.label for event in read_events(path)] == ["owl"]
    assert "passed over 'notes'" in caplog.text
    assert (
        read_events(path, label_column="notes") == read_events(saved(notes, "b.txt")) == [Event(0.5, 1.5, "far away")]
    )


def test_verdicts_without_a_header_are_not_dropped_from_elans_rows(saved):
    with pytest.raises(LabelError, match="line 1: 'n' after the label may be a verdict"):
        read_events(saved("birds\t\t0.5\t1.5\t1.0\towl\tn\n", "a.txt"))


def test_a_row_with_nothing_but_a_note_is_reported(saved, caplog):
    assert len(read_events(saved(with_column("notes", "", "") + "4000\t5000\t1000\t\t\train\n", "a.txt"))) == 2
    assert "line 4: passed over" in caplog.text
