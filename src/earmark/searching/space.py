"""Cells as vectors that can be compared, scaled by how much each value varies in the audio being searched.

A vector has two views of a cell's patterns: as they are, which suits a steady sound, and less their background, which
suits a faint call at another site. Any joined features follow.
"""

import warnings

import numpy as np

from earmark.searching.blocks import STEP, WIDENING, ZERO, Blocks, Cells, extra_of
from earmark.searching.cells import N_PATTERNS
from earmark.support.arrays import Floats, Ints
from earmark.support.compiled import kernel

_PRIOR_CELLS = 5
"""A block this short takes half of its background from the usual one, as the sound may fill it."""
_LEAST_SPREAD = 0.1  # of the mean spread, so that a value that hardly varies is not magnified without bound
_SEPARATION, _LEAST_VARIANCE = 0.2, 0.05  # 0.5 would whiten the patterns altogether


class Space:
    """The scaling that a `sample` of audible cells gives."""

    def __init__(self, sample: Cells) -> None:
        self.n_regions = sample.values.shape[2]
        self.n_own = 2 * N_PATTERNS * self.n_regions
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # regions that no sampled cell has
            self._usual = np.nan_to_num(np.nanmedian(sample.backgrounds[:: 1 + len(sample) // 500], axis=0))
            views = self._views(sample.values, sample.backgrounds, sample.block_cells)
            self._mean, spread = np.nan_to_num(np.nanmean(views, axis=0)), np.nan_to_num(np.nanstd(views, axis=0))
        self._gain = np.stack([_gains(view) for view in spread])
        self._extra_mean = sample.extra.mean(axis=0)
        # The joined features count for as much as the patterns, however many they are.
        self._extra_gain = _gains(sample.extra.std(axis=0)) * (self.n_own / max(1, len(self._extra_mean))) ** 0.5
        self._separation = np.stack([*map(_separation, self.by_region(self.vectors(sample)).swapaxes(0, 1))])

    def vectors(self, cells: Cells) -> Floats:
        """Return a row for each cell, with zeros for the regions that it lacks."""
        views = self._views(cells.values, cells.backgrounds, cells.block_cells)
        views -= self._mean
        views *= self._gain
        views[np.isnan(views)] = 0
        own = views.reshape(len(cells), self.n_own)
        return np.hstack([own, self._scaled_extra(cells.extra)]) if cells.extra.shape[1] else own

    def separated(self, vectors: Floats) -> Floats:
        """Return vectors with less of what a region's patterns have in common, which is mostly loudness."""
        own = self._separation @ self.by_region(vectors)
        return np.hstack([own.reshape(len(vectors), self.n_own), vectors[:, self.n_own :]])

    def by_region(self, rows: Floats) -> Floats:
        """Return a view of the part of vectors that holds patterns, shape (..., 2, N_PATTERNS, n_regions)."""
        return rows[..., : self.n_own].reshape(*rows.shape[:-1], 2, N_PATTERNS, self.n_regions)

    def scan(self, blocks: Blocks, weights: Floats, direction: Floats) -> Floats:
        """Return `unit(vectors * weights) @ direction` for every cell, straight from the codes; NaN for silence."""
        kept = np.s_[..., : blocks.n_regions]
        own_weights, own_direction = self.by_region(weights)[kept], self.by_region(direction)[kept]
        # Each view of a cell is its block's offset, plus its departure from the background times a slope.
        backgrounds, slopes = blocks.backgrounds(slice(None)), own_weights * self._gain[kept]
        offsets = (self._views(backgrounds, backgrounds, blocks.lengths) - self._mean[kept]) * slopes
        flat = offsets.reshape(len(offsets), -1)
        dots = np.repeat(flat @ own_direction.ravel(), blocks.lengths)
        squares = np.repeat(np.einsum("ij,ij->i", flat, flat), blocks.lengths)
        crosses = 2 * (offsets[:, 0] * slopes[0] + offsets[:, 1] * slopes[1]).reshape(len(offsets), -1)
        sums = (slopes * own_direction).sum(axis=0).ravel(), (slopes**2).sum(axis=0).ravel(), crosses
        _add_departures(blocks.rows.view(np.uint8).reshape(len(dots), -1), blocks.lengths, *sums, dots, squares)
        if len(weights) > self.n_own:
            extra = self._scaled_extra(extra_of(blocks.rows)) * weights[self.n_own :]
            dots += extra @ direction[self.n_own :]
            squares += np.einsum("ij,ij->i", extra, extra)
        return np.where(blocks.rows["scale"] > 0, dots / np.sqrt(np.maximum(squares, 1e-12)), np.nan)

    def _views(self, values: Floats, backgrounds: Floats, block_cells: Ints) -> Floats:
        trust = (block_cells / (block_cells + _PRIOR_CELLS)).astype(np.float32)[:, None, None]
        usual = self._usual[:, : values.shape[2]]
        return np.stack([values, values - usual - trust * (backgrounds - usual)], axis=1)

    def _scaled_extra(self, extra: Floats) -> Floats:
        scaled: Floats = (extra - self._extra_mean) * self._extra_gain
        return scaled


def unit(rows: Floats) -> Floats:
    """Return rows scaled to a length of 1."""
    scaled: Floats = rows / np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-12))[:, None]
    return scaled


def _gains(spread: Floats) -> Floats:
    """Return factors that nearly even out the spreads, and bring their mean square to 1."""
    if not spread.any():
        return np.ones_like(spread)
    gains = 1 / (spread + _LEAST_SPREAD * spread.mean())
    scaled: Floats = gains / np.sqrt(np.mean((gains * spread) ** 2))
    return scaled


def _separation(view: Floats) -> Floats:
    """Return a matrix that partly whitens the patterns of a view, shape (n_cells, N_PATTERNS, n_regions)."""
    rows = view.swapaxes(1, 2).reshape(-1, N_PATTERNS)
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    factors = (variances + _LEAST_VARIANCE) ** -_SEPARATION
    matrix: Floats = axes * factors @ axes.T / np.sqrt(max(np.mean(variances * factors**2), _LEAST_VARIANCE))
    return matrix


@kernel
def _departure(code: np.int32) -> np.float32:
    steps = np.float32(code) - np.float32(ZERO)
    return steps * (np.float32(STEP) + np.float32(WIDENING) * abs(steps))


@kernel
def _add_departures(
    rows: Ints, lengths: Ints, direction: Floats, curves: Floats, crosses: Floats, dots: Floats, squares: Floats
) -> None:
    half, cell = len(direction) // 2, 0
    high_direction, high_curves = direction[half:], curves[half:]
    for block in range(len(lengths)):
        cross, high_cross = crosses[block], crosses[block, half:]
        for _ in range(lengths[block]):
            codes, dot, square = rows[cell], np.float32(0), np.float32(0)
            for at in range(half):
                low, high = _departure(np.int32(codes[at] & 15)), _departure(np.int32(codes[at] >> 4))
                dot += low * direction[at] + high * high_direction[at]
                square += low * (low * curves[at] + cross[at]) + high * (high * high_curves[at] + high_cross[at])
            dots[cell] += dot
            squares[cell] += square
            cell += 1
