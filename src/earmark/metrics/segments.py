"""Segment-based metrics (Mesaros, Heittola and Virtanen 2016): which classes are heard in each second.

Segments are never listed one by one. They are counted in runs between the times at which something changes.
"""

from dataclasses import replace

import numpy as np

from earmark.errors import InputError
from earmark.labels import Events
from earmark.metrics.counts import Counts, tally
from earmark.metrics.pairing import Durations, Pairing, pair
from earmark.metrics.spans import Spans, keys, to_ticks

SEGMENT_S = 1.0


def segment_counts(
    reference: Events, estimate: Events, *, durations: Durations | None = None, segment: float = SEGMENT_S
) -> Counts:
    """Count the hits, false alarms and misses among the classes heard in each segment.

    Parameters
    ----------
    reference, estimate
        The true events, and those found.
    durations
        Each recording's length in seconds, by name; by default as the events state it.
    segment
        The length of a segment in seconds.

    Returns
    -------
    Counts
        `hits`, `false_alarms` and `misses` of shape (n_recordings, n_classes), and their `summary()`.

    Raises
    ------
    InputError
        If a setting is out of range, or the recordings of the two sides do not match.

    Examples
    --------
    >>> from earmark import Event
    >>> real, found = Events([Event(0, 2, "owl")]), Events([Event(0, 2, "owl", 0.9), Event(5, 6, "owl", 0.4)])
    >>> segment_counts(real, found).hits.tolist()
    [[2.0]]
    """
    return count_segments(pair(reference, estimate, durations), segment)


def count_segments(pairing: Pairing, segment: float) -> Counts:
    """Count the segments of two sides that are already paired."""
    if not 0.001 <= segment <= 1e9:
        raise InputError(f"segment must be from 0.001 to 1e9 seconds, not {segment}")
    real, found = (
        _in_segments(pairing.scored(side)[0], float(to_ticks(segment)))
        for side in (pairing.reference, pairing.estimate)
    )
    sides = real, found, Spans.joined(real, found).merged()
    n_real, n_found, n_either = (tally(side.recording, side.label, pairing.shape, side.length) for side in sides)

    # A run lasts from one edge to the next, and has a constant number of classes on each side.
    edges = [keys(side.recording, time) for side in sides for time in (side.onset, side.offset)]
    runs = np.unique(np.concatenate(edges))
    passed = np.stack([np.sort(edge).searchsorted(runs[:-1], "right") for edge in edges])
    in_real, in_found, in_either = passed[0::2] - passed[1::2]
    recording, length = runs[:-1].real.astype(np.int64), np.diff(runs.imag)
    outcomes = in_real + in_found - in_either, in_either - in_real, in_either - in_found
    levels = pairing.shape[0], int(in_real.max(initial=0)) + 1
    return Counts(
        pairing.recordings,
        pairing.classes,
        hits=n_real + n_found - n_either,
        false_alarms=n_either - n_real,
        misses=n_either - n_found,
        substitutions=tally(recording, in_real, levels, length * np.minimum(*outcomes[1:])).sum(1),
        hours=pairing.hours,
        class_hours=pairing.class_hours,
        polyphony=np.stack([tally(recording, in_real, levels, length * outcome) for outcome in outcomes], -1),
    )


def _in_segments(spans: Spans, segment_ticks: float) -> Spans:
    first = spans.onset // segment_ticks
    return replace(spans, onset=first, offset=np.maximum(-(-spans.offset // segment_ticks), first + 1)).merged()
