"""Raven's selection tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TextIO

from earmark.labels.dcase import events_of, offsets_of
from earmark.labels.events import Event, Events
from earmark.labels.names import path_parts
from earmark.labels.spreadsheet import escaped, tabbed_line
from earmark.labels.tables import Table
from earmark.labels.text import number_text

_HEADER = ["Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"]
# Raven needs a box. This one stands for "no range known" when the sample rate is not known either.
_WHOLE_BAND_HZ = (0.0, 22050.0)


def is_selection_table(table: Table) -> bool:
    """Say whether a table has Raven's own columns."""
    return table.has("onset") and (table.has("selection") or table.has("file_offset") or _is_sequence(table))


def _is_sequence(table: Table) -> bool:
    """Say whether Raven named the recordings, in which case Begin Time runs on from one to the next."""
    return table.named("beginfile") is not None or table.named("beginpath") is not None


def read_selections(table: Table) -> Events:
    """Return one event for each selection, timed from the start of its own recording."""
    table.check_label_column()
    table.check_decimal_marks("onset", "offset", "duration", "file_offset")
    names, paths = table.texts("filename"), table.named("beginpath")
    if paths is not None and all(paths) and len(set(paths)) > len(set(names)):
        names = list(paths)
    if len(recordings := set(names) - {""}) == 1:
        names = [*recordings] * len(names)
    onsets = table.numbers("onset")
    offsets = list(offsets_of(table, onsets))
    if table.has("file_offset") and recordings:
        for row, (onset, offset, start) in enumerate(zip(onsets, offsets, table.numbers("file_offset"), strict=True)):
            # Raven rounds File Offset to four places, so in the first file Begin Time is the finer of the two.
            if start is None and len(recordings) > 1:
                raise table.fault(row, "has no File Offset, which a table that spans recordings needs")
            if onset is not None and offset is not None and start is not None and abs(onset - start) > 1e-4:
                onsets[row], offsets[row] = start, round(start + offset - onset, 9)
    elif len(recordings) > 1 and _is_sequence(table):
        raise table.lacks("File Offset (s), which a table that spans recordings needs; add that measurement in Raven")
    elif table.has("file_offset"):
        for row, (onset, start) in enumerate(zip(onsets, table.numbers("file_offset"), strict=True)):
            if onset is not None and start is not None and abs(onset - start) > 1e-3:
                raise table.fault(row, "lies in a later recording, but there is no Begin File; add that in Raven")

    views = events_of(table, names, onsets, offsets)
    numbers = dict(zip(table.lines, table.texts("selection"), strict=True))
    selections: dict[object, Event] = {}
    for event in views:
        first = selections.setdefault(key := (numbers[event.line or 0] or event.line, event), event)
        if first.band_hz is None:
            selections[key] = event
    events = (
        replace(event, band_hz=None) if event.band_hz == _WHOLE_BAND_HZ else event for event in selections.values()
    )
    return Events(events, views.durations or {"": None})


def write_selections(file: TextIO, events: Sequence[Event], name: str, sample_rate: int | None) -> None:
    """Write one recording's events as Raven opens them."""
    rated = any(event.confidence is not None for event in events)
    recording = path_parts(name)[-1:]
    file.write(tabbed_line([*_HEADER, *["Begin File"] * len(recording), "Annotation", *["Confidence"] * rated]))
    whole_band = (0.0, sample_rate / 2) if sample_rate else _WHOLE_BAND_HZ
    for number, event in enumerate(events, 1):
        box = map(number_text, (event.onset, event.offset, *(event.band_hz or whole_band)))
        texts = (escaped(text, "\t") for text in (*recording, event.label))
        file.write(tabbed_line([number, "Spectrogram 1", 1, *box, *texts, *[number_text(event.confidence)] * rated]))
