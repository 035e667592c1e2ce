"""Event-based metrics (Mesaros, Heittola and Virtanen 2016): events paired one to one by their onsets and offsets."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from earmark.errors import InputError
from earmark.labels import Events
from earmark.metrics.counts import Counts, ratio, tally
from earmark.metrics.pairing import Durations, Pairing, pair
from earmark.metrics.spans import Spans, keys, ranges, to_ticks
from earmark.support.arrays import Floats, Ints

COLLAR_S = 0.2
OFFSET_TOLERANCE = 0.2
MAX_CANDIDATES = 20_000_000


@dataclass(frozen=True)
class Curve:
    """Precision and recall of the detections whose confidence reaches each threshold, highest threshold first."""

    thresholds: Floats
    precision: Floats
    recall: Floats


def event_counts(
    reference: Events,
    estimate: Events,
    *,
    durations: Durations | None = None,
    collar: float = COLLAR_S,
    offset_tolerance: float = OFFSET_TOLERANCE,
) -> Counts:
    """Pair events one to one, and count the hits, false alarms and misses.

    Parameters
    ----------
    reference, estimate
        The true events, and those found.
    durations
        Each recording's length in seconds, by name; by default as the events state it.
    collar
        How many seconds apart the onsets of a pair may be, and their offsets.
    offset_tolerance
        Or how far apart the offsets may be as a share of the true event's length, if that is more.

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
    >>> event_counts(real, found).false_alarms.tolist()
    [[1.0]]
    """
    return count_events(pair(reference, estimate, durations), collar, offset_tolerance)


def count_events(pairing: Pairing, collar: float, offset_tolerance: float) -> Counts:
    """Count the events of two sides that are already paired."""
    real, found = _whole(pairing, pairing.reference)[0], _whole(pairing, pairing.estimate)[0]
    hit, right = _match(real, found, collar, offset_tolerance)
    missed, false = real[np.delete(np.arange(len(real)), hit)], found[np.delete(np.arange(len(found)), right)]
    confused, _ = _match(missed.unlabelled(), false.unlabelled(), collar, offset_tolerance)
    hits, false_alarms, misses = (
        tally(side.recording, side.label, pairing.shape) for side in (real[hit], false, missed)
    )
    substitutions = tally(missed.recording[confused], missed.label[confused], pairing.shape).sum(1)
    return Counts(
        pairing.recordings,
        pairing.classes,
        hits,
        false_alarms,
        misses,
        substitutions,
        pairing.hours,
        class_hours=pairing.class_hours,
    )


def precision_recall(
    reference: Events,
    estimate: Events,
    *,
    durations: Durations | None = None,
    collar: float = COLLAR_S,
    offset_tolerance: float = OFFSET_TOLERANCE,
) -> dict[str, Curve]:
    """Return each class's event precision and recall as less confident detections are let in.

    A detection without a confidence counts as certain.

    Parameters
    ----------
    reference, estimate
        The true events, and those found.
    durations
        Each recording's length in seconds, by name; by default as the events state it.
    collar
        How many seconds apart the onsets of a pair may be, and their offsets.
    offset_tolerance
        Or how far apart the offsets may be as a share of the true event's length, if that is more.

    Returns
    -------
    dict
        For each class, a `Curve` of `thresholds`, `precision` and `recall`.

    Raises
    ------
    InputError
        If a setting is out of range, or the recordings of the two sides do not match.

    Examples
    --------
    >>> from earmark import Event
    >>> real, found = Events([Event(0, 2, "owl")]), Events([Event(0, 2, "owl", 0.9), Event(5, 6, "owl", 0.4)])
    >>> precision_recall(real, found)["owl"].precision.tolist()
    [1.0, 0.5]
    """
    pairing = pair(reference, estimate, durations)
    real, (found, source) = _whole(pairing, pairing.reference)[0], _whole(pairing, pairing.estimate)
    order = np.argsort(-pairing.confidence[source], kind="stable")
    found, confidence = found[order], pairing.confidence[source][order]
    right = np.isin(np.arange(len(found)), _match(real, found, collar, offset_tolerance)[1])
    curves = {}
    for index, name in enumerate(pairing.classes):
        own = found.label == index
        last = np.flatnonzero(np.diff(confidence[own], append=-np.inf))
        hits = np.cumsum(right[own])[last]
        curves[name] = Curve(confidence[own][last], hits / (last + 1), ratio(hits, np.sum(real.label == index)))
    return curves


def _whole(pairing: Pairing, side: Spans) -> tuple[Spans, Ints]:
    """Return each event from its first scored moment to its last, so that an ignored span never splits one."""
    pieces, source = pairing.scored(side)
    first, last = np.diff(source, prepend=-1) != 0, np.diff(source, append=-1) != 0
    return replace(pieces[first], offset=pieces.offset[last]), source[first]


def _match(real: Spans, found: Spans, collar: float, offset_tolerance: float) -> tuple[Ints, Ints]:
    """Return the indices in `real` and `found` of as many pairs as can be made, preferring what is found first."""
    if not (0 <= collar <= 1e9 and 0 <= offset_tolerance <= 1e9):
        raise InputError(f"collar and offset tolerance must be from 0 to 1e9, not {collar} and {offset_tolerance}")
    slack = to_ticks(collar)
    order = np.lexsort((real.onset, real.track))
    onsets = keys(real.track, real.onset)[order]
    first = onsets.searchsorted(keys(found.track, found.onset - slack))
    stop = onsets.searchsorted(keys(found.track, found.onset + slack), "right")
    if np.sum(stop - first) > MAX_CANDIDATES:
        raise InputError(
            f"over {MAX_CANDIDATES:,} pairs of events start within {collar:g} s of each other; "
            "are rows repeated, or do these sounds need a smaller collar?"
        )
    detection, position = ranges(first, stop)
    event = order[position]
    allowed = np.maximum(slack, np.rint(offset_tolerance * real.length))
    close = np.abs(real.offset[event] - found.offset[detection]) <= allowed[event]
    event, detection = event[close], detection[close]

    alone = (np.bincount(event)[event] == 1) & (np.bincount(detection)[detection] == 1)
    settled = _settle(event[~alone].tolist(), detection[~alone].tolist())
    extra = np.array(list(settled.items()), dtype=np.int64).reshape(-1, 2)
    return np.r_[event[alone], extra[:, 0]], np.r_[detection[alone], extra[:, 1]]


def _settle(events: list[int], detections: list[int]) -> dict[int, int]:
    """Return a largest one-to-one choice among candidate pairs, as event to detection.

    Each detection in turn takes a free event, moving earlier ones along if it must but never unseating them.
    So the choice is also a largest one for the first n detections alone, which a precision-recall curve needs.
    """
    candidates = defaultdict(list)
    for event, detection in zip(events, detections, strict=True):
        candidates[detection].append(event)
    holder: dict[int, int] = {}
    held: dict[int, int] = {}
    exhausted: set[int] = set()  # Never searched twice, which keeps a crowd of surplus detections linear.
    for newcomer in candidates:
        wanted_by: dict[int, int] = {}
        queue, free = [newcomer], None
        for detection in queue:
            fresh = [event for event in candidates[detection] if event not in wanted_by and event not in exhausted]
            wanted_by.update(dict.fromkeys(fresh, detection))
            if (free := next((event for event in fresh if event not in holder), None)) is not None:
                break
            queue.extend(holder[event] for event in fresh)
        else:
            exhausted.update(wanted_by)
        while free is not None:
            mover = holder[free] = wanted_by[free]
            held[mover], free = free, held.get(mover)
    return holder
