import json
import subprocess
import sys
from itertools import product

import pytest
from hypothesis import given, strategies as st

from earmark.errors import InputError, LabelError
from earmark.labels import Event, read_durations, read_events
from earmark.labels.text import read_text

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"


@pytest.mark.parametrize(
    "text",
    [
        "filename\tonset\toffset\tevent_label\na.wav\t61.5\t3600.25\tdog\n",
        "Label,END,Start,File\r\ndog,3600.25,61.5,a.wav\r\n,,,\r\n",
        "filename,onset,offset,label\ra.wav,61.5,3600.25,dog",
        "sep=;\nSurvey of the start, end and kind of calls;;;\n\nfile;start;end;class\na.wav;61,5;3.600,25;dog\n",
        'file,start,end,class\n"a.wav","61,5","3600,25","dog"\n',
        'file,start,end,class\na.wav,61.5,"3,600.25",dog\n',
        "file, start (s), duration (s), species\na.wav, 61.5, 3538.75, dog\n",
        "file,start_ms,end_ms,label\na.wav,61500,3600250,dog\n",
        "file,start,end,label\na.wav,1:01.5,1:00:00.25,dog\n",
        ",event_label,onset,offset,filename\n0,dog,61.5,3600.25,a.wav\n",
        'file,start,end,label,notes,confidence\na.wav,61.5,3600.25,dog,"far,\nfaint",sure\n',
        "file,start,end,label\n# checked twice, in May\nfile,start,end,label\na.wav,61.5,3600.25,dog\nBy Ann,,,\n",
        "file,start_time,end_time,onset,offset,label\na.wav,10:01:01,11:00:00,61.5,3600.25,dog\n",
        "filename onset offset label\na.wav 61.5 3600.25 dog\n",
        "a.wav\t61.5\t3600.25\tdog\n",
        "My labels\na.wav,61.5,3600.25,dog\n",
        "a.wav;61,5;3600,25;dog\n",
        "a.wav\tstreet\t61.5\t3600.25\tdog\tmixture\ta\n",
    ],
)
def test_every_way_of_saving_a_table_gives_the_same_event(saved, text):
    events = read_events(saved(text))
    assert events == [Event(61.5, 3600.25, "dog", filename="a.wav")]
    assert list(events.durations) == ["a.wav"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\t2\tdog\n\n4.0\t3.1\tdog\n", r"labels.txt, line 3: offset 3.1 s is before onset 4.0 s"),
        ("-1\t2\tdog\n", "line 1: onset -1.0 s is before the start"),
        ("1\t2\tdog\n3\t4\t\n", "line 2: the event has no label"),
        ("1.x\t2\tdog\n3\t4\tdog\n", "line 1: is neither an event nor a known header"),
        ("Anfang\tDauer\tArt\n3\t4\tdog\n", "line 1: is neither an event nor a known header"),
        ("7\t0.5\t1.5\tdog\n", "line 1: has more cells"),
        ("start,end,label\n1,inf,dog\n", "line 2: offset 'inf' is not a number"),
        ("start,end,label\n1_0,20,dog\n", "line 2: onset '1_0' is not a number"),
        ("start,end,label\n1,,dog\n", "line 2: 'dog' has no offset"),
        ("start,end,label\n1,5,2,5,dog\n", "line 2: has more cells than the 3 columns"),
        ('start,end,label\n1,2,"dog\n3,4,cat\n', "line 2: a quotation mark is astray"),
        ('start,end,label\n1,2,"dog\n3,4,cat"\n', "line 2: .* runs over two lines"),
        ("start\tend\tlabel\n0.5\t1,234\tdog\n", "line 2: 1,234 could be a decimal or thousands"),
        ("start;end;label\n0,5;1.234;dog\n", "line 2: 1.234 could be a decimal or thousands"),
        ("file,start,end,label\na.wav,1,2,dog\n,3,4,dog\n", "line 3: has no file name"),
        ("start,end,who\n1,2,dog\n", "name it with --label-column"),
        ("start,end,species,annotation\n1,2,dog,far\n", "'species' and 'annotation' could both hold the label"),
        ("file,start,end,label,fold\na.wav,1,2,dog,1\na.wav,3,4,dog,2\n", "line 3: a.wav is in fold '2' and '1'"),
        ("filename,duration\na.wav,9\n", "none is an onset"),
        (RAVEN + "Begin File\tClass\n1\tS\t1\t1\t2\t0\t9\ta.wav\tx\n2\tS\t1\t7\t8\t0\t9\tb.wav\tx\n", "File Offset"),
        (RAVEN + "File Offset (s)\tClass\n1\tS\t1\t61\t62\t0\t9\t1\tx\n", "line 2: .* no Begin File"),
        ("RIFF\0\0\0\0WAVE", "is not a text file"),
        ('{"annotations": [\n}', "line 2: is not valid JSON"),
        ('{"a":' * 100_000, "too deep"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(LabelError, match=message):
        read_events(saved(text))


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        *product(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"], ["é", "pájaro niño", "dog\u2019s €", "鳥"]),
        *product(
            ["cp1252"], ["Mésange", "Grünfink", "Mäusebussard", "Rødstrupe", "pájaro niño", "Ruiseñor", "Blåmeis"]
        ),
        ("cp1250", "dzięcioł"),
        ("cp1251", "филин"),
        ("cp1253", "σκύλος"),
        ("mac-roman", "Grünfink"),
    ],
)
def test_the_encodings_of_excel_and_notepad(saved, caplog, encoding, label):
    assert read_events(saved(f"start,end,label\r\n1,2,{label}\r\n", encoding=encoding)) == [Event(1, 2, label)]
    assert ("not Unicode, so read as" in caplog.text) == (not encoding.startswith("utf"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("label", ["pájaro niño", "Cigüeña", "Gråtrost", "Chouette chevêche"])
@pytest.mark.parametrize(("before", "repeats"), [(0, 1), (0, 40), (20_000, 1)])
def test_a_code_page_is_judged_by_the_words_alone(saved, encoding, label, before, repeats):
    text = "1.25\t2.5\towl\n" * before + f"3.5\t4.75\t{label}\n" * repeats
    assert read_events(saved(text, "a.txt", encoding=encoding))[-1].label == label


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        *product(["cp1252"], ["Montañés", "Pic à dos blanc", "Huîtrier pie", "Æðarfugl", "Tiê-sangue", "Luì verde"]),
        ("cp932", "ハイイロオリーブヒヨドリ"),
    ],
)
def test_a_name_that_fits_several_code_pages_is_read_in_the_commonest(saved, encoding, label):
    assert read_events(saved(f"file,start,end,label\r\na.wav,1,2,{label}\r\n", encoding=encoding))[0].label == label


@pytest.mark.parametrize(("own", "label"), [("cp1250", "Luě"), ("cp1252", "Luì"), ("UTF-8", "Luì")])
def test_the_computers_own_code_page_is_the_commonest(saved, own, label):
    code = f"import locale, sys; locale.getencoding = lambda: {own!r}; from earmark.labels import read_events; "
    path = saved("1\t2\tLuì\n", "a.txt", encoding="cp1252")
    subprocess.run(
        [sys.executable, "-c", f"{code}assert read_events(sys.argv[1])[0].label == {label!a}", path], check=True
    )


def test_a_last_accent_is_not_half_a_character(saved):
    path = saved("1\t2\tÉ…\n3\t4\tcafé\n", "a.txt", encoding="cp1252")
    assert [event.label for event in read_events(path, encoding="cp1252")] == ["É…", "café"]


def test_text_that_stops_being_unicode_is_refused(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("1\t2\tMésange\n".encode() * 6000 + "1\t2\tMésange\n".encode("cp1252"))
    with pytest.raises(LabelError, match="save it again as UTF-8"):
        read_events(path)


def test_a_stated_encoding_is_used_without_a_notice(saved, caplog):
    path = saved("1\t2\tÅÄÖ\n", encoding="cp850")
    assert (read_events(path, encoding="cp850"), caplog.text) == ([Event(1, 2, "ÅÄÖ")], "")
    assert read_events(saved("1\t2\tÅÄÖ\n", "own.txt"), encoding="cp850") == [Event(1, 2, "ÅÄÖ")]
    for encoding, message in {
        "utf-8": "is not text in utf-8",
        "klingon": "takes a name such as",
        "hex": "takes a",
    }.items():
        with pytest.raises(InputError, match=message):
            read_events(path, encoding=encoding)


@given(text=st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff")))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(f"1\t2\t{text}".encode())
    assert read_text(path) == f"1\t2\t{text}"


def test_audacity_ranges_points_and_decimal_commas(saved):
    events = read_events(saved('1,500\t2,250\t"big" dog\n\\\t100,5\t900,0\n3,000\t3,000\tclick\n\\\t-1\t-1\n'))
    assert events == [Event(1.5, 2.25, '"big" dog'), Event(3, 3, "click")]
    assert [(event.band_hz, event.line) for event in events] == [((100.5, 900), 1), (None, 3)]


@pytest.mark.parametrize("text", ["", "\r\n", "\ufeff", RAVEN + "Species\t\n"])
def test_an_empty_file_says_that_nothing_is_there(saved, text):
    events = read_events(saved(text))
    assert (list(events), events.durations) == ([], {"": None})


@pytest.mark.parametrize("header", ["", "filename\tonset\toffset\tevent_label\n"])
def test_rows_without_times_and_labels_that_look_missing(saved, header):
    events = read_events(saved(header + "q.wav\na.wav\t1\t2\tNA\na.wav\t1\t2\tNone\na.wav\t1\t2\t1\nr.wav\t\t\t\n"))
    assert [event.label for event in events] == ["NA", "None", "1"]
    assert list(events.durations) == ["q.wav", "a.wav", "r.wav"]


@pytest.mark.parametrize("other", ["Car horn", "car horn ", " car horn", "car\xa0horn"])
def test_spellings_are_one_class_with_a_notice(saved, caplog, other):
    events = read_events(saved(f"0\t1\t{other}\n1\t2\tcar horn\n2\t3\tcar horn\n"))
    assert {event.label for event in events} == {"car horn"}
    assert f"{other!r} as 'car horn'" in caplog.text


def test_a_track_without_any_text_is_one_class(saved, caplog):
    assert read_events(saved("1\t2\t\n3\t4\n")) == [Event(1, 2, "event"), Event(3, 4, "event")]
    assert "no event has a label" in caplog.text


def test_raven_views_are_one_event_but_equal_selections_are_two(saved):
    rows = [
        "1\tWaveform 1\t1\t1\t2\t5\t9\t\tdog",
        "1\tSpectrogram 1\t1\t1\t2\t5\t9\t\tdog",
        "2\tS\t1\t1\t2\t5\t9\t\tdog",
    ]
    assert read_events(saved(RAVEN + "Annotation\tSpecies\n" + "\n".join(rows))) == [Event(1, 2, "dog")] * 2


def test_raven_across_files_with_a_named_label_column(saved):
    rows = "1\tS\t1\t1.00004\t2\t5\t9\ta.wav\t1.0000\tdog\tx\n2\tS\t1\t63\t64.5\t5\t9\tb.wav\t3\tcat\tx\n"
    path = saved(RAVEN + "Begin File\tFile Offset (s)\tCall type\tAnnotation\n" + rows)
    expected = [Event(1.00004, 2, "dog", filename="a.wav"), Event(3, 4.5, "cat", filename="b.wav")]
    assert read_events(path, label_column="call type") == expected
    with pytest.raises(LabelError, match="none is the label column 'Taxon'"):
        read_events(path, label_column="Taxon")


def test_raven_paths_keep_recordings_of_one_name_apart(saved):
    rows = "1\tS\t1\t1\t2\t5\t9\tx.wav\tD:\\n\\x.wav\t1\tdog\n2\tS\t1\t63\t64\t5\t9\tx.wav\tD:\\s\\x.wav\t3\tdog\n"
    events = read_events(saved(RAVEN + "Begin File\tBegin Path\tFile Offset (s)\tClass\n" + rows))
    assert list(events.durations) == ["D:\\n\\x.wav", "D:\\s\\x.wav"]


def test_jams_by_column_and_with_rival_annotations(saved):
    annotation = {"namespace": "tag_open", "data": {"time": [1], "duration": [2], "value": ["dog"]}}
    events = read_events(saved(json.dumps({"annotations": [annotation], "file_metadata": {"duration": 9}})))
    assert (list(events), events.durations) == ([Event(1, 3, "dog")], {"": 9})
    with pytest.raises(LabelError, match="several annotations"):
        read_events(saved(json.dumps({"annotations": [annotation] * 2})))


def test_a_folder_names_recordings_after_its_files(saved, tmp_path):
    saved("1\t2\tdog\n", "north/x.txt")
    saved(RAVEN + "Species\n1\tS\t1\t3\t4\t5\t9\tDog\n", "south/x.Table.1.selections.txt")
    saved("", "quiet.txt")
    saved("Recorded in May.", "README.txt")
    saved("\0\5\26\7", "north/._x.txt")
    events = read_events(tmp_path)
    assert events == [Event(1, 2, "dog", filename="north/x"), Event(3, 4, "dog", filename="south/x")]
    assert set(events.durations) == {"north/x", "south/x", "quiet"}
    saved("filename,onset,offset,label\nnorth/x.wav,5,6,dog\n", "more.csv")
    with pytest.raises(LabelError, match=r"label north/x\.wav differently"):
        read_events(tmp_path)


def test_durations_beside_a_table(saved):
    durations = saved("filename\tduration\na.wav\t10\nb.wav\t0:01:00\nTotal\t70\n", "events.durations.tsv")
    events = read_events(saved("filename,onset,offset,label\na.WAV,1,2,dog\n", "events.tsv"))
    assert read_durations(durations) == {"a.wav": 10, "b.wav": 60}
    assert events.durations == {"a.WAV": 10, "b.wav": 60}
    with pytest.raises(LabelError, match=r"line 3: a\.wav lasts both"):
        read_durations(saved("filename,duration\na.wav,1\na.wav,2\n"))


def test_clips(saved):
    clips = read_events(saved("Clips\nGroup;File;Label;Fold\n7;a.wav;NA;1,0\n;b.wav;na;\n;c.wav;;\n"))
    assert [(tag.filename, tag.label, tag.line) for tag in clips.untimed] == [("a.wav", "NA", 3), ("b.wav", "NA", 4)]
    assert (clips.folds, clips.groups, clips.complete()) == ({"a.wav": "1"}, {"a.wav": "7"}, {"a.wav", "b.wav"})
    assert [tag.label for tag in read_events(saved("a.wav,dog\nb.wav,cat\n")).untimed] == ["dog", "cat"]


@pytest.mark.parametrize(
    ("name", "n_events", "n_recordings"),
    [
        ("labels/audacity/spinetail.txt", 18, 1),
        ("labels/audacity/400_marron1_June_14_2016_54853134.audacity.txt", 62, 1),
        ("labels/dcase/a001.ann", 40, 1),
        ("labels/raven/EmptyExample.Table.1.selections.txt", 0, 1),
        ("labels/raven/Recording_1_Segment_04.Table.1.selections.txt", 141, 1),
        ("metrics/tut_street/street_fold1_reference.txt", 142, 6),
        ("metrics/tut_street/street_fold1_detected.txt", 218, 6),
        ("metrics/desed/validation.tsv", 4224, 1168),
        ("metrics/desed/predictions0.5.csv", 3312, 1140),
    ],
)
def test_real_files(shared, name, n_events, n_recordings):
    events = read_events(shared / "data" / name)
    assert (len(events), len(events.durations)) == (n_events, n_recordings)


def test_real_readings(shared):
    labels = shared / "data/labels"
    (event,) = read_events(labels / "raven/raven_with_Annotation_col.txt")
    assert (round(event.onset, 3), round(event.offset, 3), event.label) == (1.898, 4.111, "CSWA")
    scene = labels / "jams/soundscape_test_bimodal88"
    assert read_events(scene.with_suffix(".jams")) == read_events(scene.with_suffix(".txt"))
    assert len(read_events(labels / "jams")) == 1
    assert {event.label for event in read_events(shared / "data/metrics/tut_street/street_fold1_reference.txt")} > {
        "car"
    }
    assert len(read_durations(shared / "data/metrics/desed/validation_durations.tsv")) == 1168
    weak = read_events(labels / "dcase/weak.tsv").annotations()
    assert weak["YKK227gPpRn4_30.000_40.000.wav"].tags == ("Alarm_bell_ringing", "Speech")


@pytest.mark.parametrize(
    ("unit", "onset"),
    [("min", "1:30"), ("min", "1.5"), ("ms", "90 s"), ("ms", "0:01:30"), ("mm:ss", "1:30"), ("hh:mm:ss", "00:01:30")],
)
def test_a_time_that_states_its_unit_is_not_scaled_again(saved, unit, onset):
    assert read_events(saved(f"Start ({unit}),end,label\n{onset},100,dog\n")) == [Event(90, 100, "dog")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Start (mm:ss),end,label\n1.30,100,dog\n", "line 2: '1.30' is not a time as"),
        ("Start (mm:ss),end,label\n0,1,dog\n130,200,dog\n", "line 3: '130' is not a time as"),
        ("start,End (mm:ss),label\n1,25:30:00,dog\n", "line 2: '25:30:00' is not a time as"),
        ("start,End (hh:mm:ss),label\n1,1:30,dog\n", "line 2: '1:30' is not a time as"),
        (RAVEN + "Annotation\tBird\n1\tS\t1\t0\t1\t0\t9\t\twren\n", "empty, and 'Bird' is not"),
        ("start,end,Common Name,Class\n0,1,Wren,Aves\n", "'Class' and 'Common Name' could both hold the label"),
    ],
)
def test_columns_that_could_be_misread(saved, text, message):
    with pytest.raises(LabelError, match=message):
        read_events(saved(text))


@pytest.mark.parametrize("lost", ["", "#DIV/0!", "#N/A", "#REF!"])
@pytest.mark.parametrize(
    "layout", ["{}\t2\twren\n5\t6\towl\n", "0\t1\towl\n{}\t2\twren\n", "start,end,label\n{},2,wren\n"]
)
def test_a_row_that_lost_its_onset_is_no_title_or_remark(saved, layout, lost):
    with pytest.raises(LabelError, match=r"line \d"):
        read_events(saved(layout.format(lost)))
