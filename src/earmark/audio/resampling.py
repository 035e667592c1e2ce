"""Changes of sample rate that give the same samples in blocks as whole."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from earmark.audio.limits import check_rate
from earmark.support.arrays import Floats


class Resampler:
    """A stream of mono samples, from one rate to another. The output is aligned with the input: there is no delay.

    Examples
    --------
    >>> resampler = Resampler(48_000, 16_000)
    >>> len(resampler.push(np.zeros(4800))) + len(resampler.finish())
    1600
    """

    def __init__(self, from_rate: float, to_rate: float) -> None:
        check_rate(from_rate)
        check_rate(to_rate)
        self._stream = None if from_rate == to_rate else soxr.ResampleStream(from_rate, to_rate, 1, "float32", "HQ")

    def push(self, block: Floats) -> Floats:
        """Take a block and return the samples that are ready, which for a small block may be none."""
        return self._convert(block, last=False)

    def finish(self) -> Floats:
        """End the stream and return the samples that were held back."""
        return self._convert(np.empty(0, np.float32), last=True)

    def _convert(self, block: Floats, *, last: bool) -> Floats:
        block = np.ascontiguousarray(block, np.float32)
        return block if self._stream is None else np.asarray(self._stream.resample_chunk(block, last=last))


def resampled(blocks: Iterable[Floats], from_rate: float, to_rate: float) -> Iterator[Floats]:
    """Yield mono blocks at another rate; none is empty."""
    resampler = Resampler(from_rate, to_rate)
    for block in blocks:
        if len(ready := resampler.push(block)):
            yield ready
    if len(rest := resampler.finish()):
        yield rest
