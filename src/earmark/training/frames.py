"""Feature rows with the classes active in each, held on disk so that a data set need not fit in memory."""

import math
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earmark.labels import IGNORE, Event
from earmark.model.timeline import Timeline
from earmark.support.arrays import Floats, Ints

_MOMENT_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Frames:
    """Many recordings' frames end to end.

    Attributes
    ----------
    bounds : ndarray, shape (n_recordings + 1,)
        The first frame of each recording, then the total.
    marks : ndarray
        For each frame, a packed bit for each class and a last one for `ignore`.
    spans : ndarray, shape (n_events, 4)
        Each event's recording, class, first frame and stop frame.
    """

    rows: Floats
    bounds: Ints
    marks: NDArray[np.uint8]
    spans: Ints
    n_classes: int

    @classmethod
    def gather(
        cls, recordings: Iterable[tuple[Floats, Sequence[Event]]], classes: list[str], timeline: Timeline
    ) -> "Frames":
        """Store each recording's rows, and mark the frames whose centre lies in an event: at least one for each."""
        columns = {name: column for column, name in enumerate([*classes, IGNORE])}
        bounds, spans = [0], []
        with tempfile.TemporaryFile() as file:
            for index, (rows, events) in enumerate(recordings):
                file.write(rows.data)
                for event in events:
                    if event.label in columns:
                        first, stop = _frame_span(event, timeline, len(rows))
                        spans.append((index, columns[event.label], bounds[-1] + first, bounds[-1] + stop))
                bounds.append(bounds[-1] + len(rows))
            file.flush()
            stored = np.asarray(np.memmap(file, np.float32, "r")).reshape(bounds[-1], -1)
        marks = np.zeros((len(stored), math.ceil(len(columns) / 8)), np.uint8)
        for _, column, first, stop in spans:
            marks[first:stop, column // 8] |= 128 >> column % 8
        table = np.array(spans, np.int64).reshape(-1, 4)
        return cls(stored, np.array(bounds), marks, table[table[:, 1] < len(classes)], len(classes))

    def rows_of(self, recording: int) -> Floats:
        """Return one recording's rows."""
        return self.rows[self.bounds[recording] : self.bounds[recording + 1]]

    def within(self, recordings: Ints) -> Ints:
        """Return the indices of these recordings' frames."""
        return np.concatenate([np.arange(self.bounds[index], self.bounds[index + 1]) for index in recordings])

    def targets(self, frames: Ints) -> tuple[Floats, Floats]:
        """Return 1 for each class that is active in these frames, and 1 for each frame that counts."""
        bits = np.unpackbits(self.marks[frames], axis=-1, count=self.n_classes + 1).astype(np.float32)
        return bits[..., :-1], 1 - bits[..., -1:]

    def moments(self, frames: Ints) -> tuple[Floats, Floats]:
        """Return each column's mean and standard deviation in an even sample of these frames."""
        sample = self.rows[frames[:: math.ceil(len(frames) / _MOMENT_ROWS)]]
        deviation = sample.std(axis=0, dtype=np.float64)
        return sample.mean(axis=0, dtype=np.float64), np.where(deviation > 1e-6, deviation, 1.0)


def _frame_span(event: Event, timeline: Timeline, n_frames: int) -> tuple[int, int]:
    onset, offset = timeline.position(event.onset), timeline.position(event.offset)
    first, stop = round(onset), min(round(offset), n_frames)
    if stop <= first:
        first = min(int((onset + offset) / 2), n_frames - 1)
    return first, max(stop, first + 1)
