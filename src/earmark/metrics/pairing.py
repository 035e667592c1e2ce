"""What every metric starts from: which recordings are scored, which classes there are, and which time is left out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from earmark.errors import InputError
from earmark.labels import BACKGROUND, IGNORE, Events, match_names, merge_spellings
from earmark.metrics.spans import TICKS_PER_S, Spans, to_ticks
from earmark.support.arrays import Floats, Ints
from earmark.support.console import listed, notice

MAX_TIME_S = 1e15
SLIVER_TICKS = 0.2 * TICKS_PER_S
IGNORED, NO_CLASS = -1, -2

Durations = Mapping[str, float | None]


@dataclass(frozen=True)
class Pairing:
    """A reference and an estimate over the same recordings and classes.

    `seconds` holds each recording's length, or NaN where it is unknown. `confidence` belongs to the estimate.
    """

    recordings: list[str]
    classes: list[str]
    seconds: Floats
    reference: Spans
    estimate: Spans
    confidence: Floats
    ignored: Spans

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of recordings and classes."""
        return len(self.recordings), len(self.classes)

    @property
    def hours(self) -> Floats:
        """Each recording's length without its ignored time."""
        ignored = self.ignored
        within = np.clip(to_ticks(self.seconds)[ignored.recording] - ignored.onset, 0, ignored.length)
        left_out = np.bincount(ignored.recording, within, len(self.recordings)) / TICKS_PER_S
        return np.maximum(self.seconds - left_out, 0) / 3600

    def scored(self, spans: Spans) -> tuple[Spans, Ints]:
        """Return the pieces of `spans` outside ignored time, and the index of the span that each came from.

        What sticks out of ignored time by a sliver is a slip of timing, and goes too.
        """
        pieces, source = spans.outside(self.ignored)
        kept = (pieces.length > SLIVER_TICKS) | (2 * pieces.length > spans.length[source])
        return pieces[kept], source[kept]


def pair(reference: Events, estimate: Events, durations: Durations | None = None) -> Pairing:
    """Line up two sets of events, with a notice for each recording that only one of them names.

    The recordings scored are those in `durations` if it is given, and otherwise those that the reference names.
    """
    recordings = list(durations if durations is not None else reference.durations or estimate.durations)
    if durations is None and recordings == [""] and len(estimate.durations) > 1:
        # Failing the label file's own name, the second call refuses to choose between the recordings.
        same = match_names([_file_name(reference)], estimate.durations) or match_names([""], estimate.durations)
        recordings = list(same.values())
    in_reference, in_estimate = locate_events(reference, recordings), locate_events(estimate, recordings)
    authority = "the reference" if durations is None else "the durations"
    for title, side, located in ("reference", reference, in_reference), ("estimate", estimate, in_estimate):
        if not located and (side or any(side.durations)):
            raise InputError(
                f"the {title} and {authority} have no recording in common: "
                f"one has {listed([*side.durations], 2)} and the other {listed(recordings, 2) or 'none'}"
            )
        if strangers := [name for name in side.durations if name and name not in located]:
            notice(f"not scored, as they are in the {title} but not in {authority}: {listed(strangers)}")

    spelling = merge_spellings(event.label for side in (reference, estimate) for event in side)
    sides = (reference, in_reference), (estimate, in_estimate)
    used = {spelling[event.label] for side, located in sides for event in side if event.filename in located}
    classes = sorted(used - {IGNORE, BACKGROUND})
    codes = {name: index for index, name in enumerate(classes)} | {IGNORE: IGNORED}
    labels = {label: codes.get(name, NO_CLASS) for label, name in spelling.items()}
    (real, _), (found, source) = (to_spans(side, located, labels) for side, located in sides)
    ignored = Spans.joined(real[real.label == IGNORED], found[found.label == IGNORED]).unlabelled().merged()
    confidence = np.array([1.0 if event.confidence is None else event.confidence for event in estimate])

    seconds = np.array([(durations or {}).get(name) for name in recordings], dtype=np.float64)
    for side, located in reversed(sides):
        for name, index in located.items():
            if np.isnan(seconds[index]):
                seconds[index] = side.durations[name]
    absent = np.isin(np.arange(len(recordings)), [*in_estimate.values()], invert=True)
    missed = [recordings[index] for index in np.unique(real.recording[real.label >= 0]) if absent[index]]
    if any(missed):
        notice(
            f"the estimate does not mention {listed(missed)}, so the events there count as missed; "
            "to score fewer recordings, list them as the durations"
        )
    if durations is None and estimate.durations and None not in estimate.durations.values():
        seconds[absent] = 0  # Audio that was never analysed must not dilute the false alarms per hour.
    real, found, source = real[real.label >= 0], found[found.label >= 0], source[found.label >= 0]
    return Pairing(recordings, classes, seconds, real, found, confidence[source], ignored)


def _file_name(events: Events) -> str:
    """Return the name of the label file that stands for an unnamed recording."""
    return events.sources[""].name if "" in events.sources else ""


def locate_events(events: Events, recordings: list[str]) -> dict[str, int]:
    """Return the index of each recording that the events name. An unnamed one goes by its label file's name."""
    if list(events.durations) != [""] or recordings == [""]:
        return locate(events.durations, recordings)
    named = locate([_file_name(events)], recordings) if events or _file_name(events) else {}
    if not named and (events or len(recordings) == 1):
        named = locate([""], recordings)
    return {"": next(iter(named.values()))} if named else {}


def locate(names: Iterable[str], recordings: list[str]) -> dict[str, int]:
    """Return the index of the recording that each name means, leaving out those that mean none."""
    index = {name: position for position, name in enumerate(recordings)}
    return {name: index[match] for name, match in match_names(names, recordings).items()}


def to_spans(events: Events, recordings: Mapping[str, int], labels: Mapping[str, int]) -> tuple[Spans, Ints]:
    """Return the events in these recordings as spans, and the index of the event that each came from.

    They are put in order, so that the order of a file's rows changes no score. A point lasts one tick.
    """
    onset, offset = (np.fromiter(map(attrgetter(end), events), np.float64) for end in ("onset", "offset"))
    for index in np.flatnonzero(~((onset >= -MAX_TIME_S) & (onset <= offset) & (offset <= MAX_TIME_S))):
        raise InputError(f"cannot score {events[int(index)]}: times must be in order, and at most {MAX_TIME_S:g} s")
    start = to_ticks(onset)
    spans = Spans(
        np.array([recordings.get(event.filename, -1) for event in events], dtype=np.int64),
        np.array([labels[event.label] for event in events], dtype=np.int64),
        start,
        np.maximum(to_ticks(offset), np.maximum(start + 1, np.nextafter(start, np.inf))),
    )
    order = np.lexsort((spans.label, spans.offset, spans.onset, spans.recording))
    order = order[spans.recording[order] >= 0]
    return spans[order], order
