"""Which feature columns go where in the network, and how far in time it may look."""

from dataclasses import dataclass

import numpy as np

from earmark.features import Spec
from earmark.features.stream import reach_samples
from earmark.model import Frontend
from earmark.support.arrays import Ints

STEP_S = 0.04
LOOK_AHEAD_S = 1.2
"""Features, network and smoothing together see no further than this, so that live audio is answered promptly."""

_SLOW_REACH_S = 0.15
_MIN_BANDS = 16


@dataclass(frozen=True, eq=False)
class Layout:
    """A frontend's columns by the way they enter the network.

    Attributes
    ----------
    mel : slice
        The first plain `logmel`, which is treated as a picture and augmented as a spectrum. It may be empty.
    quick, slow : ndarray
        Other columns. Slow features already look far ahead, so they join after the layers that do.
    """

    mel: slice
    quick: Ints
    slow: Ints
    hop_s: float
    quick_reach_s: float
    slow_reach_s: float

    @classmethod
    def of(cls, frontend: Frontend) -> "Layout":
        """Sort a frontend's columns."""
        rate, grid = frontend.sample_rate, frontend.grid
        mel, quick, slow, quick_reach_s = slice(0, 0), list[int](), list[int](), 0.0
        for member, span in zip(frontend.spec.members, frontend.spec.spans(), strict=True):
            own = member.grid(rate)
            reach_s = (reach_samples(Spec((member,)), rate) + (own != grid) * own.hop_samples / 2) / rate
            if reach_s > _SLOW_REACH_S:
                slow += range(span.start, span.stop)
                continue
            quick_reach_s = max(quick_reach_s, reach_s)
            if member.name == "logmel" and not member.context and not mel.stop and span.stop - span.start >= _MIN_BANDS:
                mel = span
            else:
                quick += range(span.start, span.stop)
        hop_s = grid.hop_samples / rate
        return cls(mel, np.array(quick, np.int64), np.array(slow, np.int64), hop_s, quick_reach_s, frontend.reach_s)

    @property
    def bands(self) -> int:
        """The height of the picture."""
        return int(self.mel.stop - self.mel.start)

    @property
    def stride(self) -> int:
        """Frames to a step."""
        return 2 if 2 * self.hop_s <= 1.3 * STEP_S else 1

    def frames(self, seconds: float) -> int:
        """Return the nearest number of frames, at least one."""
        return max(1, round(seconds / self.hop_s))

    def steps(self, seconds: float) -> int:
        """Return the nearest number of steps, at least one."""
        return self.frames(seconds / self.stride)
