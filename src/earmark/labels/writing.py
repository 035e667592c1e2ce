"""Writing events in each format, a recording at a time, without harming anyone's labels."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from earmark.errors import InputError
from earmark.labels.audacity import write_track
from earmark.labels.dcase import HEADER, durations_path, read_durations
from earmark.labels.events import Event, Events
from earmark.labels.names import LABEL_SUFFIXES, is_audio_name, path_parts, without_audio_suffix, without_label_ending
from earmark.labels.raven import write_selections
from earmark.labels.reading import read_events
from earmark.labels.seals import has_detectors_durations, is_unedited, seal, twins_of, unseal
from earmark.labels.spreadsheet import check_table_name, row_writer, text_output
from earmark.labels.text import number_text
from earmark.support.files import PathLike, as_output, check_targets, identity

FORMATS = ("dcase", "csv", "audacity", "raven")
_ENDINGS = {"audacity": ".txt", "raven": ".Table.1.selections.txt"}
_DELIMITERS = {"dcase": "\t", "csv": ","}


@dataclass(frozen=True)
class RecordingEvents:
    """One recording's events. `start_time` gives clock times; `sample_rate` gives Raven's boxes their height."""

    name: str
    duration_s: float | None
    events: Sequence[Event]
    start_time: datetime | None = None
    sample_rate: int | None = None
    extras: Mapping[str, str] = field(default_factory=dict)


class EventWriter:
    """A place to write events. Making it refuses a bad output at once; `write` then streams to it.

    Parameters
    ----------
    path : path or None
        A table; for Audacity and Raven a folder, or a file if there is one recording; None for standard output.
    names : iterable of str
        The recordings that may be written. If it is a dict of their durations, a table may share a list of the same.
    format : {"dcase", "csv", "audacity", "raven"}, optional
        By default .tsv is a DCASE table, .csv is CSV, .selections.txt is Raven and another .txt is Audacity.
    overwrite : bool
        Replace files that are there. Without it, only an unedited table of detections is replaced, by `detections`.
    inputs : iterable of paths
        Files that are never replaced.
    clock : bool
        Add the columns `onset_clock` and `offset_clock` to a table.
    detections : bool
        The events are a detector's, so until someone edits their table it is not taken for labels.
    """

    def __init__(
        self,
        path: PathLike | None,
        names: Iterable[str],
        *,
        format: str | None = None,
        overwrite: bool = False,
        inputs: Iterable[PathLike] = (),
        clock: bool = False,
        detections: bool = False,
    ) -> None:
        self.path = as_output(path)
        self.format = _format_of(self.path, format)
        self._clock, self._detections = clock, detections
        self._files: dict[str, Path | None] = {}
        self._durations: Path | None = None
        if self.format in _ENDINGS:
            self._files = _file_for_each(self.path, list(names), self.format)
            check_targets(filter(None, self._files.values()), inputs, overwrite)
        elif self.path is not None:
            self._durations = _check_table(self.path, names, list(inputs), overwrite, detections)

    def write(self, results: Iterable[RecordingEvents], *, columns: Sequence[str] = ("confidence",)) -> int:
        """Write each recording as it comes, and return the number of events.

        `columns` follow `event_label` in a table: "confidence", "low_freq", "high_freq" or keys of `extras`.
        """
        if self.format in _DELIMITERS:
            return self._write_table(results, [*columns, *["onset_clock", "offset_clock"] * self._clock])
        count = 0
        for result in results:
            with text_output(self._files[result.name]) as file:
                if self.format == "raven":
                    write_selections(file, result.events, result.name, result.sample_rate)
                else:
                    write_track(file, result.events)
            count += len(result.events)
        return count

    def _write_table(self, results: Iterable[RecordingEvents], columns: list[str]) -> int:
        count, write_duration = 0, None
        replacing = self.path is not None and self.path.exists()
        with ExitStack() as later, text_output(self.path) as file:
            write = row_writer(file, _DELIMITERS[self.format])
            write([*HEADER, *columns])
            for result in results:
                for event in result.events:
                    times = number_text(event.onset), number_text(event.offset)
                    write([result.name, *times, event.label, *(_cell(name, event, result) for name in columns)])
                count += len(result.events)
                if not result.events and (result.duration_s is None or result.extras):
                    write([result.name, "", "", "", *(result.extras.get(name, "") for name in columns)])
                if result.duration_s is not None and self._durations is not None:
                    if write_duration is None:
                        write_duration = row_writer(later.enter_context(text_output(self._durations)), "\t")
                        write_duration(["filename", "duration"])
                    write_duration([result.name, number_text(result.duration_s)])
                file.flush()
        if self._durations is not None and write_duration is None and replacing:
            self._durations.unlink(missing_ok=True)
        if self.path is not None and self._detections:
            seal(self.path)
        elif self.path is not None and self._durations is not None and (write_duration or replacing):
            unseal(self.path)
        return count


def _cell(column: str, event: Event, result: RecordingEvents) -> str:
    if column == "confidence":
        return "" if event.confidence is None else number_text(round(event.confidence, 6))
    if column in {"low_freq", "high_freq"}:
        return number_text(event.band_hz[column == "high_freq"]) if event.band_hz else ""
    if column in {"onset_clock", "offset_clock"} and result.start_time is not None:
        seconds = event.onset if column == "onset_clock" else event.offset
        return (result.start_time + timedelta(seconds=round(seconds, 3))).isoformat(timespec="milliseconds")
    return result.extras.get(column, "")


def _format_of(path: Path | None, format: str | None) -> str:
    if format is not None:
        if format.lower() not in FORMATS:
            raise InputError(f"cannot write the format {format!r}; choose from {', '.join(FORMATS)}")
        return format.lower()
    name = ".tsv" if path is None else path.name.lower()
    for ending, implied in {".tsv": "dcase", ".csv": "csv", ".selections.txt": "raven", ".txt": "audacity"}.items():
        if name.endswith(ending):
            return implied
    raise InputError(
        f"{path}: earmark writes labels as .tsv, .csv, .txt (Audacity) or .selections.txt (Raven);"
        " for a folder with a file for each recording, add --to audacity or --to raven"
    )


def _file_for_each(path: Path | None, names: list[str], format: str) -> dict[str, Path | None]:
    """Return the file for each recording: inside `path`, whatever its name holds."""
    if path is None or (path.suffix.lower() in LABEL_SUFFIXES and not path.is_dir()):
        if len(names) > 1:
            raise InputError(
                f"{path or 'standard output'}: {format.title()} takes a file for each of the {len(names):,} recordings;"
                " give a folder to write them to, or a .tsv or .csv table"
            )
        return dict.fromkeys(names, path)
    safe = {name: "/".join(_safe_parts(name)) or "labels" for name in names}
    stems = Counter(without_audio_suffix(name).lower() for name in safe.values())
    files: dict[str, Path | None] = {}
    owners: dict[str, str] = {}
    for name, relative in safe.items():
        stem = without_audio_suffix(relative)
        relative = (stem if stems[stem.lower()] == 1 else relative) + _ENDINGS[format]
        if owners.setdefault(relative.lower(), name) != name:
            raise InputError(f"{owners[relative.lower()]} and {name} would share {path / relative}; write a table")
        files[name] = path / relative
    return files


def _safe_parts(name: str) -> list[str]:
    """Keep a name from climbing out of the output folder, naming a drive or hiding its file."""
    forbidden = dict.fromkeys([*range(32), *(b':*?"<>|' if os.name == "nt" else b"")], "_")
    parts = (part.lstrip(". ").translate(forbidden) for part in path_parts(re.sub(r"^[A-Za-z]:", "", name)))
    return [part for part in parts if part]


def _check_table(
    table: Path, names: Iterable[str], inputs: list[PathLike], overwrite: bool, detections: bool
) -> Path | None:
    """Refuse a bad place for a table or its durations, and return where those go if they are to be written."""
    check_targets([table], inputs, overwrite, is_unedited if detections else None)
    check_table_name(table)
    durations = durations_path(table)
    # x.tsv and x.csv share their durations, so a conversion from one to the other leaves them be.
    twins = [twin for twin in twins_of(table) if twin.exists()]
    if durations.exists() and any(identity(twin) in map(identity, inputs) for twin in twins):
        return None
    if (
        durations.exists()
        and twins
        and isinstance(names, dict)
        and read_durations(durations) == {name: round(seconds or 0, 9) for name, seconds in names.items()}
    ):
        return None

    def is_ours(file: Path) -> bool:
        return detections and has_detectors_durations(table) and all(map(is_unedited, twins))

    check_targets([durations], inputs, overwrite, is_ours)
    return durations


def write_events(
    events: Iterable[Event], path: PathLike | None, *, format: str | None = None, overwrite: bool = False
) -> None:
    """Write events as a DCASE or CSV table, or as Audacity or Raven files. See `EventWriter` for the options."""
    events = events if isinstance(events, Events) else Events(events)
    _write(events, {name: name for name in events.durations}, path, format, overwrite)


def convert(
    labels: PathLike,
    output: PathLike | None = None,
    *,
    to: str | None = None,
    label_column: str | None = None,
    overwrite: bool = False,
) -> Events:
    """Write a label file, or a folder of them, in another format, and return the events.

    Without an output they are printed.
    Labels that do not name their recording take the name of the audio beside them, or else their own with ``.wav``.
    """
    events = read_events(labels, label_column=label_column)
    folders = {source.parent for source in events.sources.values()}
    audio = {
        (folder, without_audio_suffix(file.name)): file.suffix
        for folder in folders
        for file in folder.iterdir()
        if is_audio_name(file.name)
    }
    names = {name: name for name in events.durations}
    for name, source in events.sources.items():
        own = without_label_ending(source.name)
        if not name or path_parts(name)[-1:] == (own,):
            names[name] = (name or own) + ("" if is_audio_name(own) else audio.get((source.parent, own), ".wav"))
    _write(events, names, output, to, overwrite)
    return events


def _write(events: Events, names: dict[str, str], path: PathLike | None, format: str | None, overwrite: bool) -> None:
    durations = {names[name]: seconds for name, seconds in events.durations.items()}
    writer = EventWriter(path, durations or [""], format=format, overwrite=overwrite, inputs={*events.sources.values()})
    rated = any(event.confidence is not None for event in events) or (not events and all(events.durations.values()))
    boxed = any(event.band_hz for event in events)
    facts = {column: values for column, values in {"fold": events.folds, "group": events.groups}.items() if values}
    results = [
        RecordingEvents(
            names[name],
            events.durations[name] if names[name] else None,
            found,
            extras={column: values.get(name, "") for column, values in facts.items()},
        )
        for name, found in events.by_recording().items()
    ]
    if not results and writer.format in _ENDINGS:
        results = [RecordingEvents("", None, [])]
    writer.write(results, columns=[*["confidence"] * rated, *["low_freq", "high_freq"] * boxed, *facts])
