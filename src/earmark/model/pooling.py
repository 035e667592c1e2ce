"""From any number of feature rows to one vector for the clip, holding a few seconds of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from earmark.audio import Source
from earmark.errors import InputError
from earmark.features import Feature
from earmark.model.frontend import Frontend
from earmark.model.texture import loudness, texture
from earmark.support.arrays import Floats

WINDOW_S = 10.0
Parts = list[Floats]
"""A vector in pieces, each of which holds one kind of statistic of one feature."""


@dataclass(frozen=True, kw_only=True)
class Pooled(Frontend):
    """A frontend that gives one row for a whole recording, so that only that row is held and cached.

    Attributes
    ----------
    pooling : {"moments", "texture"}
        Each column's mean and then its deviation, or statistics that suit each feature. Model files and the cache
        refer to a pooling by name, so one that gave other values would need another name.
    """

    pooling: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pooling not in _POOLINGS:
            raise InputError(f"unknown pooling {self.pooling!r}: the poolings are {', '.join(_POOLINGS)}")

    @classmethod
    def of(cls, frontend: Frontend, pooling: str) -> "Pooled":
        """Return `frontend` followed by this pooling."""
        return cls(frontend.spec, frontend.sample_rate, frontend.normalise_peak, frontend.cutoff, pooling=pooling)

    @cached_property
    def part_sizes(self) -> list[int]:
        """The length of each piece of a vector."""
        return [len(part) for part in _parts([np.zeros((1, super().n_columns), np.float32)], self, self.pooling)]

    @property
    def n_columns(self) -> int:
        return sum(self.part_sizes)

    def rows(self, source: Source) -> Iterator[Floats]:
        yield pool(super().rows(source), self, self.pooling)[None]

    def to_manifest(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        manifest, graphs = super().to_manifest()
        return manifest | {"pooling": self.pooling}, graphs


def pool(blocks: Iterable[Floats], frontend: Frontend, pooling: str) -> Floats:
    """Return the float32 vector of a clip whose feature rows arrive in `blocks`, whose sizes make no difference."""
    return np.concatenate(_parts(blocks, frontend, pooling), dtype=np.float32)


def _parts(blocks: Iterable[Floats], frontend: Frontend, pooling: str) -> Parts:
    n_frames = round(WINDOW_S * frontend.sample_rate / frontend.grid.hop_samples)
    return _POOLINGS[pooling](_windows(blocks, n_frames), frontend)


def _windows(blocks: Iterable[Floats], n_frames: int) -> Iterator[Floats]:
    held = np.empty((0, 0), np.float32)
    for rows in blocks:
        held = np.concatenate([held, rows]) if len(held) else rows
        while len(held) >= n_frames:
            window, held = np.split(held, [n_frames])
            yield window
    if len(held):
        yield held


def _moments(windows: Iterator[Floats], frontend: Frontend) -> Parts:
    count, mean, squares = 0, np.zeros(1), np.zeros(1)
    for rows in windows:  # the update of Chan et al., by which a constant column has no deviation at all
        share, step = len(rows) / (count + len(rows)), rows.mean(axis=0, dtype=np.float64) - mean
        squares = squares + len(rows) * rows.var(axis=0, dtype=np.float64) + count * share * step**2
        count, mean = count + len(rows), mean + share * step
    return [mean, np.sqrt(squares / count)]


def _texture(windows: Iterator[Floats], frontend: Frontend) -> Parts:
    """Average the windows' statistics by loudness, so that a minute of quiet does not drown a short sound."""
    members, spans = frontend.spec.members, frontend.spec.spans()
    strides = [round(each.grid(frontend.sample_rate).hop_samples / frontend.grid.hop_samples) for each in members]
    levels = next((span for member, span in zip(members, spans, strict=True) if _is_spectrogram(member)), None)
    total = 0.0
    means: Parts = []
    for rows in windows:
        weight = len(rows) if levels is None else float(loudness(rows[:, levels]).sum())
        total += weight
        parts = [
            part.ravel()
            for member, span, stride in zip(members, spans, strides, strict=True)
            for part in _statistics(member, rows[::stride, span])  # joining repeats a coarser member's frames
        ]
        means = [mean + weight / total * (part - mean) for mean, part in zip(means or parts, parts, strict=True)]
    return means


def _statistics(member: Feature, rows: Floats) -> Parts:
    if _is_spectrogram(member):
        return texture(rows)
    if member.name == "encoder":  # activations have long tails, which a square root draws in
        return [np.sign(part) * np.sqrt(np.abs(part)) for part in (rows.mean(axis=0), rows.max(axis=0))]
    return [rows.mean(axis=0), rows.std(axis=0)]


def _is_spectrogram(member: Feature) -> bool:
    return member.name == "logmel" and not member.context


_POOLINGS: dict[str, Callable[[Iterator[Floats], Frontend], Parts]] = {"moments": _moments, "texture": _texture}
