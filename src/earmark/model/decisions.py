"""From a network's scores to runs of active steps: smoothing, thresholds and the joining of gaps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark.errors import InputError
from earmark.support.arrays import Floats, Ints

MAX_STEPS = 100_000
MEDIAN_STEPS = 10

Runs = NDArray[Any]
RUN = np.dtype([("column", np.int32), ("first", np.int64), ("stop", np.int64), ("peak", np.float32)])
"""A class's column, the steps from `first` up to `stop` in which it is active, and its highest score there."""


@dataclass(frozen=True)
class Decisions:
    """For each class, how scores become events.

    Attributes
    ----------
    thresholds
        A step is active when its smoothed score is above this.
    smoothing_steps
        Scores are averaged over this many steps on each side.
    gap_steps
        Runs this close or closer are one event.
    median
        Whether to apply the filter of Diment et al. first: a step is active when five of the last ten are.
    """

    thresholds: tuple[float, ...]
    smoothing_steps: tuple[int, ...]
    gap_steps: tuple[int, ...]
    median: bool = False

    def __post_init__(self) -> None:
        if not len(self.thresholds) == len(self.smoothing_steps) == len(self.gap_steps):
            raise InputError("every class needs a threshold, a smoothing and a gap")
        if not all(0 <= threshold <= 1 for threshold in self.thresholds):
            raise InputError("a threshold must be from 0 to 1")
        if not all(type(steps) is int and 0 <= steps <= MAX_STEPS for steps in self.smoothing_steps + self.gap_steps):
            raise InputError(f"smoothing and gaps must be from 0 to {MAX_STEPS} steps")

    @property
    def reach(self) -> tuple[int, int]:
        """How many steps before and after it affect a smoothed score."""
        widest = max(self.smoothing_steps)
        return widest + self.median * (MEDIAN_STEPS - 1), widest

    def smooth(self, scores: Floats) -> Floats:
        """Smooth consecutive scores, shape (n_steps, n_classes)."""
        if self.median:
            recent = sliding_window_view(np.pad(scores, ((MEDIAN_STEPS - 1, 0), (0, 0))), MEDIAN_STEPS, axis=0)
            scores = np.sort(recent)[..., MEDIAN_STEPS // 2]
        smoothed, widths = scores.copy(), np.array(self.smoothing_steps)
        for steps in set(self.smoothing_steps) - {0}:
            smoothed[:, widths == steps] = moving_mean(scores[:, widths == steps], steps)
        return smoothed

    def runs(self, smoothed: Floats, first_step: int = 0) -> Runs:
        """Return the joined runs in smoothed scores that begin at `first_step`."""
        # Each class's scores end to end, with an inactive step between classes.
        span = len(smoothed) + 1
        laid_out = np.zeros((smoothed.shape[1], span), np.float32)
        laid_out[:, :-1] = smoothed.T
        active = laid_out > np.array(self.thresholds, np.float32)[:, None]
        changes = np.flatnonzero(np.diff(active.ravel(), prepend=False))
        runs = np.empty(len(changes) // 2, RUN)
        runs["column"] = changes[::2] // span
        runs["first"], runs["stop"] = changes[::2] % span + first_step, changes[1::2] % span + first_step
        runs["peak"] = np.maximum.reduceat(laid_out.ravel(), changes)[::2]
        return self.join(runs)

    def join(self, *parts: Runs) -> Runs:
        """Merge runs that touch or lie within their class's gap, such as those from neighbouring blocks."""
        runs = np.concatenate([np.empty(0, RUN), *parts])
        if not len(runs):
            return runs
        runs = runs[np.lexsort((runs["first"], runs["column"]))]
        apart = runs["first"][1:] - runs["stop"][:-1] > self._gaps(runs)[1:]
        heads = np.flatnonzero(np.r_[True, apart | (np.diff(runs["column"]) != 0)])
        joined = runs[heads]
        joined["stop"] = np.maximum.reduceat(runs["stop"], heads)
        joined["peak"] = np.maximum.reduceat(runs["peak"], heads)
        return joined

    def split_settled(self, runs: Runs, next_step: int) -> tuple[Runs, Runs]:
        """Part the runs that nothing from `next_step` on can extend from those that are still open."""
        settled = next_step - runs["stop"] > self._gaps(runs)
        return runs[settled], runs[~settled]

    def _gaps(self, runs: Runs) -> Ints:
        gaps: Ints = np.array(self.gap_steps)[runs["column"]]
        return gaps


def moving_mean(scores: Floats, steps: int) -> Floats:
    """Average each row with up to `steps` rows on each side.

    Examples
    --------
    >>> moving_mean(np.array([[0.0], [0.0], [0.75]]), 1).ravel().tolist()
    [0.0, 0.25, 0.375]
    """
    totals = np.zeros((len(scores) + 1, scores.shape[1]))
    np.cumsum(scores, axis=0, dtype=np.float64, out=totals[1:])
    rows = np.arange(len(scores))
    first, stop = np.maximum(rows - steps, 0), np.minimum(rows + steps + 1, len(scores))
    means: Floats = ((totals[stop] - totals[first]) / (stop - first)[:, None]).astype(np.float32)
    return means
