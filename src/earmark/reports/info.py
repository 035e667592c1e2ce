"""What earmark understands of an audio file, a data set, a label file or a model."""

import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.audio import find_audio, probe
from earmark.datasets import Dataset, Recording, load_dataset
from earmark.datasets.loading import UnmatchedError
from earmark.errors import AudioError, InputError
from earmark.labels import BACKGROUND, IGNORE, Event, Events, read_clips, read_events
from earmark.labels.class_folders import UnlabelledError
from earmark.labels.finding import lists_clips
from earmark.labels.names import LABEL_SUFFIXES
from earmark.support.console import notice
from earmark.support.files import PathLike

Report = dict[str, Any]

_LONG_TAIL_S = 60.0


def info(path: PathLike | Dataset, *, labels: PathLike | None = None, label_column: str | None = None) -> Report:
    """Describe an audio file, a data set, a label file or a model.

    Returns
    -------
    dict
        What ``earmark info --json`` prints. Its `kind` is "audio", "recordings" (a folder without labels), "dataset",
        "labels" (without their audio) or "model".
    """
    if isinstance(path, Dataset) or labels is not None:
        return _dataset(load_dataset(path, labels=labels, label_column=label_column))
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        return _folder(path, label_column)
    if path.suffix.lower() in LABEL_SUFFIXES:
        return _label_file(path, label_column)
    if path.suffix.lower() == ".earmark" or zipfile.is_zipfile(path):
        from earmark.model import load

        return {**load(path).describe(), "kind": "model"}
    audio = probe(path)
    return {
        "kind": "audio",
        "format": audio.format,
        "sample_rate": audio.sample_rate,
        "channels": audio.channels,
        "n_samples": audio.n_samples,
        "duration_s": audio.duration_s,
        "start_time": audio.start_time and audio.start_time.isoformat(),
    }


def _folder(path: Path, label_column: str | None) -> Report:
    try:
        files = find_audio(path)
    except AudioError:
        notice(f"{path}: holds no audio files")
        return _labels(read_events(path, label_column=label_column))
    try:
        return _dataset(load_dataset(path, label_column=label_column))
    except UnlabelledError as error:
        notice(str(error))
    found, left_out = [], []
    for file in files:
        try:
            found.append(probe(file.path))
        except AudioError as error:
            left_out.append((file.name, str(error)))
    sizes = _sizes([each.duration_s for each in found], (each.sample_rate for each in found))
    return {"kind": "recordings", **sizes, "left_out": _left_out(left_out)}


def _label_file(path: Path, label_column: str | None) -> Report:
    if lists_clips(path, label_column):
        counts = Counter(clip.label for clip in read_clips(path, label_column=label_column))
        classes = {label: {"recordings": count} for label, count in sorted(counts.items())}
        alone = {"kind": "labels", "task": "classify", "recordings": counts.total(), "classes": classes}
    else:
        events = read_events(path, label_column=label_column)
        alone = _labels(events)
        if not any(events.durations):
            return alone
    try:
        return _dataset(load_dataset(path, label_column=label_column))
    except UnmatchedError as error:
        notice(f"describing the labels without their audio: {error}")
        return alone


def _labels(events: Events) -> Report:
    return {"kind": "labels", "task": "detect", "recordings": len(events.durations), **_timed(events)}


def _dataset(dataset: Dataset) -> Report:
    recordings = dataset.recordings
    report = {
        "kind": "dataset",
        "task": dataset.task,
        **_sizes([each.duration_s for each in recordings], (each.sample_rate for each in recordings)),
        "groups": len({each.group for each in recordings}),
        "folds": dataset.folds,
    }
    if dataset.task == "detect":
        report |= _timed(dataset.events)
        report["labels_stop_early"] = [early for each in recordings if (early := _stops_early(each))]
    else:
        classes = {label: {"recordings": 0, "seconds": 0.0} for label in dataset.classes}
        for each in recordings:
            classes[each.label or ""]["recordings"] += 1
            classes[each.label or ""]["seconds"] += each.duration_s
        report["classes"] = classes
    return report | {"left_out": _left_out(dataset.left_out)}


def _sizes(durations: Sequence[float], rates: Iterable[int]) -> Report:
    total = sum(durations)
    return {"recordings": len(durations), "hours": total / 3600, "duration_s": total, "sample_rates": sorted({*rates})}


def _left_out(files: Iterable[tuple[str, str]]) -> list[Report]:
    return [{"name": name, "reason": reason} for name, reason in files]


def _timed(events: Events) -> Report:
    classes: dict[str, dict[str, float]] = {}
    overlapping = empty = 0
    for found in events.by_recording().values():
        sounds = sorted(event for event in found if event.label not in {IGNORE, BACKGROUND})
        overlapping += _count_overlapping(sounds)
        empty += not sounds
        for event in sounds:
            figures = classes.setdefault(event.label, {"events": 0, "recordings": 0, "seconds": 0.0})
            figures["events"] += 1
            figures["seconds"] += event.offset - event.onset
        for label in {event.label for event in sounds}:
            classes[label]["recordings"] += 1
    return {
        "recordings_without_events": empty,
        "events": sum(figures["events"] for figures in classes.values()),
        "overlapping_events": overlapping,
        "point_events": sum(event.onset == event.offset for event in events if event.label in classes),
        "ignored_s": sum((event.offset - event.onset for event in events if event.label == IGNORE), 0.0),
        "classes": dict(sorted(classes.items())),
    }


def _count_overlapping(events: Sequence[Event]) -> int:
    """Count the events, sorted by onset, that share some time with another."""
    spans = [event for event in events if event.offset > event.onset]
    count, reach = 0, 0.0
    for index, event in enumerate(spans, 1):
        count += event.onset < reach or (index < len(spans) and spans[index].onset < event.offset)
        reach = max(reach, event.offset)
    return count


def _stops_early(recording: Recording) -> Report | None:
    """Flag an unlabelled end of a minute or more that is a quarter of the recording and twice any earlier gap."""
    reach = longest_gap = 0.0
    for event in sorted(recording.events):
        longest_gap = max(longest_gap, event.onset - reach)
        reach = max(reach, event.offset)
    long_s = max(_LONG_TAIL_S, recording.duration_s / 4, 2 * longest_gap)
    if not recording.events or recording.duration_s - reach < long_s:
        return None
    return {"name": recording.name, "last_label_s": reach, "duration_s": recording.duration_s}


def print_info(report: Mapping[str, Any]) -> None:
    """Print what `info` returns as tables."""
    from earmark.reports.terminal import print_table

    facts = dict(report)
    classes = facts.pop("classes", {})
    if not isinstance(classes, Mapping):
        # A model lists its classes, and a detector has a threshold and the like for each.
        classes = facts.pop("decisions", None) or {label: {} for label in classes}
    early, left_out = facts.pop("labels_stop_early", []), facts.pop("left_out", [])
    print_table([str(facts.pop("kind")).capitalize(), ""], _rows(facts))
    if classes:
        columns = list(next(iter(classes.values())))
        rows = ([label, *figures.values()] for label, figures in classes.items())
        print_table(["Class", *map(str.capitalize, columns)], rows, title=f"Classes: {len(classes)}")
    if early:
        title = "Labels stop long before the end. The rest counts as empty: if it is unchecked, label it 'ignore'."
        print_table(["Recording", "Last label (s)", "Length (s)"], ([*each.values()] for each in early), title=title)
    if left_out:
        print_table(["File", "Why"], ([*each.values()] for each in left_out), title=f"Left out: {len(left_out)}")


def _rows(facts: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, object]]:
    """Flatten a report. Of a model's validation scores only the overall F1 is shown; the JSON has the rest."""
    for key, value in facts.items():
        if key in {"classes", "polyphony", "confusion"} or ("f1" in facts and key != "f1"):
            continue
        if isinstance(value, Mapping):
            yield from _rows(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", (", ".join(map(str, value)) or None) if isinstance(value, list | tuple) else value
