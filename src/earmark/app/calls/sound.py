"""A stretch of a recording: its picture, its sound and its events."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from earmark.app.session import Session
from earmark.audio import sample_span
from earmark.audio.playback import RATE_HZ, playback
from earmark.errors import InputError
from earmark.labels.answers import key_of
from earmark.labels.history import as_json
from earmark.reports.zoom import View

_MOST_PIXELS = 4096
_MOST_DETECTIONS = 1500


class Array(NamedTuple):
    """Bytes, and the facts that say what they hold."""

    data: bytes
    facts: dict[str, Any]


def picture(
    session: Session, name: str, start: float, stop: float, low: float, high: float, width: int, height: int
) -> Array:
    rate = (source := session.card.source(name)).sample_rate
    first, last = sample_span(name, source.n_samples, rate, start, stop - start)
    size = (min(_MOST_PIXELS, max(1, pixels)) for pixels in (width, height))
    drawn, ready = session.overviews.picture(source, View(first, last, *_band([low, high], rate), *size))
    edges = {"start": drawn.start_s, "stop": drawn.stop_s, "low": drawn.low_hz, "high": drawn.high_hz}
    rows, columns = drawn.levels.shape
    facts = {"rows": rows, "columns": columns, "ready": ready, "duration": source.duration_s, "rate": rate}
    return Array(drawn.levels.tobytes(), edges | facts)


def sound(
    session: Session, name: str, start: float, stop: float, band: list[float] | None = None, gain: float | None = None
) -> Array:
    source = session.overviews.seekable(session.card.source(name))
    heard = playback(source, start, stop, _band(band, source.sample_rate) if band else None, most_gain=gain)
    is_last = heard.stop_s > min(stop, source.duration_s) - 0.001
    facts = {"rate": RATE_HZ, "slowdown": heard.slowdown, "gain": heard.gain, "stop": heard.stop_s, "last": is_last}
    return Array(heard.samples.astype(np.float32).tobytes(), facts)


def _band(band: list[float], rate: int) -> tuple[float, float]:
    """Return the part of a band that a recording holds, or all that it holds if that is none."""
    if len(band) != 2:
        raise InputError("a band has a lowest and a highest frequency")
    low, high = max(0, band[0]), min(rate / 2, band[1])
    return (low, high) if low < high else (0, rate / 2)


def highest(session: Session, label: str) -> float | None:
    """Return the highest frequency of the boxes that were drawn around a class, if any was."""
    examples = (row for row in session.rows_about(label) if (row.label, row.verdict) == (label, "yes"))
    return max((row.band_hz[1] for row in examples if row.band_hz), default=None)


def events(session: Session, name: str, start: float, stop: float) -> dict[str, Any]:
    """Return all of a recording's labels, and the surest detections in and beside a view that have no answer."""
    with session.answers() as answers:
        labels, revision = [row for row in answers.of_recording(name) if row.timed and row.verdict], answers.revision
    table, answered, margin = session.shelf.table(), {*map(key_of, labels)}, stop - start
    found, hidden = [], 0
    if detections := table and table.detections:
        if len(rows := detections.during(name, start - margin, stop + margin)) > _MOST_DETECTIONS:
            rows = detections.during(name, start, stop)
        found, hidden = [*map(detections.table.event, rows[:_MOST_DETECTIONS])], len(rows[_MOST_DETECTIONS:])
    guesses = [as_json(replace(row, verdict="", columns=None)) for row in found if key_of(row) not in answered]
    return {"labels": [*map(as_json, labels)], "detections": guesses, "hidden": hidden, "revision": revision}
