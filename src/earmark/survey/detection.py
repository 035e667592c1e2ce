"""A detector as a task of a job, and the scores that it keeps so that its thresholds can change afterwards."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from earmark.audio import Source
from earmark.errors import InputError
from earmark.features import Grid
from earmark.jobs import Job, OwnFiles, Stretch, SurveyedFile, Task
from earmark.jobs.job import task_prefix
from earmark.jobs.journal import found_file, read_only, values_under
from earmark.jobs.recordings import cut
from earmark.labels import Events, RecordingEvents
from earmark.model import Decisions, Detector
from earmark.model.decisions import RUN, Runs
from earmark.model.timeline import Timeline, events_of
from earmark.outputs import Output, read_record
from earmark.support.arrays import Floats
from earmark.support.files import PathLike
from earmark.support.names import files_for
from earmark.survey.models import Setting, by_class, digest
from earmark.survey.parts import append_parts, header_line

LOWEST_KEPT = 0.1
"""Scores above this are kept, or above the lowest threshold if that is less."""

_DETECTING, _DECIDING = "Detecting", "deciding"
_SCORE = np.dtype([("column", "<u2"), ("step", "<u4"), ("score", "<f4")])


def scoring_settings(detector: Detector) -> str:
    """Return a text that changes with whatever changes the scores that are kept: not thresholds or gaps."""
    return f"{digest(replace(detector.adjusted(threshold=0, gap=0), training={}))} {_floor(detector)}"


def score_files(names: list[str], folder: Path) -> dict[str, Path]:
    """Return the table of frame scores of each recording."""
    return files_for(names, folder, ".tsv")


def run_detector(job: Job, detector: Detector, scores: Output | None) -> Task:
    """Score a job's recordings, with a table of every step for each if there is an output for `scores`."""
    header = header_line(["onset", "offset", *detector.classes], "\t")

    def assemble(recording: SurveyedFile, found: bytes, parts: list[Path], file: BinaryIO) -> None:
        file.write(header)
        append_parts(parts, file)

    names = [file.name for file in job.files]
    files = OwnFiles(scores, score_files(names, scores.path), assemble) if scores else None
    light = all(member.name == "logmel" for member in detector.frontend.spec.members)
    task = Task(_DETECTING, partial(_keep_scores, detector), light=light, files=files)
    if detector.frontend.normalise_peak:
        _set_gains(job, detector)
    job.run(task)
    deciding = detector.classes, asdict(detector.decisions), asdict(detector.timeline), _floor(detector)
    job.journal.put(_DECIDING, json.dumps(deciding).encode())
    return task


def detections(job: Job, task: Task, detector: Detector) -> Iterator[RecordingEvents]:
    """Yield the events of each recording that `run_detector` scored."""
    for name, recording in job.recordings.items():
        runs, info = _runs(job.pieces(task, recording), detector.decisions), recording.info
        events = events_of(runs, detector.timeline, detector.classes, info.duration_s, name)
        band = 0.0, round(min(detector.frontend.band_limit_hz, info.sample_rate / 2))
        facts = info.start_time, info.sample_rate
        yield RecordingEvents(
            name, info.duration_s, events, *facts, path=info.path, channel=recording.channel, band_hz=band
        )


def stored_detections(output: PathLike, threshold: Setting = None) -> Events:
    """Return what `detect` would have found with other thresholds, without the audio or the model.

    Parameters
    ----------
    output
        The table or folder that `detect` wrote, with its run record and found.db beside it.
    threshold
        The score, from 0.1 to 1, that a sound must pass: one number, or numbers by class, in which the key None stands
        for every other. A class that is not given keeps the run's own.

    Returns
    -------
    Events
        Those of every recording, with its duration.

    Raises
    ------
    InputError
        If the scores are not there, a class is unknown, or a threshold is below the lowest that were kept.

    Examples
    --------
    >>> import earmark
    >>> _ = earmark.detect("detector.earmark", "card", "events.tsv")
    >>> {event.label for event in stored_detections("events.tsv", {"hum": 1})}
    {'whistle'}
    """
    record = read_record(output)
    with read_only(found_file(record)) as database:
        if not (record and database and (stored := values_under(database, _DECIDING))):
            raise InputError(f"{output}: the scores that detect keeps beside its output are missing; run detect again")
        classes, entries, steps, floor = json.loads(stored[0])
        thresholds, gaps = entries["thresholds"], entries["gap_steps"]
        decisions = Decisions(tuple(thresholds), (0,) * len(classes), tuple(gaps))  # the scores are smoothed already
        wanted = dict(zip(classes, decisions.thresholds, strict=True)) | by_class(threshold, classes)
        if len(wanted) > len(classes):
            raise InputError(f"{output}: has no class {[*wanted][-1]!r}; its classes are {', '.join(classes)}")
        if min(wanted.values()) < floor:
            raise InputError(f"{output}: scores are kept down to {floor:g}; for less, run detect with that --threshold")
        decisions = replace(decisions, thresholds=tuple(wanted.values()))
        timeline, events = Timeline(Grid(**steps["grid"]), steps["stride"]), []
        for each in record.recordings:
            runs = _runs(values_under(database, task_prefix(str(each.key), _DETECTING)), decisions)
            events += events_of(runs, timeline, classes, each.duration_s or 0.0, each.name)
    return Events(events, {each.name: each.duration_s for each in record.recordings})


def _floor(detector: Detector) -> float:
    return float(min(LOWEST_KEPT, *detector.decisions.thresholds))


def _keep_scores(detector: Detector, stretch: Stretch, table: BinaryIO | None) -> bytes:
    recording, packer, packed = stretch.recording, zlib.compressobj(1), []
    for part in detector.scores(recording.source(), stretch.start_s, stretch.stop_s, recording.gain):
        columns, steps = np.nonzero(np.float32(_floor(detector)) < part.values.T)
        kept = np.rec.fromarrays([columns, steps + part.first, part.values[steps, columns]], dtype=_SCORE)
        packed.append(packer.compress(kept.tobytes()))
        if table is not None:
            edges = detector.timeline.edges(np.arange(part.first, part.stop + 1)).clip(max=recording.info.duration_s)
            rows: Floats = np.column_stack([edges[:-1], edges[1:], part.values])
            np.savetxt(table, rows, ["%.6f"] * 2 + ["%.6g"] * len(detector.classes), "\t")
    return b"".join([*packed, packer.flush()])


def _runs(pieces: Iterable[bytes], decisions: Decisions) -> Runs:
    """Take each step above its threshold for a run, and join them."""
    thresholds, parts = np.array(decisions.thresholds, np.float32), []
    for piece in pieces:
        kept = np.frombuffer(zlib.decompress(piece), _SCORE)
        kept = kept[kept["score"] > thresholds[kept["column"]]]
        runs = np.empty(len(kept), RUN)
        runs["column"], runs["peak"] = kept["column"], kept["score"]
        runs["first"], runs["stop"] = kept["step"], kept["step"] + 1
        parts.append(decisions.join(runs))
    return parts[0] if len(parts) == 1 else decisions.join(*parts)


def _set_gains(job: Job, detector: Detector) -> None:
    """Find the peaks of the recordings that are cut up, so that each stretch need not read the whole."""
    task = Task("Finding peaks", _find_peak, light=True)
    job.run(task, [recording for recording in job.recordings.values() if len(cut(recording)) > 1])
    for name, recording in job.recordings.items():
        if peaks := job.found(task, recording):
            gain = detector.frontend.gain(Source(np.frombuffer(peaks), recording.info.sample_rate))
            job.recordings[name] = replace(recording, gain=gain)


def _find_peak(stretch: Stretch, _: object) -> bytes:
    rate = stretch.recording.info.sample_rate
    stop = None if stretch.stop_s is None else stretch.stop_s * rate
    return np.float64(stretch.recording.source().peak(stretch.start_s * rate, stop)).tobytes()
