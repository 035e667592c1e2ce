"""Training examples: crops of the recordings, altered and mixed."""

import numpy as np
import torch

from earmark.features.mel import FLOOR_DB
from earmark.model.floors import AHEAD_FRAMES
from earmark.model.windowed import Windowed
from earmark.support.arrays import Bools, Floats
from earmark.training.conv.crops import NEPERS_PER_DB, Crops, equaliser_db
from earmark.training.conv.layout import Layout
from earmark.training.conv.sampling import Sampler
from earmark.training.conv.variation import Variation
from earmark.training.frames import Frames, States

BATCH_S = 64.0
CROPS_S = (4.0, 6.4)  # the longer is better, unless the recordings are too short to fill it
SHARES = (0.85, 0.4, 0.15)
ADDED_SHARES = (0.65, 0.5, 0.35)
"""How often a crop, and one added to it, is from labelled audio, from unlabelled audio if there is any, or a decoy."""

MIXED_SHARE = 0.35
TILT_DB = 3.5
MIX_DB = 4.0
CONTRAST = 0.12  # the most that each band's swings in level grow or shrink
_LASTING_EVERY = 32  # frames
_PIECE_FRAMES = 100_000


class Examples:
    """Makes batches from the frames that a sampler draws."""

    def __init__(
        self, frames: Frames, layout: Layout, variation: Variation, crop_s: float, rng: np.random.Generator
    ) -> None:
        self._frames, self._layout, self._variation, self._rng = frames, layout, variation, rng
        self.length, self._floors = max(4, layout.steps(crop_s)) * layout.stride, layout.floors
        self._size = round(BATCH_S / crop_s)
        self._lead = 1 + self._floors.short if self._floors else 0
        self._lasting: dict[int, Floats] = {}

    def batch(self, sampler: Sampler) -> tuple[Floats, States]:
        """Return the network's input, and what is known of each class at each step."""
        size = self._size
        crops, parts = self._cut(sampler, size, SHARES), []
        if self._floors:
            self._mix(crops, self._cut(sampler, round(size * MIXED_SHARE), ADDED_SHARES))
            crops.degrade(self._variation.mask, self._rng)
            crops.add_faults(self._rng)
            if self._floors.long:
                crops.add_earlier_steps(self._rng)
            parts.append(crops.views(self._floors))
        parts += [crops.others] * bool(crops.others.size)
        states = crops.step_states(self._layout.stride)
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2), states

    def _cut(self, sampler: Sampler, count: int, shares: tuple[float, float, float]) -> Crops:
        """Cut crops, each played at its own speed. A recording shorter than a crop is looped."""
        rng, frames, anchors = self._rng, self._frames, sampler.draw(count, shares)
        recordings = np.searchsorted(frames.bounds, anchors, "right") - 1
        first, size = frames.bounds[recordings], frames.bounds[recordings + 1] - frames.bounds[recordings]
        speed = np.exp(rng.uniform(-1, 1, count) * self._variation.stretch)
        extent = self.length * speed
        start = np.clip(
            anchors - first - rng.uniform(0.05, 0.95, count) * extent, 0, np.maximum(size - 0.8 * extent, 0)
        )
        start = np.where(size > 2 * extent, np.minimum(start, size - extent), start)
        places = np.floor(start[:, None] + np.arange(-self._lead, self.length) * speed[:, None]).astype(int)
        indices = first[:, None] + places % size[:, None]
        rows, own = frames.rows[indices], slice(self._lead, None)
        decibels, early = rows[..., self._layout.mel], places < 0
        silent = np.zeros_like(early)
        if self._floors:
            silent = decibels[..., ::4].max(axis=2) <= FLOOR_DB
            silent[:, 0] = early[:, 0] = False
            if self._floors.long:
                ends = np.minimum(places[:, -1], size - 1) // _LASTING_EVERY
                decibels[:, 0] = [self._lasting_of(each)[end] for each, end in zip(recordings, ends, strict=True)]
            decibels = self._recoloured(decibels)
        states = np.stack([*map(sampler.states, recordings.tolist(), indices[:, own])])
        return Crops(decibels, silent, early, rows[:, own][..., self._layout.others], states)

    def _lasting_of(self, recording: int) -> Floats:
        if recording not in self._lasting and self._floors:
            decibels, before = self._frames.rows_of(recording)[:, self._layout.mel], self._floors.before
            stream = Windowed(self._floors.lasting, before, AHEAD_FRAMES, decibels[:0])
            starts = range(0, len(decibels), _PIECE_FRAMES)
            floors = np.concatenate(
                [stream.push(decibels[at : at + _PIECE_FRAMES], at == starts[-1]) for at in starts]
            )[::_LASTING_EVERY]
            self._lasting[recording] = np.where(floors > -FLOOR_DB, FLOOR_DB, floors).astype(np.float16)
        return self._lasting[recording]

    def _recoloured(self, decibels: Floats) -> Floats:
        """Shift each crop in frequency, change its contrast, and pass it through a smooth random equaliser."""
        rng, (count, _, bands) = self._rng, decibels.shape
        place = np.linspace(0, 1, bands, dtype=np.float32)
        shift = self._variation.shift * rng.uniform(-1, 1, (count, 1))
        shift = shift * np.minimum(place * 4, 1)  # the mel scale is linear at the bottom
        source = np.clip((place + shift) * (bands - 1), 0, bands - 1).astype(np.float32)
        interpolation = np.maximum(0, 1 - np.abs(source[:, None, :] - np.arange(bands, dtype=np.float32)[:, None]))
        curve = equaliser_db(count, bands, TILT_DB, rng)[:, None]
        contrast = rng.uniform(-CONTRAST, CONTRAST, (count, 1, 1)).astype(np.float32)
        # NumPy's own threads would fight with those that train.
        shifted: Floats = torch.bmm(*map(torch.from_numpy, (decibels, interpolation * (1 + contrast)))).numpy()
        shifted += (curve - shifted[:, ::8].mean(axis=1, keepdims=True) * contrast / (1 + contrast)).astype(np.float32)
        return shifted

    def _mix(self, crops: Crops, more: Crops) -> None:
        """Add the power of `more` to the first crops, at like levels.

        Other features cannot be added, so the louder's are kept,
        or of slow ones, whose long frames would hear both sounds, the greater.
        """
        count = len(more.decibels)
        one, other = crops.decibels[:count], more.decibels
        levels = [_level(one, crops.silent[:count]), _level(other, more.silent)]
        other += (levels[0] - levels[1] + self._rng.normal(0, MIX_DB, count)).astype(np.float32)[:, None, None]
        if more.others.size:
            own, slow = crops.others[:count], self._layout.slow
            greater = np.maximum(own[..., slow], more.others[..., slow])
            louder = other[:, self._lead :].max(axis=2) > one[:, self._lead :].max(axis=2)
            own[louder] = more.others[louder]
            own[..., slow] = greater
        weaker = np.exp(np.minimum(np.abs(one - other), 60) * -NEPERS_PER_DB)
        one[:] = np.maximum(one, other) + np.log(1 + weaker) / NEPERS_PER_DB
        crops.silent[:count] &= more.silent
        crops.states[:count] = np.maximum(crops.states[:count], more.states)


def _level(decibels: Floats, silent: Bools) -> Floats:
    """Return each crop's mean level while it is not silent."""
    heard = ~silent[:, 1::8]
    total = (decibels[:, 1::8].max(axis=2) * heard).sum(axis=1) + FLOOR_DB / 2 * ~heard.any(axis=1)
    mean: Floats = total / np.maximum(heard.sum(axis=1), 1)
    return mean
