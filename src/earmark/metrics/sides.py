"""A reference and an estimate, from any of the forms in which they may be given."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from earmark.errors import InputError, LabelError
from earmark.labels import Event, Events, read_clips, read_events
from earmark.labels.class_folders import folder_labels
from earmark.labels.finding import find_labels, lists_clips, without_detections
from earmark.labels.names import is_audio_name, without_audio_suffix, without_label_ending
from earmark.labels.reading import label_files, read_folder
from earmark.labels.tables import NoSuchColumnError
from earmark.labels.text import fault
from earmark.support.files import PathLike, identity
from earmark.support.searching import AUDIO_SUFFIXES, files_under


@runtime_checkable
class HasResults(Protocol):
    """What `detect` and `classify` return."""

    @property
    def results(self) -> Any: ...


Labels = PathLike | Iterable[Event] | Mapping[Any, Any] | HasResults
Side = Events | dict[str, str]


def load_sides(reference: Labels, estimate: Labels, label_column: str | None) -> tuple[Side, Side]:
    """Return each side as events, or as the label of each clip. One side may lack `label_column`."""
    try:
        found, spare = _load(estimate, label_column), True
    except NoSuchColumnError as error:
        try:
            found, spare = _load(estimate, None), False
        except LabelError:
            raise error from None
    if isinstance(reference, str | os.PathLike) and Path(reference).is_dir():
        own = identity(estimate) if isinstance(estimate, str | os.PathLike) else None
        return _reference_folder(Path(reference), own, isinstance(found, dict), label_column), found
    if spare and label_column is not None and isinstance(estimate, str | os.PathLike):
        with suppress(NoSuchColumnError):
            return _load(reference, label_column), found
        label_column = None
    return _load(reference, label_column), found


def _load(labels: Labels, label_column: str | None) -> Side:
    if isinstance(labels, HasResults):
        if labels.results is None:
            raise InputError("those results were written to an output, so give its path instead")
        return _load(labels.results, None)
    if isinstance(labels, Mapping):
        given = ((name, getattr(value, "label", value)) for name, value in labels.items())
        return {str(name): "" if label is None else str(label) for name, label in given}
    if not isinstance(labels, str | os.PathLike):
        return labels if isinstance(labels, Events) else Events(labels)
    path = Path(labels)
    if path.is_dir() or not lists_clips(path, label_column):
        return _named_after_audio(read_events(path, label_column=label_column), path)
    clips: dict[str, str] = {}
    for clip in read_clips(path, label_column=label_column):
        if clips.setdefault(clip.filename, clip.label) != clip.label:
            raise fault(path, clip.line, f"{clip.filename} has a second label, but a clip takes one")
    return clips


def _reference_folder(folder: Path, estimate: object, of_clips: bool, label_column: str | None) -> Side:
    """Read the truth in a folder, which may also hold the estimate and other detections."""
    if not of_clips:
        files = [file for file in label_files(folder) if identity(file) != estimate]
        return read_folder(folder, without_detections(files, folder), label_column)
    names = sorted(files_under(folder, AUDIO_SUFFIXES))
    files = [file for file in find_labels(folder, names, label_column, named=False) if identity(file) != estimate]
    if len(files) > 1:
        raise InputError(f"{folder}: both {files[0]} and {files[1]} could be the labels of its clips; give one")
    return _load(files[0], label_column) if files else folder_labels(folder, names)


def _named_after_audio(events: Events, path: Path) -> Events:
    """A track beside audio of its own name describes that recording, and must not be paired with another."""
    if list(events.durations) != [""]:
        return events
    stem = without_audio_suffix(without_label_ending(path.name))
    if not any(is_audio_name(file.name) and without_audio_suffix(file.name) == stem for file in path.parent.iterdir()):
        return events
    return Events((replace(event, filename=stem) for event in events), {stem: events.durations[""]})
