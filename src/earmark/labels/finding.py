"""Which of the files in a folder are a person's labels."""

from collections.abc import Iterable
from pathlib import Path

from earmark.errors import LabelError
from earmark.labels.audacity import is_track
from earmark.labels.clips import clip_table
from earmark.labels.names import path_parts, without_audio_suffix, without_label_ending
from earmark.labels.reading import label_files
from earmark.labels.seals import is_unedited
from earmark.labels.tables import find_table
from earmark.labels.text import NotLabelsError, read_text
from earmark.support.console import listed, notice

_USUAL_TABLES = {"events.tsv", "events.csv", "clips.csv", "clips.tsv", "esc50.csv", "urbansound8k.csv"}


def find_labels(folder: Path, recordings: Iterable[str], label_column: str | None, *, named: bool) -> list[Path]:
    """Return the usual tables and the files named after recordings; failing those, any that hold labels.

    Detections count only in a folder that the user has `named` as the labels.
    """
    stems = {without_audio_suffix(path_parts(name)[-1]).lower() for name in recordings}
    files = label_files(folder) if named else without_detections(label_files(folder), folder)
    expected = {
        file
        for file in files
        if file.name.lower() in _USUAL_TABLES or without_audio_suffix(without_label_ending(file.name)).lower() in stems
    }
    others = [file for file in files if file not in expected and _holds_labels(file, label_column, strict=not expected)]
    if not expected:
        return others
    # A Raven table may span recordings under any name, and a track whose audio is missing should be reported.
    tracks = {file for file in others if file.suffix.lower() == ".txt"}
    if any(lists_clips(file, label_column) for file in expected if file.name.lower() in _USUAL_TABLES):
        tracks = set()
    if unused := [file.name for file in others if file not in tracks]:
        notice(f"{folder}: not using {listed(unused)}; name a table with --labels to use it")
    return sorted(expected | tracks)


def without_detections(files: list[Path], folder: Path) -> list[Path]:
    """Leave out what earmark or BirdNET found, which would otherwise pass for the truth."""
    found = {file: None for file in files if ".birdnet." in file.name.lower() or is_unedited(file)}
    if found:
        names = listed([file.name for file in found])
        notice(f"{folder}: not taking a model's detections for labels: {names}; to use them, give them by name")
    return [file for file in files if file not in found]


def lists_clips(file: Path, label_column: str | None) -> bool:
    """Say whether a file labels whole clips."""
    return clip_table(file, label_column) is not None


def _holds_labels(file: Path, label_column: str | None, *, strict: bool) -> bool:
    """Tell labels from the notes, licences, recorder logs and models' outputs that lie among recordings."""
    if file.suffix.lower() == ".jams":
        return True
    try:
        table = find_table(file, text := read_text(file), label_column)
        if table is None:
            return is_track(file, text) or lists_clips(file, label_column)
    except NotLabelsError:
        return False
    except LabelError as error:
        if strict:
            raise
        notice(f"not read as labels: {error}")
        return False
    if table.has("confidence") and not table.has("selection"):
        notice(f"{file}: not used, as it looks like a model's output; name it with --labels to use it")
        return False
    return table.has("onset") or lists_clips(file, label_column)
