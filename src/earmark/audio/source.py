"""A file or an array, as the one kind of thing that models and plots listen to."""

import copy
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.audio.channels import as_mono
from earmark.audio.limits import check_rate
from earmark.audio.probing import probe
from earmark.audio.reading import choose_channel, read_blocks
from earmark.errors import InputError
from earmark.support.arrays import Floats, to_samples
from earmark.support.files import PathLike

_BLOCK_SAMPLES = 1 << 18  # enough that the Python around each block costs little, and few enough to stay in the cache


class Source:
    """Mono audio that can be read more than once, from any sample. `name` is empty for an array.

    Its `silences` are those of `AudioInfo`: spans, in seconds, that hold no audio to analyse.
    """

    def __init__(self, sound: PathLike | ArrayLike, sample_rate: int | None = None, channel: int | None = None) -> None:
        self.path: Path | None = None
        self.silences: tuple[tuple[float, float], ...] = ()
        self._first = 0
        if isinstance(sound, str | os.PathLike):
            if sample_rate is not None:
                raise InputError(f"{sound}: a file states its own sample rate, so do not give one")
            self.path, info = Path(sound), probe(sound)
            self.name, self.sample_rate, self.n_samples = self.path.name, info.sample_rate, info.n_samples
            self.channel, self.silences = choose_channel(sound, channel), info.silences
            self._block = _BLOCK_SAMPLES // min(info.channels, 4)
        else:
            if channel is not None:
                raise InputError("channel applies to files; give one column of the array instead")
            self.name, self.sample_rate, self.channel = "", check_rate(sample_rate), 0
            self.samples = as_mono(sound)
            self.n_samples = len(self.samples)

    @property
    def duration_s(self) -> float:
        """The length in seconds."""
        return self.n_samples / self.sample_rate

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Floats]:
        """Yield the samples from `start` up to `stop`."""
        start, stop = self._first + start, self._first + (self.n_samples if stop is None else min(stop, self.n_samples))
        if self.path is not None:
            return read_blocks(self.path, channel=self.channel, start=start, stop=stop, block_samples=self._block)
        samples = self.samples[start:stop]
        return (samples[first : first + _BLOCK_SAMPLES] for first in range(0, len(samples), _BLOCK_SAMPLES))

    def sounds(self) -> list[tuple[int, int]]:
        """Return the first sample and the stop of each span between the `silences`: for most recordings, the whole."""
        edges = [0, *(to_samples(time, self.sample_rate) for span in self.silences for time in span), self.n_samples]
        return [(first, stop) for first, stop in zip(edges[::2], edges[1::2], strict=True) if first < stop]

    def part(self, first: int, stop: int) -> Self:
        """Return one of its `sounds` as a source of its own."""
        part = copy.copy(self)
        part._first, part.n_samples, part.silences = self._first + first, stop - first, ()
        return part

    def peak(self, start: int = 0, stop: int | None = None) -> float:
        """Return the largest magnitude, which takes a pass over the samples, by default all of them."""
        return max((float(np.abs(block).max(initial=0)) for block in self.blocks(start, stop)), default=0.0)
