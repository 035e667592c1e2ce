"""Training examples: crops of the recordings, balanced across classes, altered and mixed."""

import numpy as np
import torch
from torch import Tensor

from earmark.support.arrays import Ints
from earmark.training.backend import to_device
from earmark.training.conv.layout import Layout
from earmark.training.conv.variation import Variation
from earmark.training.frames import Frames

CROP_S = 6.4
BALANCED_SHARE = 0.5  # of crops, which are cut round an event of a class drawn with little regard to how common it is
NOISE_SHARE = 0.06  # of crops, which are only noise or silence
MIXED_SHARE = 0.3  # of crops, which have a second crop added
ADDED_NOISE_SHARE = 0.15
TILT_DB = 3.5
MIX_DB = 4.0
CONTRAST = 0.12  # the most that each band's swings in level grow or shrink
_NEPERS_PER_DB = np.log(10) / 10


class Examples:
    """Draws batches from the recordings numbered `sounds`, with those numbered `noises` as examples of nothing."""

    def __init__(
        self, frames: Frames, sounds: Ints, noises: Ints, layout: Layout, rng: np.random.Generator, device: torch.device
    ) -> None:
        self._frames, self._sounds, self._noises, self._layout = frames, sounds, noises, layout
        self._rng, self._device = rng, device
        self.variation = Variation.of(frames, sounds, layout.mel)
        self._length = max(4, layout.steps(CROP_S)) * layout.stride
        self._sizes = np.diff(frames.bounds)
        self._by_length = np.cumsum(self._sizes[sounds]) / self._sizes[sounds].sum()
        self._spans = frames.spans[np.isin(frames.spans[:, 0], sounds)]
        # A class is drawn in proportion to the root of its number of recordings, and each of those equally often.
        pairs, pair_of, per_pair = np.unique(self._spans[:, :2], axis=0, return_inverse=True, return_counts=True)
        weights = 1 / (per_pair[pair_of] * np.sqrt(np.bincount(pairs[:, 1])[self._spans[:, 1]]))
        self._by_class = np.cumsum(weights) / weights.sum()

    def batch(self, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return rows, the classes active at each step, and the steps that count."""
        layout = self._layout
        rows, targets, counted = self._crops(size, NOISE_SHARE)
        if layout.bands:
            n = round(size * (MIXED_SHARE + ADDED_NOISE_SHARE))
            more, more_targets, more_counted = self._crops(n, ADDED_NOISE_SHARE / (MIXED_SHARE + ADDED_NOISE_SHARE))
            rows[:n] = self._mixed(rows[:n], more)
            targets[:n], counted[:n] = torch.maximum(targets[:n], more_targets), counted[:n] * more_counted
            rows[..., layout.mel] = self._degraded(rows[..., layout.mel])
        by_step = (size, -1, layout.stride)
        return rows, targets.reshape(*by_step, targets.shape[2]).amax(2), counted.reshape(*by_step, 1).amin(2)

    def _crops(self, n: int, noise_share: float) -> list[Tensor]:
        """Cut crops, each played at its own speed. A recording shorter than a crop is looped."""
        rng, frames = self._rng, self._frames
        recording = self._sounds[np.searchsorted(self._by_length, rng.random(n))]
        recording = np.where(noise := rng.random(n) < noise_share, rng.choice(self._noises, n), recording)
        anchor = rng.random(n) * self._sizes[recording]
        if len(self._spans):
            owner, _, first, stop = self._spans[np.searchsorted(self._by_class, rng.random(n))].T
            balanced = (rng.random(n) < BALANCED_SHARE) & ~noise
            recording = np.where(balanced, owner, recording)
            anchor = np.where(balanced, rng.uniform(first, stop) - frames.bounds[owner], anchor)
        offsets = np.arange(self._length) * np.exp(rng.uniform(-1, 1, (n, 1)) * self.variation.stretch)
        size, extent = self._sizes[recording], offsets[:, -1]
        start = anchor - rng.random(n) * extent
        start = np.where(size > 2 * extent, np.clip(start, 0, size - extent - 1), start)
        indices = frames.bounds[recording, None] + np.floor(start[:, None] + offsets).astype(int) % size[:, None]
        crops = to_device(self._device, frames.rows[indices], *frames.targets(indices))
        if self._layout.bands:
            crops[0][..., self._layout.mel] = self._recoloured(crops[0][..., self._layout.mel])
        return crops

    def _recoloured(self, decibels: Tensor) -> Tensor:
        """Shift each crop in frequency, and pass it through a smooth random equaliser."""
        rng, (n, _, bands) = self._rng, decibels.shape
        place = np.linspace(0, 1, bands)
        shift = self.variation.shift * rng.uniform(-1, 1, (n, 1))
        shift = shift * np.minimum(place * 4, 1)  # the mel scale is linear at the bottom
        source = np.clip((place + shift) * (bands - 1), 0, bands - 1)
        interpolation = np.maximum(0, 1 - np.abs(source[:, None, :] - np.arange(bands)[:, None]))
        orders = np.arange(1, 6)[:, None]
        curve = rng.normal(0, TILT_DB, (n, 1, len(orders))) @ (np.cos(np.pi * orders * place) / orders)
        matrix, gain, contrast = to_device(
            self._device, interpolation, curve, rng.uniform(-CONTRAST, CONTRAST, (n, 1, 1))
        )
        decibels = decibels @ matrix + gain
        return decibels + contrast * (decibels - decibels.mean(dim=1, keepdim=True))

    def _mixed(self, first: Tensor, second: Tensor) -> Tensor:
        """Add the powers of two crops at like levels.

        Other features cannot be added, so the louder's are kept,
        or of slow ones, whose long frames would hear both sounds, the greater.
        """
        mel = self._layout.mel
        one, other = first[..., mel] * _NEPERS_PER_DB, second[..., mel] * _NEPERS_PER_DB
        loudness = [torch.logsumexp(each, dim=2, keepdim=True) for each in (one, other)]
        levels = [each.mean(dim=(1, 2), keepdim=True) for each in (one, other)]
        (offset,) = to_device(self._device, self._rng.normal(0, MIX_DB * _NEPERS_PER_DB, (len(one), 1, 1)))
        gain = levels[0] - levels[1] + offset
        mixed = torch.where(loudness[0] > loudness[1] + gain, first, second)
        slow = self._layout.slow
        mixed[..., slow] = torch.maximum(first[..., slow], second[..., slow])
        mixed[..., mel] = torch.logaddexp(one, other + gain) / _NEPERS_PER_DB
        return mixed

    def _degraded(self, decibels: Tensor) -> Tensor:
        """Blank a range of bands, and sometimes take off the top ones as a codec would."""
        rng, (n, length, bands) = self._rng, decibels.shape
        place, time = np.linspace(0, 1, bands), np.linspace(0, 1, length)[:, None]
        low, early = rng.random((2, n, 1, 1))
        masked = (np.abs(place - low) < rng.uniform(0, self.variation.mask / 2, (n, 1, 1))) | (
            np.abs(time - early) < rng.uniform(0, 0.01, (n, 1, 1))
        )
        cut_db = (place > rng.uniform(0.9, 1.2, (n, 1, 1))) * rng.uniform(5, 40, (n, 1, 1))
        mask, cut = to_device(self._device, masked, cut_db)
        return torch.lerp(decibels, decibels.mean(dim=1, keepdim=True), mask) - cut
