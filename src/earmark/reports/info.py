"""What earmark understands of an audio file, a data set, a label file or a model."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from earmark.audio import find_audio
from earmark.datasets import Dataset, load_dataset
from earmark.datasets.pairing import UnmatchedError
from earmark.errors import AudioError, InputError
from earmark.labels import read_events
from earmark.labels.class_folders import UnlabelledError
from earmark.labels.names import LABEL_SUFFIXES
from earmark.reports.descriptions import Report, describe_audio, describe_card, describe_dataset, describe_labels
from earmark.support.clock import Clock, Zone
from earmark.support.console import notice
from earmark.support.files import PathLike

_OPTIONS = {
    "model": set(),
    "audio": {"name_time"},
    "recordings": {"name_time", "timezone", "clock"},
    "dataset": {"labels", "label_column", "encoding"},
    "labels": {"label_column", "encoding"},
}


def info(
    path: PathLike | Dataset,
    *,
    labels: PathLike | Iterable[PathLike] | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    name_time: str | None = None,
    timezone: Zone = None,
    clock: Zone = None,
) -> Report:
    """Describe an audio file, a card of recordings, a data set, a label file or a model.

    Parameters
    ----------
    path : path or Dataset
        The file or folder to describe.
    labels : path or several, optional
        Tables or folders of label files for the audio in `path`.
    label_column : str, optional
        The column or tier that holds the labels.
    encoding : str, optional
        The code page of text that is not Unicode, such as "cp1250".
    name_time : str, optional
        How file names state their start, such as "%d%m%y_%H%M", where earmark does not know the recorder.
    timezone, clock : str, optional
        For a card: the zone to count days in, such as "Europe/London", and the zone of recorders that state none.

    Returns
    -------
    dict
        What ``earmark info --json`` prints. Its `kind` is "audio", "recordings" (a folder without labels, with each of
        its `sites`), "dataset", "labels" (without their audio) or "model".

    Raises
    ------
    InputError
        If the path cannot be read, or an option has no effect on what it holds.

    Examples
    --------
    >>> report = info("card")
    >>> report["kind"], list(report["sites"])
    ('recordings', ['card'])
    """
    reading: Report = {"label_column": label_column, "encoding": encoding}
    if isinstance(path, Dataset) or labels:
        report = describe_dataset(load_dataset(path, labels=labels, **reading))
    elif not (path := Path(path)).exists():
        raise InputError(f"{path}: no such file or folder")
    elif path.is_dir():
        report = _folder(path, reading, name_time, Clock(timezone, clock))
    elif path.suffix.lower() in LABEL_SUFFIXES:
        report = _label_file(path, reading)
    elif path.suffix.lower() == ".earmark" or zipfile.is_zipfile(path):
        from earmark.model import load

        report = {**load(path).describe(), "kind": "model"}
    else:
        report = describe_audio(path, name_time)
    given = reading | {"name_time": name_time, "timezone": timezone, "clock": clock}
    for option in (name for name in given if given[name] is not None and name not in _OPTIONS[report["kind"]]):
        raise InputError(f"{path}: --{option.replace('_', '-')} has no effect on this kind of input ({report['kind']})")
    return report


def _folder(path: Path, reading: Report, name_time: str | None, clock: Clock) -> Report:
    try:
        files = find_audio(path)
    except AudioError:
        notice(f"{path}: holds no audio files")
        return describe_labels(read_events(path, **reading))
    try:
        if name_time is None:  # which only a card has a use for
            return describe_dataset(load_dataset(path, **reading))
    except UnlabelledError as error:
        notice(str(error))
    return describe_card(files, name_time, clock)


def _label_file(path: Path, reading: Report) -> Report:
    events = read_events(path, **reading)
    if events.guessed or not any(events.durations):
        return describe_labels(events)
    try:
        return describe_dataset(load_dataset(path, **reading))
    except (UnmatchedError, UnlabelledError) as error:
        notice(f"describing the labels without their audio: {error}")
        return describe_labels(events)
