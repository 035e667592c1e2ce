"""Event tables: DCASE's tab-separated ones, CSV from spreadsheets, and the durations that go with them."""

from collections.abc import Sequence
from pathlib import Path

from earmark.labels.events import Event, Events
from earmark.labels.names import is_audio_name
from earmark.labels.tables import Table, find_table
from earmark.labels.text import fault, quoted, read_text
from earmark.support.console import notice
from earmark.support.files import PathLike

HEADER = ["filename", "onset", "offset", "event_label"]
UNNAMED = "event"
"""The class of a file's events when none of them has a label."""

Times = Sequence[float | None]


def read_table(table: Table) -> Events:
    """Return the events of a table with a row for each."""
    table.check_label_column()
    if not table.has("onset"):
        raise table.lacks("an onset: labels without times suit whole clips and a classifier, not timed events")
    if not (table.has("offset") or table.has("duration")):
        raise table.lacks("an offset or a duration")
    table.check_decimal_marks("onset", "offset", "duration")
    onsets = table.numbers("onset")
    return events_of(table, table.texts("filename"), onsets, offsets_of(table, onsets))


def offsets_of(table: Table, onsets: Times) -> Times:
    """Return the offset column, or work it out from durations."""
    offsets = table.numbers("offset")
    if any(offset is not None for offset in offsets):
        return offsets
    pairs = zip(onsets, table.numbers("duration"), strict=True)
    return [None if onset is None or length is None else round(onset + length, 9) for onset, length in pairs]


def events_of(table: Table, names: list[str], onsets: Times, offsets: Times) -> Events:
    """Check each row of a table and make it an event. A row without times says that its recording has none."""
    if not table.has("label") and any(table.unknown_columns()):
        raise table.lacks("known to hold labels; name it with --label-column")
    labels = table.texts("label")
    if not any(labels) and any(onset is not None for onset in onsets):
        for name, cells in table.unknown_columns() if table.label_column is None else ():
            if any(map(str.isalpha, "".join(cells))):
                cause = f"its label column is empty, and {quoted(name)} is not; name the right one with --label-column"
                raise fault(table.path, None, cause)
        notice(f"{table.path}: no event has a label, so all are of the class '{UNNAMED}'")
        labels = [UNNAMED if onset is not None else "" for onset in onsets]
    if "" in names and any(names):
        raise table.fault(names.index(""), "has no file name; fill it in on every row")
    pairs = zip(table.numbers("low"), table.numbers("high"), strict=True)
    bands = [None if low is None or high is None or not 0 <= low < high else (low, high) for low, high in pairs]

    found = []
    rows = zip(onsets, offsets, labels, table.numbers("confidence"), names, bands, table.lines, strict=True)
    for onset, offset, label, confidence, name, band, line in rows:
        if onset is not None and offset is not None and 0 <= onset <= offset and label:
            found.append(Event(onset, offset, label, confidence, name, band, line))
        elif not (onset is None and offset is None and label.strip().lower() in {"", "na", "nan"}):
            raise fault(table.path, line, _cause(onset, offset, label))
    recordings = dict.fromkeys(names or ([] if table.has("filename") else [""]))
    if found and is_audio_name(found[0].filename):
        heard = {event.filename for event in found}
        for remark in [name for name in recordings if name not in heard and not is_audio_name(name)]:
            notice(f"{table.path}: passed over {quoted(remark)}, which has no times and is not an audio file's name")
            del recordings[remark]
    events = Events(found, recordings)
    events.folds, events.groups = per_recording(table, names, "fold"), per_recording(table, names, "group")
    return events


def _cause(onset: float | None, offset: float | None, label: str) -> str:
    if onset is None or offset is None:
        return f"{quoted(label) if label else 'the event'} has no {'onset' if onset is None else 'offset'}"
    if onset < 0:
        return f"onset {onset} s is before the start of the recording"
    if offset < onset:
        return f"offset {offset} s is before onset {onset} s; are the columns swapped?"
    return "the event has no label; name it, or label it 'ignore'"


def per_recording(table: Table, names: list[str], role: str) -> dict[str, str]:
    """Return the one value that each recording has in a column."""
    values: dict[str, str] = {}
    for row, value in enumerate(table.identifiers(role)):
        if value and values.setdefault(names[row], value) != value:
            raise table.fault(row, f"{names[row]} is in {role} {quoted(value)} and {quoted(values[names[row]])}")
    return values


def durations_path(path: Path) -> Path:
    """Return where the durations of an event table are kept."""
    return path.with_name(f"{path.stem}.durations.tsv")


def read_durations(path: PathLike) -> dict[str, float]:
    """Return each recording's length in seconds, from a table with the columns `filename` and `duration`."""
    path = Path(path)
    table = find_table(path, read_text(path))
    if table is None or not (table.has("filename") and table.has("duration")):
        raise fault(path, None, "a table of durations needs a header with the columns filename and duration")
    table.check_decimal_marks("duration")
    durations: dict[str, float] = {}
    for row, (name, duration) in enumerate(zip(table.texts("filename"), table.numbers("duration"), strict=True)):
        if name.lower() in {"total", "sum"}:
            continue
        if not name or duration is None or duration < 0:
            raise table.fault(row, "needs a file name and a duration of at least 0 s")
        if durations.setdefault(name, duration) != duration:
            raise table.fault(row, f"{name} lasts both {durations[name]} s and {duration} s")
    return durations
