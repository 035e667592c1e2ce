"""Reading events from a label file of any format, or from a folder of them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from earmark.errors import LabelError
from earmark.labels.audacity import read_track
from earmark.labels.dcase import durations_path, read_durations, read_table
from earmark.labels.events import Event, Events
from earmark.labels.jams import read_jams
from earmark.labels.names import (
    LABEL_SUFFIXES,
    is_audio_name,
    match_names,
    path_parts,
    without_audio_suffix,
    without_label_ending,
)
from earmark.labels.raven import is_selection_table, read_selections
from earmark.labels.seals import has_detectors_durations
from earmark.labels.spellings import merge_spellings
from earmark.labels.tables import find_table
from earmark.labels.text import NotLabelsError, fault, read_text
from earmark.support.console import listed, notice
from earmark.support.files import PathLike
from earmark.support.searching import files_under


class Sheet(NamedTuple):
    """What one label file says of one recording."""

    name: str
    source: Path
    events: list[Event]
    duration: float | None
    fold: str | None
    group: str | None


def read_events(path: PathLike, *, label_column: str | None = None) -> Events:
    """Read an Audacity track, a Raven selection table, a DCASE or CSV table, a JAMS file, or a folder of them.

    The format is known from the contents. In a folder, a file that does not name its recording is taken to be named
    after it. The recordings in ``NAME.durations.tsv`` beside a table count as examined.

    Parameters
    ----------
    label_column : str, optional
        The column that holds the labels, where it has an unusual name or there are several.

    Raises
    ------
    LabelError
        With the file, line and cause, for anything that cannot be read with certainty.
    """
    path = Path(path)
    if not path.is_dir():
        return with_one_spelling(read_file(path, label_column), path)
    return read_folder(path, label_files(path), label_column)


def read_folder(path: Path, files: list[Path], label_column: str | None) -> Events:
    """Return the events of these files in a folder."""
    sheets, others = [], []
    for file in files:
        try:
            sheets += sheets_of(file, path, label_column)
        except NotLabelsError:
            others.append(file.name)
    if not sheets:
        raise fault(path, None, "holds no label files")
    if others:
        notice(f"{path}: passed over files that hold no timed labels: {listed(others)}")
    # x.txt and a table's x.wav are one recording, but x.wav and x.flac are two.
    full = {without_audio_suffix(sheet.name): sheet.name for sheet in sheets if is_audio_name(sheet.name)}
    return joined((sheet._replace(name=full.get(sheet.name, sheet.name)) for sheet in sheets), path)


def read_file(path: Path, label_column: str | None) -> Events:
    """Return the events of one file, with its labels spelt as they are there."""
    text = read_text(path)
    if path.suffix.lower() == ".jams" or text.lstrip().startswith("{"):
        events = read_jams(path, text)
    elif (table := find_table(path, text, label_column)) is None:
        events = read_track(path, text)
    elif is_selection_table(table):
        events = read_selections(table)
    elif not (table.has("onset") or table.has("offset")):
        raise NotLabelsError(str(table.lacks("an onset: labels without times suit a classifier of whole clips")))
    else:
        events = read_table(table)
        # A detector's list of recordings would make all that a person has not labelled into negative examples.
        foreign = has_detectors_durations(path) and not table.has("confidence")
        if durations_path(path).is_file() and table.has("filename") and not foreign:
            durations = read_durations(durations_path(path))
            same = match_names(events.durations, durations)
            spelt = {candidate: name for name, candidate in same.items()}
            events.durations = {spelt.get(name, name): value for name, value in durations.items()} | {
                name: durations[same[name]] if name in same else None for name in events.durations
            }
    events.sources = dict.fromkeys(events.durations, path)
    return events


def label_files(folder: Path) -> list[Path]:
    """Return the files under a folder that may hold labels, without system litter."""
    found = (folder / name for name in files_under(folder, LABEL_SUFFIXES) if not name.endswith(".durations.tsv"))
    return sorted(filter(Path.is_file, found))


def sheets_of(file: Path, folder: Path, label_column: str | None) -> list[Sheet]:
    """Read a label file under `folder`, and name its recordings from there."""
    events = read_file(file, label_column)
    inside = file.relative_to(folder).parent.parts
    sheets = []
    for name, found in events.by_recording().items():
        parts = path_parts(name or without_label_ending(file.name))
        rooted = name.startswith(("/", "\\")) or name[1:2] == ":" or parts[: len(inside)] == inside
        full = name.replace("\\", "/") if name and rooted else os.path.normpath("/".join([*inside, *parts]))
        facts = events.durations[name], events.folds.get(name), events.groups.get(name)
        sheets.append(Sheet(full.replace("\\", "/"), file, found, *facts))
    return sheets


def joined(sheets: Iterable[Sheet], source: Path) -> Events:
    """Put sheets together. Where two files describe one recording they must agree, or one must be detections."""
    chosen: dict[str, Sheet] = {}
    passed_over: dict[str, None] = {}
    for sheet in sheets:
        other = chosen.setdefault(sheet.name, sheet)
        if other is sheet:
            continue
        if other.source == sheet.source:
            other.events.extend(sheet.events)
        elif _are_detections(other) != _are_detections(sheet):
            chosen[sheet.name], detections = sorted([sheet, other], key=_are_detections)
            passed_over[detections.source.name] = None
        elif _rounded(other.events) != _rounded(sheet.events):
            raise LabelError(f"{other.source} and {sheet.source} label {sheet.name} differently; keep or name only one")
    if passed_over:
        notice(f"{source}: where a recording has labels of its own, they replace those in {listed([*passed_over])}")
    events = Events(
        (replace(event, filename=name) for name, sheet in chosen.items() for event in sheet.events),
        {name: sheet.duration for name, sheet in chosen.items()},
    )
    events.sources = {name: sheet.source for name, sheet in chosen.items()}
    events.folds = {name: sheet.fold for name, sheet in chosen.items() if sheet.fold}
    events.groups = {name: sheet.group for name, sheet in chosen.items() if sheet.group}
    return with_one_spelling(events, source)


def _are_detections(sheet: Sheet) -> bool:
    rated = all(event.confidence is not None for event in sheet.events)
    return rated and sheet.duration is not None and has_detectors_durations(sheet.source)


def _rounded(events: list[Event]) -> list[tuple[float, float, str]]:
    return sorted((round(event.onset, 3), round(event.offset, 3), event.label.strip().lower()) for event in events)


def with_one_spelling(events: Events, source: Path) -> Events:
    """Return the events with each class spelt one way."""
    classes: Mapping[str, str] = merge_spellings((event.label for event in events), source=source)
    if all(spelling == name for spelling, name in classes.items()):
        return events
    merged = Events((replace(event, label=classes[event.label]) for event in events), events.durations)
    merged.sources, merged.folds, merged.groups = events.sources, events.folds, events.groups
    return merged
