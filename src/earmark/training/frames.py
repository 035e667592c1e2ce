"""Feature rows and what is known of each class in them, held on disk so that a data set need not fit in memory."""

import math
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from earmark.labels import Annotation
from earmark.labels.annotation import Span
from earmark.model.timeline import Timeline
from earmark.support.arrays import Floats, Ints
from earmark.training.salience import quiet_frames

ABSENT, PRESUMED, UNKNOWN, TAGGED, PRESENT = range(5)
"""What is known of a class in a frame. `PRESUMED` is probably absent, and `TAGGED` somewhere in the recording.

In this order, what is known of two sounds mixed, or of several frames together, is the greatest.
"""

States = NDArray[np.uint8]
_MOMENT_ROWS = 20_000
_FLANK_S = 0.5


@dataclass(frozen=True, eq=False)
class Frames:
    """Many recordings' frames end to end.

    Attributes
    ----------
    bounds : ndarray, shape (n_recordings + 1,)
        The first frame of each recording, then the total.
    states : ndarray, shape (n_frames, n_classes)
    spans : ndarray, shape (n_spans, 5)
        The recording, class, first frame, stop frame and state of each event, rejected span and tag.
    """

    rows: Floats
    bounds: Ints
    states: States
    spans: Ints

    @classmethod
    def gather(
        cls,
        recordings: Iterable[tuple[Floats, Annotation, bool]],
        classes: list[str],
        timeline: Timeline,
        mel: slice = slice(0, 0),
    ) -> "Frames":
        """Store each recording's rows and labels. The flag says whether an unchecked class is presumed absent.

        A frame goes by its centre, but each event gets at least one. Where the columns `mel` show no sound,
        a tag is presumed not to be.
        """
        bounds, spans, columns = [0], [], {label: column for column, label in enumerate(classes)}
        with tempfile.TemporaryFile() as row_file, tempfile.TemporaryFile() as state_file:
            for index, (rows, annotation, presumed) in enumerate(recordings):
                states = np.empty((len(rows), len(classes)), np.uint8)
                named = {
                    row.label
                    for row in (*annotation.events, *annotation.rejected, *annotation.unsure, *annotation.checked)
                }
                _mark(states[:, 0], annotation, "", presumed, timeline)
                states[:] = states[:, :1]  # which is right for every class that the labels do not name
                for column in sorted(columns[label] for label in {*named, *annotation.tags} & columns.keys()):
                    label = classes[column]
                    for first, stop, state in _mark(states[:, column], annotation, label, presumed, timeline):
                        spans.append((index, column, bounds[-1] + first, bounds[-1] + stop, state))
                if annotation.tags and mel.stop:
                    states[(states == TAGGED) & quiet_frames(rows[:, mel])[:, None]] = PRESUMED
                row_file.write(np.ascontiguousarray(rows).data)
                state_file.write(states.data)
                bounds.append(bounds[-1] + len(rows))
            stored = []
            for file, kind in (row_file, np.float32), (state_file, np.uint8):
                file.flush()
                stored.append(np.asarray(np.memmap(file, kind, "r")).reshape(bounds[-1], -1))
        return cls(stored[0], np.array(bounds), stored[1], np.array(spans, np.int64).reshape(-1, 5))

    @property
    def n_classes(self) -> int:
        """How many classes there are."""
        return int(self.states.shape[1])

    def rows_of(self, recording: int) -> Floats:
        """Return one recording's rows."""
        return self.rows[self.bounds[recording] : self.bounds[recording + 1]]

    def within(self, recordings: Ints) -> Ints:
        """Return the indices of these recordings' frames."""
        return np.concatenate([np.arange(self.bounds[index], self.bounds[index + 1]) for index in recordings])

    def targets(self, frames: Ints) -> tuple[Floats, Floats]:
        """Return 1 for each class that is heard in these frames, and 1 for each of which that is known."""
        states = self.states[frames]
        return (states == PRESENT).astype(np.float32), np.isin(states, (ABSENT, PRESENT)).astype(np.float32)

    def moments(self, frames: Ints) -> tuple[Floats, Floats]:
        """Return each column's mean and standard deviation in an even sample of these frames."""
        sample = self.rows[frames[:: math.ceil(len(frames) / _MOMENT_ROWS)]]
        deviation = sample.std(axis=0, dtype=np.float64)
        return sample.mean(axis=0, dtype=np.float64), np.where(deviation > 1e-6, deviation, 1.0)


def _mark(
    states: States, annotation: Annotation, label: str, presumed: bool, timeline: Timeline
) -> list[tuple[int, int, int]]:
    """Fill in one class's states, and return the first frame, stop frame and state of the spans to learn from."""
    frames, count = Timeline(timeline.grid), len(states)

    def placed(span: Span) -> slice:
        onset, offset = (min(frames.position(time), count) for time in span)
        first = round(onset) if round(offset) > round(onset) else min(int((onset + offset) / 2), count - 1)
        return slice(first, max(round(offset), first + 1))

    events = sorted((event.onset, event.offset) for event in annotation.events if event.label == label)
    tagged = label in annotation.tags and not events
    # Where a class was heard once, it is likely to be heard again close by.
    states[:] = TAGGED if tagged else PRESUMED if presumed and not events else UNKNOWN
    # Yet each sound ends where its label does, or a few yeses would teach no edges.
    for onset, offset in events if presumed else ():
        flank_s = min((offset - onset) / 2, _FLANK_S)
        states[placed((max(0.0, onset - flank_s), offset + flank_s))] = PRESUMED
    for span in annotation.known(label, math.inf):
        states[placed(span)] = ABSENT
    for span in events:
        states[placed(span)] = PRESENT
    for one, other in pairwise(events):
        # However brief the pause between two events, it must fill a step, or they would be learnt as one.
        early, late, pause = placed(one), placed(other), 2 * timeline.stride - 1
        lacking = pause - (late.start - early.stop)
        if one[1] <= other[0] and lacking > 0 and min(early.stop - early.start, late.stop - late.start) > 2 * pause:
            states[late.start + lacking // 2 - pause : late.start + lacking // 2] = ABSENT
    for row in annotation.unsure:
        if row.label in (label, ""):
            states[placed((row.onset, row.offset))] = UNKNOWN
    rejected = [(row.onset, row.offset) for row in annotation.rejected if row.label == label]
    kinds = (events, PRESENT), (rejected, ABSENT), ([(0.0, math.inf)] * tagged, TAGGED)
    return [(own.start, own.stop, state) for spans, state in kinds for own in map(placed, spans)]
