"""A spectrogram as heights above its own background, which is how the default detector hears.

No height changes with the recording's gain. Digital silence is no background: it is left out of every floor.
"""

from dataclasses import dataclass

import numpy as np

from earmark.errors import InputError
from earmark.features.mel import FLOOR_DB
from earmark.model.decisions import MAX_STEPS
from earmark.support.arrays import Bools, Floats
from earmark.support.compiled import kernel

AHEAD_FRAMES = 4
_NEAR = 2  # frames on each side, which are averaged, and which a dropout spoils
_DEEPEST_DB = np.float32(-25)
_NO_FLOOR = np.float32(1e4)
_SILENT_DB = np.float32(FLOOR_DB + 0.1)


@dataclass(frozen=True)
class Floors:
    """Replaces the decibels in the columns from `first` up to `stop` by two or three views of them.

    A band's floor is its lowest steady level in the last `short` frames. The views are:

    1. The height above the band's floor, which removes the background and the microphone's colour.
    2. The height above the mean of all bands' floors, which keeps the shape of a steady sound.
    3. If `long` is not 0, how far the floor has risen in that many frames, which holds a sound that outlasts it.
    """

    first: int
    stop: int
    short: int
    long: int = 0

    def __post_init__(self) -> None:
        whole = all(type(value) is int and 0 <= value <= MAX_STEPS for value in vars(self).values())
        if not (whole and self.short and self.first < self.stop):
            raise InputError(f"floors need some columns, and whole numbers of frames up to {MAX_STEPS}")

    @property
    def n_views(self) -> int:
        """How many columns each band becomes."""
        return 3 if self.long else 2

    @property
    def before(self) -> int:
        """How many earlier frames can affect a row."""
        return AHEAD_FRAMES + self.short + (self._settling + self.long if self.long else 0)

    @property
    def _settling(self) -> int:
        return self.short * 3 // 2

    def width(self, n_columns: int) -> int:
        """Return how many columns a row of `n_columns` becomes."""
        if self.stop > n_columns:
            raise ValueError("the floors are of columns that the features lack")
        return n_columns + (self.n_views - 1) * (self.stop - self.first)

    def __call__(self, rows: Floats) -> Floats:
        """Return the views of consecutive rows, followed by the other columns."""
        views = self.views(rows[:, self.first : self.stop])
        if self.stop - self.first == rows.shape[1]:
            return views
        return np.hstack([views, rows[:, : self.first], rows[:, self.stop :]])

    def views(self, decibels: Floats, skip: int = 0, lasting: Floats | None = None) -> Floats:
        """Return the views of all but the first `skip` frames, shape (n_frames, n_views * n_bands).

        For a crop that is too short to hold its own long floor, give that as `lasting`, shape (n_bands,).
        """
        decibels = np.ascontiguousarray(decibels, np.float32)
        floor, sound = _floor(decibels, self.short)
        lowest = floor
        if self.long:
            lowest = self._lasting(floor) if lasting is None else np.minimum(floor, lasting)
        views = np.zeros((len(decibels) - skip, self.n_views, decibels.shape[1]), np.float32)
        _fill_views(decibels[skip:], floor[skip:], lowest[skip:], sound[skip:], views)
        return views.reshape(len(views), self.n_views * decibels.shape[1])

    def lasting(self, decibels: Floats) -> Floats:
        """Return each frame's long floor, which is above any real level where there is only silence."""
        return self._lasting(_floor(np.ascontiguousarray(decibels, np.float32), self.short)[0])

    def _lasting(self, floor: Floats) -> Floats:
        # A dip of under half the short floor's length, such as a fade, must not lower this one for minutes.
        settled = -_recent_min(-floor, self._settling)
        settled[: self._settling] = _NO_FLOOR
        lowest: Floats = np.minimum(_recent_min(settled, self.long), floor)
        return lowest


def _floor(decibels: Floats, length: int) -> tuple[Floats, Bools]:
    """Return each frame's floor, and whether it is clear of digital silence."""
    steady, sound = np.zeros_like(decibels), np.ones(len(decibels), bool)
    _fill_steady(decibels, steady, sound)
    return _recent_min(steady, length), sound


def _recent_min(values: Floats, length: int) -> Floats:
    """Return the least of the last `length` rows, in a time that does not depend on it (van Herk 1992)."""
    least = values.copy()
    _fill_least(values, length, least, np.empty(values.shape[1], np.float32))
    return least


@kernel
def _fill_steady(decibels: Floats, steady: Floats, sound: Bools) -> None:
    count, bands = decibels.shape
    for frame in range(count):
        band = 0
        while band < bands and decibels[frame, band] <= _SILENT_DB:
            band += 1
        if band == bands:
            for near in range(max(0, frame - _NEAR), min(count, frame + _NEAR + 1)):
                sound[near] = False
    for frame in range(count):
        heard, out = 0, steady[frame]
        for near in range(max(0, frame - _NEAR), min(count, frame + _NEAR + 1)):
            if sound[near]:
                heard += 1
                for band in range(bands):
                    out[band] += decibels[near, band]
        share = np.float32(1 / max(heard, 1))
        for band in range(bands):
            out[band] = out[band] * share if sound[frame] else _NO_FLOOR


@kernel
def _fill_least(values: Floats, length: int, least: Floats, tail: Floats) -> None:
    count, bands = values.shape
    for row in range(count):
        if row % length:
            for band in range(bands):
                least[row, band] = min(least[row, band], least[row - 1, band])
    for row in range((count - 1) // length * length - 1, -1, -1):
        fresh = (row + 1) % length == 0
        for band in range(bands):
            tail[band] = values[row, band] if fresh else min(tail[band], values[row, band])
        if row + length <= count:
            out = least[row + length - 1]
            for band in range(bands):
                out[band] = min(out[band], tail[band])


@kernel
def _softened(decibels: np.float32) -> np.float32:
    """Scale 20 dB to about 1, and nothing beyond 3."""
    return np.float32(3) * decibels / np.float32(np.sqrt(np.float32(3600) + decibels * decibels))


@kernel
def _fill_views(decibels: Floats, floor: Floats, lowest: Floats, sound: Bools, views: Floats) -> None:
    bands = decibels.shape[1]
    for frame in range(len(views)):
        if not sound[frame]:
            continue
        levels, own, out, total, heard = decibels[frame], floor[frame], views[frame], 0.0, 0
        for band in range(bands):  # Audio at a lower rate leaves the top bands empty, and they do not count.
            total += own[band] * (own[band] > _SILENT_DB)
            heard += own[band] > _SILENT_DB
        mean = np.float32(total / heard if heard else FLOOR_DB)
        for band in range(bands):
            out[0, band] = _softened(levels[band] - own[band])
        for band in range(bands):
            out[1, band] = _softened(max(levels[band] - mean, _DEEPEST_DB))
        if len(out) > 2:
            for band in range(bands):
                out[2, band] = _softened(own[band] - lowest[frame, band])
