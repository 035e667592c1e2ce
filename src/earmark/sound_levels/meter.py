"""Audio to a meter's log: one row for every twentieth of a second."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from earmark.sound_levels.lead_in import lead_in
from earmark.sound_levels.third_octaves import CENTRES_HZ, ThirdOctaves
from earmark.sound_levels.weighting import FAST_S, READING, Weighting
from earmark.support.arrays import Bools, Floats, Ints

FRAMES_PER_S = 20
_CHUNK_SAMPLES = 1 << 18
_CLIPPED = 0.98  # The largest sample of mu-law; other codings come nearer to 1.

Frames = np.ndarray
"""Rows with the fields of a `READING`, the frame's `onset` and `seconds`, and the exposures in its `bands` if asked."""


def decibels(power: ArrayLike) -> Floats:
    """Return a power or an exposure as a level, which is minus infinity for none."""
    with np.errstate(divide="ignore"):
        return np.asarray(10 * np.log10(power))


def is_unlimited(audio_format: str) -> bool:
    """Say whether an `AudioInfo.format` holds floats, which may pass full scale unharmed."""
    return audio_format.endswith(("FLOAT", "DOUBLE"))


def is_clipped(largest: Floats, unlimited: bool) -> Bools:
    """Say which of some largest samples reached full scale; or for floats, stopped at it."""
    return abs(largest - 1) < 1e-4 if unlimited else largest >= _CLIPPED


def log_frames(blocks: Iterable[Floats], sample_rate: int, start: int, stop: int, *, bands: bool) -> Iterator[Frames]:
    """Yield the frames of the `blocks` that hold a recording's samples from `start` up to `stop`, some at a time.

    Frames lie on a grid that begins with the recording, so the first and the last may be short. The sizes of the blocks
    change nothing.
    """
    kind = np.dtype([("onset", "f8"), ("seconds", "f8"), *READING.descr, ("bands", "f4", (len(CENTRES_HZ) * bands,))])
    weighting = bank = None
    for samples, edges in _chunks(iter(blocks), sample_rate, start, stop):
        if weighting is None:
            before = lead_in(samples, sample_rate)
            weighting, bank = Weighting(sample_rate, before), ThirdOctaves(sample_rate, before) if bands else None
        frames, readings = np.empty(len(edges) - 1, kind), weighting.read(samples, edges - edges[0])
        frames["onset"], frames["seconds"] = edges[:-1] / sample_rate, (edges[1:] - edges[:-1]) / sample_rate
        for name in READING.names or ():
            frames[name] = readings[name]
        # Until it has filled, the averager's reading would pass for a lull. This makes it a mean of what it has heard.
        frames["fast"] /= -np.expm1((start - edges[1:]) / (FAST_S * sample_rate))
        if bank is not None:
            frames["bands"] = bank.read(samples, edges - edges[0])
        yield frames


def _chunks(blocks: Iterator[Floats], rate: int, start: int, stop: int) -> Iterator[tuple[Floats, Ints]]:
    """Yield whole frames' samples, with the frames' edges in the recording."""
    first, last = ((start + 1) * FRAMES_PER_S - 1) // rate, -(-stop * FRAMES_PER_S // rate)
    count = min(max(FRAMES_PER_S, _CHUNK_SAMPLES * FRAMES_PER_S // rate), 60 * FRAMES_PER_S)
    held = np.empty(0, np.float32)
    for low, high in pairwise([*range(first, last, count), last]):
        edges = np.arange(low, high + 1) * rate // FRAMES_PER_S
        edges[0], edges[-1] = max(edges[0], start), min(edges[-1], stop)
        pieces, missing = [held], edges[-1] - edges[0] - len(held)
        while missing > 0:
            pieces.append(next(blocks))
            missing -= len(pieces[-1])
        joined = np.concatenate(pieces) if len(pieces) > 1 else held
        held = joined[edges[-1] - edges[0] :]
        yield joined[: len(joined) - len(held)], edges
