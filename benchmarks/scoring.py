"""Segment and event metrics on the DESED example, from the files, against sed_eval."""

import csv
import logging
from collections import defaultdict
from pathlib import Path

import sed_eval
from timing import best_of

from earmark.metrics import score


def _read(path, delimiter):
    """Read with the standard library, which is quicker than sed_eval's own reader."""
    events = defaultdict(list)
    with path.open(newline="") as file:
        for row in csv.DictReader(file, delimiter=delimiter):
            found = events[row["filename"]]
            if row["onset"]:
                found.append(
                    {"event_label": row["event_label"], **{end: float(row[end]) for end in ("onset", "offset")}}
                )
    return events


def _sed_eval(reference_path, estimate_path):
    reference, estimate = _read(reference_path, "\t"), _read(estimate_path, ",")
    classes = sorted({event["event_label"] for events in reference.values() for event in events})
    segments = sed_eval.sound_event.SegmentBasedMetrics(classes, time_resolution=1.0)
    events = sed_eval.sound_event.EventBasedMetrics(classes, t_collar=0.2, percentage_of_length=0.2)
    for name in reference:
        segments.evaluate(reference[name], estimate[name])
        events.evaluate(reference[name], estimate[name])
    return segments.results(), events.results()


def measure(data: Path) -> list[tuple[str, str, float, float]]:
    """Return the job, the peer, our seconds and the peer's."""
    folder = data / "data" / "metrics" / "desed"
    files = folder / "validation.tsv", folder / "predictions0.5.csv"
    logging.disable(logging.WARNING)
    try:
        ours = best_of(lambda: score(*files))
    finally:
        logging.disable(logging.NOTSET)
    return [("Score DESED validation", "sed_eval", ours, best_of(lambda: _sed_eval(*files), repeats=3))]
