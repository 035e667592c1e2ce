"""A file or an array, as the one kind of thing that models and plots listen to."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from earmark.audio.channels import as_mono
from earmark.audio.limits import check_rate
from earmark.audio.probing import probe
from earmark.audio.reading import choose_channel, read_blocks
from earmark.errors import InputError
from earmark.support.arrays import Floats
from earmark.support.files import PathLike

_BLOCK_SAMPLES = 1 << 17


class Source:
    """Mono audio that can be read more than once, from any sample. `name` is empty for an array."""

    def __init__(self, sound: PathLike | ArrayLike, sample_rate: int | None = None, channel: int | None = None) -> None:
        self.path: Path | None = None
        if isinstance(sound, str | os.PathLike):
            if sample_rate is not None:
                raise InputError(f"{sound}: a file states its own sample rate, so do not give one")
            self.path, info = Path(sound), probe(sound)
            self.name, self.sample_rate, self.n_samples = self.path.name, info.sample_rate, info.n_samples
            self.channel = choose_channel(sound, channel)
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
        if self.path is not None:
            return read_blocks(self.path, channel=self.channel, start=start, stop=stop)
        samples = self.samples[start:stop]
        return (samples[first : first + _BLOCK_SAMPLES] for first in range(0, len(samples), _BLOCK_SAMPLES))

    def peak(self, start: int = 0, stop: int | None = None) -> float:
        """Return the largest magnitude, which takes a pass over the samples, by default all of them."""
        return max((float(np.abs(block).max(initial=0)) for block in self.blocks(start, stop)), default=0.0)
