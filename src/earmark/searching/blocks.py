"""A recording as blocks of up to a minute of cells, and the bytes that a block is stored as.

A block holds its background, which is a low percentile of each pattern, in a byte a value. Each cell then holds how far
it departs from that, in four bits a value.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earmark.audio import Source
from earmark.features import FeatureStream, Grid, Spec, rows_of
from earmark.searching.cells import (
    CELL_FRAMES,
    LEVEL,
    MARGIN_CELLS,
    N_PATTERNS,
    cell_seconds,
    patterns,
    region_count,
    spectra_at,
)
from earmark.searching.spectra import SILENCE, band_count, slices_of
from earmark.support.arrays import Bools, Floats, Ints

Block = tuple[int, int]
"""The first cell of a block, and its stop."""
Rows = NDArray[Any]

BLOCK_CELLS = 120
BACKGROUND_PERCENTILE = 20
# Code c stands for STEP * k + WIDENING * k * |k|, where k = c - ZERO: fine near the background, and coarse far from it.
ZERO, STEP, WIDENING = 5, 0.06, 0.024
_CODES = np.arange(16) - ZERO
_DEPARTURES = (_CODES * (STEP + WIDENING * np.abs(_CODES))).astype(np.float32)
_LOWEST, _BACKGROUND_STEP = -3.6, 0.03
_AUDIBLE = math.log(2 * SILENCE)


@dataclass(frozen=True)
class Cells:
    """Decoded cells.

    Attributes
    ----------
    values, backgrounds
        Shape (n_cells, N_PATTERNS, n_regions), with NaN in the regions that a recording's sample rate lacks.
    block_cells
        How many cells each one's background was judged from.
    extra
        The joined features, shape (n_cells, n_columns).
    audible
        False for digital silence.
    """

    values: Floats
    backgrounds: Floats
    block_cells: Ints
    extra: Floats
    audible: Bools

    def __len__(self) -> int:
        return len(self.audible)

    def __getitem__(self, chosen: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put cells end to end."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


class Blocks:
    """Stored blocks of one width, end to end."""

    def __init__(self, stored: Sequence[bytes], sample_rate: int, n_extra: int) -> None:
        self.n_regions = region_count(band_count(sample_rate))
        width, row = N_PATTERNS * self.n_regions, _row_type(self.n_regions, n_extra)
        self.rows: Rows = np.frombuffer(b"".join([memoryview(each)[width:] for each in stored]), row)
        self.lengths = np.array([(len(each) - width) // row.itemsize for each in stored])
        self._backgrounds = np.frombuffer(b"".join([each[:width] for each in stored]), np.uint8).reshape(-1, width)
        self._stops = np.cumsum(self.lengths)

    def backgrounds(self, blocks: Ints | slice) -> Floats:
        """Return the backgrounds of some blocks, shape (n_blocks, N_PATTERNS, n_regions)."""
        values: Floats = self._backgrounds[blocks] * np.float32(_BACKGROUND_STEP) + np.float32(_LOWEST)
        return values.reshape(-1, N_PATTERNS, self.n_regions)

    def cells(self, numbers: Ints, n_regions: int) -> Cells:
        """Decode some cells, cut or padded to `n_regions`."""
        rows, blocks = self.rows[numbers], np.searchsorted(self._stops, numbers, "right")
        backgrounds = self.backgrounds(blocks)
        codes = np.concatenate([rows["codes"] & 15, rows["codes"] >> 4], axis=1)
        values: Floats = _DEPARTURES.take(codes).reshape(backgrounds.shape) + backgrounds
        if (missing := n_regions - self.n_regions) > 0:
            padding = (0, 0), (0, 0), (0, missing)
            values, backgrounds = (np.pad(each, padding, constant_values=np.nan) for each in (values, backgrounds))
        kept = np.s_[..., :n_regions]
        return Cells(values[kept], backgrounds[kept], self.lengths[blocks], extra_of(rows), rows["scale"] > 0)


def extra_of(rows: Rows) -> Floats:
    """Return the joined features of stored cells."""
    values: Floats = rows["extra"] * np.exp2((rows["scale"][:, None] - np.float32(128)) / 4)
    return values


def extra_count(features: Spec | None) -> int:
    """Return how many columns the joined features have."""
    return features.spans()[-1].stop if features else 0


def cell_count(n_samples: int, sample_rate: int) -> int:
    """Return how many cells a recording has. The last may be filled by mirroring."""
    return -(-max(1, _grid_at(sample_rate).count(n_samples)) // CELL_FRAMES)


def blocks_of(n_cells: int) -> list[Block]:
    """Return nearly equal blocks.

    Examples
    --------
    >>> blocks_of(130)
    [(0, 65), (65, 130)]
    """
    count = -(-n_cells // BLOCK_CELLS)
    return list(pairwise(index * n_cells // count for index in range(count + 1)))


def describe(source: Source, blocks: Sequence[Block], features: Spec | None) -> Iterator[bytes]:
    """Yield the stored form of blocks, which are in order. All the audio from the first to the last is read."""
    wide = [(max(0, first - MARGIN_CELLS), stop + MARGIN_CELLS) for first, stop in blocks]
    frames = [(first * CELL_FRAMES, stop * CELL_FRAMES) for first, stop in wide]
    spectrograms = _rows(source, Spec((spectra_at(source.sample_rate),)), frames)
    extras = _joined_features(source, blocks, features)
    for (first, stop), (start, _), levels, extra in zip(blocks, wide, spectrograms, extras, strict=True):
        own = slice(first - start, stop - start)
        heard = _heard(source, start * CELL_FRAMES, len(levels))
        loudest = np.where(heard, levels.max(axis=1), -np.inf)
        if heard.any() and not heard.all():  # The edge of a gap in a triggered file is no sound.
            levels = np.where(heard[:, None], levels, np.median(levels[heard], axis=0))
        padding = 0, -len(levels) % CELL_FRAMES
        audible = np.pad(loudest, padding, "edge").reshape(-1, CELL_FRAMES).max(axis=1) > _AUDIBLE
        yield encode(patterns(np.pad(levels, (padding, (0, 0)), "symmetric"))[own], audible[own], extra)


def encode(values: Floats, audible: Bools, extra: Floats) -> bytes:
    """Return a block's bytes. Its levels count from the mean of its background, so that the gain does not matter."""
    heard = np.sort(values[audible] if audible.any() else values, axis=0)
    background = heard[(len(heard) - 1) * BACKGROUND_PERCENTILE // 100]
    gain = np.zeros((N_PATTERNS, 1), np.float32)
    gain[LEVEL] = background[LEVEL].mean()
    stored = np.rint((background - gain - _LOWEST) / _BACKGROUND_STEP).clip(0, 255)
    departures = (values - (stored * _BACKGROUND_STEP + _LOWEST + gain)).reshape(len(values), 2, -1)
    steps = (np.sqrt(STEP**2 + 4 * WIDENING * np.abs(departures)) - STEP) / (2 * WIDENING)
    codes = (np.rint(np.copysign(steps, departures)) + ZERO).clip(0, 15).astype(np.uint8)
    rows = np.empty(len(values), _row_type(values.shape[2], extra.shape[1]))
    rows["codes"] = codes[:, 0] | codes[:, 1] << 4
    scale = np.ceil(4 * np.log2(np.abs(extra).max(axis=1, initial=1e-6) / 127)).clip(-127, 127)
    rows["extra"] = np.rint(extra / np.exp2(scale / 4)[:, None]).clip(-127, 127)
    rows["scale"] = (scale + 128) * audible
    return bytes(stored.astype(np.uint8)) + rows.tobytes()


@lru_cache
def _row_type(n_regions: int, n_extra: int) -> np.dtype[Any]:
    """Return a stored cell. `scale` is the step of `extra`, in quarter octaves; 0 marks digital silence."""
    return np.dtype([("codes", "u1", (N_PATTERNS * n_regions // 2,)), ("scale", "u1"), ("extra", "i1", (n_extra,))])


@lru_cache
def _grid_at(sample_rate: int) -> Grid:
    return spectra_at(sample_rate).grid(sample_rate)


def _rows(source: Source, spec: Spec, spans: Sequence[tuple[int, int]]) -> Iterator[Floats]:
    """Yield the rows of each span of frames."""
    first, grid = spans[0][0], spec.grid(source.sample_rate)
    stream = FeatureStream(spec, source.sample_rate, first * grid.hop_samples)
    return slices_of(rows_of(source.blocks(first * grid.hop_samples), stream), first, spans)


def _heard(source: Source, first_frame: int, n_frames: int) -> Bools:
    """Say which frames lie clear of the recording's gaps."""
    grid = _grid_at(source.sample_rate)
    starts = (first_frame + np.arange(n_frames)) * grid.hop_samples / source.sample_rate
    onsets, offsets = np.reshape([*source.silences, (np.inf, np.inf)], (-1, 2)).T
    next_gaps = onsets[np.searchsorted(offsets, starts, "right")]
    return np.asarray(next_gaps >= starts + grid.frame_samples / source.sample_rate)


def _joined_features(source: Source, blocks: Sequence[Block], features: Spec | None) -> Iterator[Floats]:
    """Yield for each cell the mean of the frames centred in it, or the nearest frame if there is none."""
    if features is None:
        yield from (np.empty((stop - first, 0), np.float32) for first, stop in blocks)
        return
    grid, bounds = features.grid(source.sample_rate), []
    last = max(0, grid.count(source.n_samples) - 1)
    for first, stop in blocks:
        samples = np.arange(first, stop + 1) * cell_seconds(source.sample_rate) * source.sample_rate
        edges = np.ceil((samples - grid.frame_samples / 2) / grid.hop_samples).astype(int)
        starts = edges[:-1].clip(0, last)
        bounds.append((starts, edges[1:].clip(starts + 1, last + 1)))
    spans = [(int(starts[0]), int(stops[-1])) for starts, stops in bounds]
    for (starts, stops), rows in zip(bounds, _rows(source, features, spans), strict=True):
        yield np.stack([rows[a:b].mean(axis=0) for a, b in zip(starts - starts[0], stops - starts[0], strict=True)])
