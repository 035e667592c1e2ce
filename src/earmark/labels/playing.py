"""Events as an audio editor shows them, which for a time-expanded or triggered recording is not as they happened."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earmark.errors import AudioError
from earmark.labels.events import Event, Events
from earmark.labels.names import without_label_ending
from earmark.labels.provenance import Records


def in_true_time(events: Events, path: Path, records: Records) -> Events:
    """Undo an editor's view of time in the events of a label file, if their audio can be found from there."""
    if not events.played:
        return events
    recorded, stem = records.recording_of(path), without_label_ending(str(path))
    own = [recorded and recorded.path, f"{stem}.wav", f"{stem}.WAV", stem] * (len(events.durations) == 1)
    beside = next((Path(file) for file in own if file and os.path.isfile(file)), None)  # noqa: PTH113 - if too long
    places = {name: events.place(name) or beside for name in events.durations}
    groups = events.by_recording(untimed=True)
    moved = {name: retimed(rows, places[name]) for name, rows in groups.items()}
    if any(moved[name] is not rows for name, rows in groups.items()):
        events = events.with_rows(row for rows in moved.values() for row in rows)
        events.played = False
    return events


def retimed(rows: Sequence[Event], audio: Path | None, *, for_editor: bool = False) -> Sequence[Event]:
    """Return an editor's rows in true times and frequencies, or the reverse. For most recordings they are the same."""
    if not rows or audio is None or audio.suffix.lower() != ".wav":
        return rows
    from earmark.audio import playing_times, true_times
    from earmark.audio.probing import examine

    try:
        file = examine(audio)
    except AudioError:
        return rows
    expansion = file.info.sample_rate / file.played_rate
    if expansion == 1 and not file.pieces:
        return rows
    move, stretch = (playing_times, expansion) if for_editor else (true_times, 1 / expansion)
    times = move(audio, [(row.onset, row.offset if row.timed else 0) for row in rows]).round(9).tolist()
    bands = (row.band_hz and (row.band_hz[0] / stretch, row.band_hz[1] / stretch) for row in rows)
    return [
        replace(row, onset=onset, offset=offset, band_hz=band) if row.timed else row
        for row, (onset, offset), band in zip(rows, times, bands, strict=True)
    ]
