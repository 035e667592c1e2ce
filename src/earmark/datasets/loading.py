"""Finding the labels of a folder or table, and pairing them with their audio."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import median

from earmark.audio import find_audio, probe
from earmark.datasets.dataset import Dataset, Recording
from earmark.errors import InputError, LabelError
from earmark.labels import IGNORE, Clip, Events, match_names, read_clips
from earmark.labels.class_folders import check_no_unread_labels, folder_labels
from earmark.labels.finding import find_labels, lists_clips
from earmark.labels.names import (
    extra_folder,
    is_audio_name,
    is_kind,
    path_parts,
    without_audio_suffix,
    without_label_ending,
)
from earmark.labels.reading import Sheet, joined, sheets_of
from earmark.labels.text import fault, quoted
from earmark.support.console import listed, notice
from earmark.support.files import PathLike

_USUAL_CLIP_S = 30.0
_NO_LABELS = "has no labels"

Audio = dict[str, Path]


class UnmatchedError(LabelError):
    """Labels none of whose recordings were found."""


def load_dataset(
    data: PathLike | Dataset,
    *,
    labels: PathLike | None = None,
    label_column: str | None = None,
    foreground_only: bool = False,
) -> Dataset:
    """Pair recordings with their labels.

    Parameters
    ----------
    data : path or Dataset
        A folder of audio with an ``events.tsv``, a label file for each recording, a table of clips or a subfolder for
        each class; or one such table, whose paths are relative to it. A `Dataset` is returned as it is.
    labels : path, optional
        A table or a folder of label files to use in place of any in `data`.
    label_column : str, optional
        The column that holds the labels.
    foreground_only : bool
        Leave out the clips that a `salience` column, as in UrbanSound8K, marks as background.

    Returns
    -------
    Dataset
        Recordings without labels are in its `left_out`, and named in a notice.
    """
    if isinstance(data, Dataset):
        return data
    data = Path(data)
    for path in (data, Path(labels or data)):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    if data.is_dir():
        root = data
    elif is_audio_name(data.name):
        if labels is None:
            raise InputError(f"{data}: give the folder of labelled recordings, or this one's labels with --labels")
        root = data.parent
    elif labels is not None:
        raise InputError(f"{data}: with --labels, give the folder of audio instead of a table")
    else:
        root, labels = data.parent, data
        if root.resolve().name.lower() in {"meta", "metadata"}:
            root = root.resolve().parent
    audio = _audio_in(data if is_audio_name(data.name) else root)

    source = root if labels is None else Path(labels)
    files = find_labels(source, audio, label_column, named=labels is not None) if source.is_dir() else [source]
    tables = [file for file in files if lists_clips(file, label_column)]
    if tables and len(files) > 1:
        other = next(file for file in files if file != tables[0])
        raise InputError(f"{data}: both {tables[0]} and {other} could be its labels; name one with --labels")
    if tables:
        dataset = _clips(tables[0], root, audio, label_column, foreground_only)
    elif files or labels is not None:
        dataset = _timed(files, source, root, audio, label_column)
    else:
        dataset = _class_folders(data, audio)
    dataset = _without_ignored(dataset)

    if not dataset.recordings:
        raise InputError(f"{data}: no recording has labels")
    for reason in dict.fromkeys(reason for _, reason in dataset.left_out):
        names = [name for name, why in dataset.left_out if why == reason]
        notice(f"{data}: left out, as each {reason}: {listed(names)}")
    return dataset


def _audio_in(path: Path) -> Audio:
    try:
        return {file.name: file.path for file in find_audio(path)}
    except InputError:
        return {}  # A table may point outside its folder; if it does not, its first row is the better message.


def _locate(names: Iterable[str], folder: Path, source: Path, root: Path, audio: Audio) -> dict[str, str]:
    """Return each name's key in `audio`, which gains the recordings that are named by a path out of `folder`."""
    names = list(names)
    keys = {path.resolve(): name for name, path in audio.items()} if any(map(_leaves_folder, names)) else {}
    direct = {}
    for name in filter(_leaves_folder, names):
        path = folder / name.replace("\\", "/")
        if os.path.isfile(path):  # noqa: PTH113 - pathlib raises for a name that is too long
            direct[name] = keys.setdefault(path.resolve(), name.replace("\\", "/"))
            audio.setdefault(direct[name], path)
    try:
        found = match_names((name for name in names if name not in direct), sorted(audio.keys() - direct.values()))
    except LabelError as error:
        raise fault(source, None, str(error)) from error
    _check_folders(found, source, root, audio)
    return direct | found


def _check_folders(found: dict[str, str], source: Path, root: Path, audio: Audio) -> None:
    """Refuse north/a.wav for south/a.wav. Folders get renamed, so it takes a sign that north is another place."""
    extra = {name: folder for name, key in found.items() if (folder := extra_folder(name, key))}
    if not extra:
        return
    root = root.resolve()
    here = next((each for each in [root, *root.parents] if not is_kind(each.name)), root)
    neighbours = {each.name.lower(): each for each in here.parent.glob("*/")}
    spans_folders = here.name.lower() in extra.values()
    for name, folder in extra.items():
        namesake = folder in neighbours and (neighbours[folder] / root.relative_to(here) / found[name]).exists()
        if folder != here.name.lower() and (spans_folders or namesake):
            cause = f"labels {name}, which seems to be another recording than {audio[found[name]]}"
            raise fault(source, None, f"{cause}; give the folder that holds them both, or labels for this one alone")


def _leaves_folder(name: str) -> bool:
    return ".." in path_parts(name) or Path(name).is_absolute()


def _missing(source: Path, line: int | None, names: list[str], some_found: bool) -> LabelError:
    others = f" (nor do {len(names) - 1:,} more)" if len(names) > 1 else ""
    cause = f"labels the recording {quoted(names[0], 200)}, which does not exist{others}; check its name and folder"
    return fault(source, line, cause, LabelError if some_found else UnmatchedError)


def _timed(files: list[Path], source: Path, root: Path, audio: Audio, label_column: str | None) -> Dataset:
    folder = source if source.is_dir() else source.parent
    sheets = [sheet for file in files for sheet in sheets_of(file, folder, label_column)]
    found = _locate((sheet.name for sheet in sheets), folder, source, root, audio)
    if len(sheets) == len(audio) == 1 and not source.is_dir() and _named_by_file(sheets[0]):
        found = {sheets[0].name: next(iter(audio))}
    lost = [sheet for sheet in sheets if sheet.name not in found]
    # A mistyped row would turn its event into a negative example, so it is refused. A whole file is only reported.
    if refused := [sheet for sheet in lost if not found or (sheet.events and not _named_by_file(sheet))]:
        line = next((event.line for event in refused[0].events), None)
        raise _missing(refused[0].source, line, [sheet.name for sheet in refused], bool(found))
    events = joined((sheet._replace(name=found[sheet.name]) for sheet in sheets if sheet.name in found), source)
    left_out = [(name, _NO_LABELS) for name in audio if name not in events.durations]
    left_out += [(sheet.name, "is labelled but has no audio") for sheet in lost]
    return Dataset("detect", tuple(_timed_recordings(events, audio)), tuple(left_out))


def _named_by_file(sheet: Sheet) -> bool:
    return without_audio_suffix(Path(sheet.name).name) == without_audio_suffix(without_label_ending(sheet.source.name))


def _timed_recordings(events: Events, audio: Audio) -> Iterable[Recording]:
    for name, found in sorted(events.by_recording().items()):
        recording = _recording(name, audio[name], events.groups.get(name), events.folds.get(name))
        end = recording.duration_s
        for event in found:
            # A point label put at the very end may be rounded to just past it.
            if event.onset > end + 1e-3 or end <= event.onset < event.offset:
                cause = (
                    f"the event starts at {event.onset} s, past the end of {name} at {end:.3f} s; are times in seconds?"
                )
                raise fault(events.sources[name], event.line, cause)
        inside = (
            replace(each, onset=min(each.onset, end), offset=end) if each.offset > end else each for each in found
        )
        yield replace(recording, events=tuple(sorted(inside)))


def _clips(table: Path, root: Path, audio: Audio, label_column: str | None, foreground_only: bool) -> Dataset:
    clips = read_clips(table, label_column=label_column)
    found = _locate((clip.filename for clip in clips), table.parent, table, root, audio)
    background = {found.get(clip.filename) for clip in clips if foreground_only and not clip.foreground}
    clips = [clip for clip in clips if clip.foreground or not foreground_only]
    if lost := [clip for clip in clips if clip.filename not in found]:
        raise _missing(table, lost[0].line, [clip.filename for clip in lost], bool(found))
    rows: dict[str, Clip] = {}
    for clip in clips:
        first = rows.setdefault(found[clip.filename], clip)
        if (first.label, first.fold, first.group) != (clip.label, clip.fold, clip.group):
            raise fault(table, clip.line, f"{clip.filename} is listed differently on line {first.line}; keep one row")
    recordings = (
        replace(_recording(name, audio[name], clip.group, clip.fold), label=clip.label) for name, clip in rows.items()
    )
    left_out = (
        (name, "is a background clip" if name in background else _NO_LABELS) for name in audio if name not in rows
    )
    return Dataset("classify", tuple(sorted(recordings, key=lambda each: each.name)), tuple(left_out))


def _class_folders(data: Path, audio: Audio) -> Dataset:
    if not audio:
        raise InputError(f"{data}: holds no audio files")
    labels = folder_labels(data, audio)
    recordings = tuple(replace(_recording(name, audio[name]), label=label) for name, label in labels.items())
    check_no_unread_labels(data, audio, clip_like=median(each.duration_s for each in recordings) <= _USUAL_CLIP_S)
    return Dataset("classify", recordings, tuple((name, _NO_LABELS) for name in audio if name not in labels))


def _without_ignored(clips: Dataset) -> Dataset:
    ignored = tuple((each.name, f"is labelled {IGNORE}") for each in clips.recordings if each.label == IGNORE)
    kept = tuple(each for each in clips.recordings if each.label != IGNORE)
    return replace(clips, recordings=kept, left_out=clips.left_out + ignored)


def _recording(name: str, path: Path, group: str | None = None, fold: str | None = None) -> Recording:
    found = probe(path)
    return Recording(name, path, found.sample_rate, found.duration_s, group or name, fold)
