"""Writing labels for a user: nothing in them is lost, and nothing of theirs is replaced."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from earmark.errors import InputError
from earmark.labels.dcase import durations_path
from earmark.labels.events import Event, Events
from earmark.labels.frames import as_events
from earmark.labels.joining import read_events
from earmark.labels.names import is_audio_name, without_label_ending
from earmark.labels.provenance import Records
from earmark.labels.rows import Columns, RecordingEvents, columns_of, results_of
from earmark.labels.writing import EventFiles
from earmark.outputs import Output, RecordedFile, read_record, written_by
from earmark.support.files import PathLike, identity
from earmark.support.names import path_parts, without_audio_suffix


class EventWriter:
    """Writes events a recording at a time, with a run record, under the one rule for replacing files.

    Parameters
    ----------
    path, format, overwrite
        As for `write_events`.
    names : iterable of str
        The recordings that may be written.
    inputs : iterable of paths
        Files that are never replaced.
    clock : bool
        Add the columns `onset_clock` and `offset_clock` to a table.
    detections : bool
        The events are a model's, so they are never taken for labels unasked.
    """

    def __init__(
        self,
        path: PathLike | None,
        names: Iterable[str | RecordedFile],
        *,
        format: str | None = None,
        overwrite: bool = False,
        inputs: Iterable[PathLike] = (),
        clock: bool = False,
        detections: bool = False,
    ) -> None:
        names = list(names)
        self.files = EventFiles(path, (each if isinstance(each, str) else each.name for each in names), format=format)
        self._clock = clock
        self._output = partial(
            Output,
            command="convert",
            recordings=names,
            folder=self.files.is_folder,
            inputs=list(inputs),
            settings={"to": self.files.format},
            contents="guesses" if detections else "data",
            overwrite=overwrite,
        )

    def write(self, results: Iterable[RecordingEvents], *, columns: Columns | None = None) -> int:
        """Refuse a bad output before taking the first result; then write each, and return the number of rows."""
        with self._output(self.files.path, files=self.files.paths) if self.files.path else nullcontext() as output:
            return self.files.write(results, output.draft if output else Path, clock=self._clock, columns=columns)


def write_events(
    events: Iterable[Event], path: PathLike | None, *, format: str | None = None, overwrite: bool = False
) -> None:
    """Write events as a table, or as Audacity or Raven files, with a run record beside them.

    Parameters
    ----------
    events : Events, iterable of Event, or DataFrame
        The rows to write.
    path : path or None
        A table; for Audacity and Raven a file, or a folder for a file for each recording. None prints them.
    format : {"dcase", "csv", "audacity", "raven"}, optional
        By default .tsv is a DCASE table, .csv is CSV, .selections.txt is Raven and another .txt is Audacity.
    overwrite : bool
        Replace a file that earmark did not write, that has been edited, or that holds other recordings.

    Raises
    ------
    InputError
        If a file may not be replaced, or the format has no place for some of the rows.

    Examples
    --------
    >>> write_events([Event(1.5, 2, "owl", filename="dawn.wav", verdict="no")], None, format="csv")
    filename,onset,offset,event_label,verdict
    dawn.wav,1.5,2.0,owl,no
    """
    events = as_events(events)
    _write(events, {name: name for name in events.durations}, path, format, overwrite)


def convert(
    labels: PathLike,
    output: PathLike | None = None,
    *,
    to: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Events:
    r"""Write a label file, or a folder of them, in another format.

    Tables and Raven keep every column. A model's output is still a model's output afterwards. Labels that do not name
    their recording take the name that they were written for, or that of the audio beside them, or their own with
    ``.wav``.

    Parameters
    ----------
    labels : path
        Anything that `read_events` reads.
    output : path, optional
        A table; for Audacity and Raven a file, or a folder for a file for each recording. By default they are printed.
    to : {"dcase", "csv", "audacity", "raven"}, optional
        By default .tsv is a DCASE table, .csv is CSV, .selections.txt is Raven and another .txt is Audacity.
    label_column : str, optional
        The column or tier that holds the labels.
    encoding : str, optional
        The code page of text that is not Unicode, such as "cp1250".
    overwrite : bool
        Replace a file that earmark did not write, that has been edited, or that holds other recordings.

    Returns
    -------
    Events
        What was read.

    Raises
    ------
    InputError
        If the labels cannot be read with certainty, a file may not be replaced, or the format has no place for some
        of the rows.

    Examples
    --------
    >>> track = getfixture("tmp_path") / "dawn.txt"
    >>> _ = track.write_text("1.5\t2\towl\n")
    >>> events = convert(track, to="csv")
    filename,onset,offset,event_label
    dawn.wav,1.5,2.0,owl
    """
    events = read_events(labels, label_column=label_column, encoding=encoding)
    folders = {source.parent for source in events.sources.values()}
    beside = (file for folder in folders for file in folder.iterdir() if is_audio_name(file.name))
    suffixes = {(file.parent, without_audio_suffix(file.name)): file.suffix for file in beside}
    names = {name: name for name in events.durations}
    for name, source in events.sources.items():
        own = without_label_ending(source.name)
        if not name and (recorded := Records().recording_of(source)):
            names[name] = recorded.name
        elif not name or path_parts(name)[-1:] == (own,):
            names[name] = (name or own) + ("" if is_audio_name(own) else suffixes.get((source.parent, own), ".wav"))
    _write(events, names, output, to, overwrite)
    return events


def write_rows(events: Iterable[Event], path: PathLike) -> None:
    """Write one .tsv or .csv table with every column, and no other file. It is for the caller to keep it safe."""
    events = as_events(events)
    files = EventFiles(path, [])
    files.durations = None
    # Without a file of durations, only a row can say that a recording has no events.
    results = (replace(each, duration_s=None) for each in results_of(events) if each.events or not events.partial)
    files.write(results, columns=columns_of(events))


def _write(events: Events, names: dict[str, str], path: PathLike | None, format: str | None, overwrite: bool) -> None:
    sources = {*events.sources.values()}
    record = read_record(*sources) if len(sources) == 1 else None
    known = {each.name: each for each in record.recordings} if record else {}
    recordings = [known.get(name) or RecordedFile(names[name], events.place(name)) for name in names]
    writer = EventWriter(
        path, recordings, format=format, overwrite=overwrite, inputs=sources, detections=events.guessed
    )
    files, results = writer.files, []
    for result, each in zip(results_of(events), recordings, strict=True):
        rows = result.events if files.is_table else [row for row in result.events if row.timed]
        # Where no file of durations can name a recording without events, a row must.
        length = result.duration_s if (files.path and each.name) or not files.is_table else None
        facts = {"duration_s": length, "sample_rate": each.sample_rate, "path": each.path, "channel": each.channel}
        results.append(replace(result, name=each.name, events=rows, **facts))  # type: ignore[arg-type]
    if not files.is_table:
        _check_place_for_rows(events, files.format)
    # x.tsv and x.csv share their durations, so a conversion from one to the other leaves them be.
    if files.durations and (own := identity(files.durations)):
        unused = all(each.duration_s is None for each in results) and written_by(files.durations)
        if unused or own in {identity(durations_path(source)) for source in sources}:
            files.durations = None
    writer.write(results, columns=columns_of(events))


def _check_place_for_rows(events: Events, format: str) -> None:
    if events.partial and format == "audacity":
        raise InputError(
            "Audacity has no place for verdicts, so every row would pass for a label; write Raven or a table"
        )
    if any(row.label or row.verdict for row in events.untimed):
        raise InputError(f"{format.title()} has no place for rows without times; write a .tsv or .csv table")
