"""Which of a data set's audio is kept back to validate a detector."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from earmark.datasets import Dataset, Recording, split_groups
from earmark.labels import Event
from earmark.support.arrays import Bools, Floats

PARTS = 8  # an eighth of a fold's training side makes the 70/10/20 split of Diment et al.
_ENOUGH_RECORDINGS = 300
_MIN_PIECE_S = 5.0


@dataclass(frozen=True, eq=False)
class Holdout:
    """A data set's recordings in order, each cut into its number of `cuts` equal `pieces`, some of which are `held`."""

    pieces: Dataset
    cuts: list[int]
    held: Bools

    @classmethod
    def of(cls, dataset: Dataset, seed: int) -> "Holdout":
        """Hold out whole groups. Where there are too few to spare one, hold out stretches of the recordings."""
        if (held := _spare(dataset, seed)).any():
            return cls(dataset, [1] * len(held), held)
        cuts = [int(np.clip(each.duration_s // _MIN_PIECE_S, 1, 2 * PARTS)) for each in dataset.recordings]
        pieces = dataset.subset(
            piece for each, n in zip(dataset.recordings, cuts, strict=True) for piece in _cut(each, n)
        )
        return cls(pieces, cuts, _spare(pieces, seed))

    @property
    def unit(self) -> str:
        """What was held out."""
        return "recordings" if max(self.cuts) == 1 else "stretches"

    def labelled(self, rows: Iterable[Floats]) -> Iterator[tuple[Floats, tuple[Event, ...]]]:
        """Given each recording's rows, yield each piece's rows and events."""
        pieces = iter(self.pieces.recordings)
        for whole, n in zip(rows, self.cuts, strict=True):
            for index in range(n):
                first = len(whole) * index // n
                yield whole[first : max(first + 1, len(whole) * (index + 1) // n)], next(pieces).events


def _spare(dataset: Dataset, seed: int) -> Bools:
    """Mark about an eighth of the groups, but never the last that hold a class: training must hear every class."""
    groups: dict[str, set[str]] = {}
    for recording in dataset.recordings:
        groups.setdefault(recording.group, set()).update(recording.labels)
    left = Counter(label for labels in groups.values() for label in labels)
    n_parts = min(len(groups), max(PARTS, len(dataset.recordings) // _ENOUGH_RECORDINGS))
    held = set()
    for part in split_groups(dataset, n_parts, seed=seed):
        for group in sorted({recording.group for recording in part.recordings}):
            if all(left[label] > 1 for label in groups[group]):
                left.subtract(groups[group])
                held.add(group)
        if any(groups[group] for group in held):
            return np.array([recording.group in held for recording in dataset.recordings])
        held.clear()
    return np.zeros(len(dataset.recordings), bool)


def _cut(recording: Recording, n: int) -> Iterator[Recording]:
    length = recording.duration_s / n
    for index in range(n):
        name, start = f"{recording.name} ({index + 1})", index * length
        events = tuple(
            replace(event, onset=max(0, event.onset - start), offset=min(length, event.offset - start), filename=name)
            for event in recording.events
            if event.onset < start + length and (event.offset > start or event.onset >= start)
        )
        yield replace(recording, name=name, group=name, duration_s=length, events=events)
