"""Features from audio that arrives in blocks. A whole array is one block."""

import numpy as np

from earmark.features.base import Feature, Grid
from earmark.features.spec import Spec
from earmark.support.arrays import Floats, Ints, keep_freed_memory


class FeatureStream:
    """Turns blocks of mono float32 samples into joined rows, each as soon as its audio has arrived.

    Parameters
    ----------
    first_sample : int
        Where in the recording the first block starts. Frames keep the places that they have in the whole recording.

    Attributes
    ----------
    next_frame : int
        The index, in the whole recording, of the next row to come out.
    """

    def __init__(self, spec: Spec, sample_rate: int, first_sample: int = 0) -> None:
        keep_freed_memory()
        self.grid = spec.grid(sample_rate)
        self._members = [_Member(feature, self.grid, first_sample) for feature in spec.members]
        self._finest = next(member for member in self._members if member.grid == self.grid)
        self.next_frame = self._finest.first

    def push(self, samples: Floats) -> Floats:
        """Take more samples and return the rows that they complete, shape (n_frames, n_columns)."""
        for member in self._members:
            member.push(samples)
        frames = np.arange(self.next_frame, self._finest.stop)
        ready = min(
            np.searchsorted(member.nearest(frames), member.stop - member.feature.context) for member in self._members
        )
        return self._join(frames[:ready])

    def finish(self) -> Floats:
        """Return the last rows. A recording shorter than one frame is padded with zeros to one frame."""
        for member in self._members:
            member.finish()
        return self._join(np.arange(self.next_frame, self._finest.stop))

    def _join(self, frames: Ints) -> Floats:
        parts = [member.take(frames) for member in self._members]
        self.next_frame += len(frames)
        return parts[0] if len(parts) == 1 else np.hstack(parts)


def reach_samples(spec: Spec, sample_rate: int) -> int:
    """Return the furthest that a joined row sees from its own time, either way."""
    joint = spec.grid(sample_rate)
    return max(
        (grid.frame_samples + (2 * member.context + (grid != joint)) * grid.hop_samples + 1) // 2
        for member in spec.members
        for grid in [member.grid(sample_rate)]
    )


class _Member:
    """One feature's unframed samples, and its rows from `first` up to `stop` that may still be needed."""

    def __init__(self, feature: Feature, joint: Grid, first_sample: int) -> None:
        self.feature, self.grid, self._joint = feature, feature.grid(joint.sample_rate), joint
        self.first = self.stop = self._start = -(-first_sample // self.grid.hop_samples)
        self._skip = self.first * self.grid.hop_samples - first_sample
        self._samples: Floats = np.empty(0, np.float32)
        self._rows: Floats = np.empty((0, len(feature.columns())), np.float32)

    def push(self, samples: Floats) -> None:
        samples, self._skip = samples[self._skip :], max(0, self._skip - len(samples))
        samples = _append(self._samples, samples)
        if count := self.grid.count(len(samples)):
            self._rows = _append(self._rows, self.feature.compute(samples, self.grid))
            self.stop += count
        self._samples = samples[count * self.grid.hop_samples :].copy()

    def finish(self) -> None:
        if self.stop == self._start:
            self.push(np.zeros(self._skip + self.grid.frame_samples - len(self._samples), np.float32))

    def nearest(self, frames: Ints) -> Ints:
        """Return the indices of this feature's frames that lie nearest to these joined frames."""
        own, joint = self.grid, self._joint
        twice_offset = 2 * frames * joint.hop_samples + joint.frame_samples - own.frame_samples
        return np.maximum((twice_offset + own.hop_samples) // (2 * own.hop_samples), self._start)

    def take(self, frames: Ints) -> Floats:
        """Return the rows for these joined frames, repeating the first or last row beyond the recording's ends."""
        context = self.feature.context
        if not context and self.grid == self._joint:
            taken, used = self._rows[: len(frames)], len(frames)
        else:
            centres = np.minimum(self.nearest(frames), self.stop - 1)
            indices = np.clip(centres[:, None] + np.arange(-context, context + 1), self._start, self.stop - 1)
            taken = self._rows[indices - self.first].reshape(len(frames), indices.shape[1] * self._rows.shape[1])
            used = int(indices[-1, 0]) - self.first if len(frames) else 0
        self._rows, self.first = self._rows[used:], self.first + used
        return taken


def _append(old: Floats, new: Floats) -> Floats:
    return np.concatenate([old, new]) if len(old) else new
