"""From any number of feature rows to one vector for the clip, holding a few seconds of rows at a time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from earmark.audio import Source
from earmark.errors import InputError
from earmark.features import Feature
from earmark.features.mel import LogMel
from earmark.model.frontend import Frontend
from earmark.model.texture import highest_bands, loudness, texture
from earmark.support.arrays import Floats, keep_freed_memory

WINDOW_S = 10.0
MOMENTS, TEXTURE = "moments", "texture-2"
_FIRST_TEXTURE = "texture"  # that of format 1, in which only `logmel` without context was taken for a spectrogram

Parts = list[Floats]
"""A vector in pieces, each of which holds one kind of statistic of one feature."""


def stored_name(pooling: str) -> str:
    """Return the name by which model files and the cache know the pooling that a user asks for."""
    names = {"texture": TEXTURE, "moments": MOMENTS}
    if pooling not in names:
        raise InputError(f"unknown pooling {pooling!r}: the poolings are {', '.join(names)}")
    return names[pooling]


@dataclass(frozen=True, kw_only=True)
class Pooled(Frontend):
    """A frontend that gives one row for a whole recording, so that only that row is held and cached.

    Attributes
    ----------
    pooling : str
        `MOMENTS` for each column's mean and then its deviation, or `TEXTURE` for statistics that suit each feature.
        Model files and the cache refer to a pooling by name, so one that gave other values would need another name.
    """

    pooling: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pooling not in (MOMENTS, TEXTURE, _FIRST_TEXTURE):
            raise InputError(f"unknown pooling {self.pooling!r}")

    @classmethod
    def of(cls, frontend: Frontend, pooling: str) -> "Pooled":
        """Return `frontend` followed by this pooling."""
        return cls(frontend.spec, frontend.sample_rate, frontend.normalise_peak, frontend.cutoff, pooling=pooling)

    @cached_property
    def part_sizes(self) -> list[int]:
        """The length of each piece of a vector."""
        return [len(part) for part in self._parts([np.zeros((1, super().n_columns), np.float32)], math.inf)]

    @property
    def n_columns(self) -> int:
        return sum(self.part_sizes)

    def rows(self, source: Source) -> Iterator[Floats]:
        yield self.pool(super().rows(source), source.sample_rate)[None]

    def pool(self, blocks: Iterable[Floats], own_rate: float = math.inf) -> Floats:
        """Return the float32 vector of a clip whose feature rows arrive in `blocks`, whose sizes make no difference."""
        return np.concatenate(self._parts(blocks, self._heard_hz(own_rate)), dtype=np.float32)

    def with_gaps(self, vectors: Floats, own_rates: Iterable[int]) -> Floats:
        """Return clips' vectors with NaN for what describes frequencies that a clip's own sample rate cannot hold."""
        heard_hz = np.array([self._heard_hz(rate) for rate in own_rates])
        return np.where(self._tops_hz > heard_hz[:, None], np.float32(np.nan), vectors)

    def to_manifest(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        manifest, graphs = super().to_manifest()
        return manifest | {"pooling": self.pooling}, graphs

    def _heard_hz(self, own_rate: float) -> float:
        lacks_band = self.pooling == TEXTURE and own_rate / 2 < self.band_limit_hz
        return self.cutoff * own_rate / 2 if lacks_band else math.inf

    @cached_property
    def _tops_hz(self) -> Floats:
        """The highest frequency that each value of a vector describes, or 0 for one that has no place in frequency."""
        if self.pooling != TEXTURE:
            return np.zeros(self.n_columns)
        parts: Parts = []
        for member, span in zip(self.spec.members, self.spec.spans(), strict=True):
            if (tops := member.band_tops(self.sample_rate)) is None:
                parts += _summary(member, np.zeros((1, span.stop - span.start)))
            else:
                parts += [tops[bands].ravel() for bands in highest_bands(len(tops))]
        return np.concatenate(parts)

    def _parts(self, blocks: Iterable[Floats], heard_hz: float) -> Parts:
        keep_freed_memory()
        windows = _windows(blocks, round(WINDOW_S * self.sample_rate / self.grid.hop_samples))
        return moments(windows) if self.pooling == MOMENTS else self._textures(windows, heard_hz)

    def _textures(self, windows: Iterator[Floats], heard_hz: float) -> Parts:
        """Average the windows' statistics by loudness, so that a minute of quiet does not drown a short sound."""
        total = 0.0
        means: Parts = []
        for rows in windows:
            parts, weights = [], []
            for member, span in zip(self.spec.members, self.spec.spans(), strict=True):
                # Joining repeats a coarser member's frames.
                stride = round(member.grid(self.sample_rate).hop_samples / self.grid.hop_samples)
                if (bands := self._spectrogram(member, rows[:, span], heard_hz)) is None:
                    parts += _summary(member, rows[::stride, span])
                    continue
                parts += [part.ravel() for part in texture(bands[::stride])]
                if isinstance(member, LogMel):
                    weights.append(float(loudness(bands).sum()))
            weight = weights[0] if weights else len(rows)
            total += weight
            means = [mean + weight / total * (part - mean) for mean, part in zip(means or parts, parts, strict=True)]
        return means

    def _spectrogram(self, member: Feature, rows: Floats, heard_hz: float) -> Floats | None:
        if self.pooling == _FIRST_TEXTURE:
            return rows if member.name == "logmel" and not member.context else None
        # Texture looks across frames by itself, so context adds nothing to it.
        bands = member.spectrogram(np.hsplit(rows, 2 * member.context + 1)[member.context])
        if bands is None or heard_hz == math.inf or (tops := member.band_tops(self.sample_rate)) is None:
            return bands
        # The cliff at the top of a narrower band would pass for a strong ripple in the bands below it.
        return bands[:, np.minimum(np.arange(len(tops)), max(int(np.sum(tops <= heard_hz)) - 1, 0))]


def moments(windows: Iterable[Floats]) -> Parts:
    """Return each column's mean and deviation over all the rows of `windows`."""
    count, mean, squares = 0, np.zeros(1), np.zeros(1)
    for rows in windows:  # the update of Chan et al., by which a constant column has no deviation at all
        share, step = len(rows) / (count + len(rows)), rows.mean(axis=0, dtype=np.float64) - mean
        squares = squares + len(rows) * rows.var(axis=0, dtype=np.float64) + count * share * step**2
        count, mean = count + len(rows), mean + share * step
    return [mean, np.sqrt(squares / count)]


def _summary(member: Feature, rows: Floats) -> Parts:
    """Return the statistics of a feature that has no frequency axis."""
    if member.name == "encoder":  # activations have long tails, which a square root draws in
        return [np.sign(part) * np.sqrt(np.abs(part)) for part in (rows.mean(axis=0), rows.max(axis=0))]
    return [rows.mean(axis=0), rows.std(axis=0)]


def _windows(blocks: Iterable[Floats], n_frames: int) -> Iterator[Floats]:
    held = np.empty((0, 0), np.float32)
    for rows in blocks:
        held = np.concatenate([held, rows]) if len(held) else rows
        while len(held) >= n_frames:
            window, held = np.split(held, [n_frames])
            yield window
    if len(held):
        yield held
