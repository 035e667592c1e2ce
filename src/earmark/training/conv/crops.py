"""A batch of spectrogram crops, and what equipment does to them."""

from dataclasses import dataclass

import numpy as np

from earmark.features.mel import FLOOR_DB
from earmark.model.floors import Floors
from earmark.support.arrays import Bools, Floats, Ints
from earmark.training.frames import UNKNOWN, States

FAULTY_SHARE = 0.15  # of crops, which get a step in gain, a fade or a dropout
EARLIER_SHARE = 0.08  # of crops, whose gain rose before they began
CHANNEL_SHARE = 0.2  # of crops, for each mark of other equipment
NEPERS_PER_DB = np.float32(np.log(10) / 10)


@dataclass
class Crops:
    """`decibels` has a row for the long floor, then the frames that the short floor needs, then the crop's own.

    `silent` marks the rows that are digital silence, and `early` those before the recording's start.
    `others` and `states` have only the crop's own frames.
    """

    decibels: Floats
    silent: Bools
    early: Bools
    others: Floats
    states: States

    @property
    def lead(self) -> int:
        """How many rows of `decibels` come before the crop's own."""
        return int(self.decibels.shape[1] - self.states.shape[1])

    def views(self, floors: Floors) -> Floats:
        """Return the crops' own frames as the network sees them."""
        self.decibels[self.silent | self.early] = FLOOR_DB
        return np.stack([floors.views(each[1:], self.lead - 1, each[0]) for each in self.decibels])

    def step_states(self, stride: int) -> States:
        """Return what is known of each class at each step of `stride` frames."""
        states: States = self.states.reshape(len(self.states), -1, stride, self.states.shape[2]).max(axis=2)
        return states

    def forget(self, crops: int | Ints, frames: slice | Ints) -> None:
        """Make unknown the sounds in these frames, which can no longer be heard."""
        self.states[crops, frames] = np.minimum(self.states[crops, frames], UNKNOWN)

    def degrade(self, mask: float, rng: np.random.Generator) -> None:
        """Blank a moment and up to the share `mask` of the bands, and sometimes add the marks of other equipment."""
        _, length, bands = self.decibels.shape
        for crop, usual in zip(self.decibels, self.decibels[:, ::8].mean(axis=1), strict=True):
            width = round(rng.uniform(0, mask) * bands)
            low, moment = rng.integers(-width // 2, bands), rng.integers(self.lead, length)
            masked = slice(max(0, low), low + width)
            crop[:, masked] = usual[masked]
            crop[moment : moment + rng.integers((length - self.lead) // 50 + 1)] = usual
            if rng.random() < CHANNEL_SHARE:  # a codec or a lower rate
                above = np.arange(bands) - rng.uniform(0.7, 1) * bands
                crop -= np.clip(above * np.exp(rng.uniform(0, 4)), 0, rng.uniform(10, 90)).astype(np.float32)
                np.maximum(crop, np.where(above > 0, FLOOR_DB, -np.inf).astype(np.float32), out=crop)
            if rng.random() < CHANNEL_SHARE:  # an offset, a hum or a whine
                low = 0 if rng.random() < 0.6 else rng.integers(bands)
                own = slice(low, low + rng.integers(1, 3))
                crop[:, own] = np.maximum(crop[:, own], usual[own] + rng.uniform(0, 30))
            if rng.random() < CHANNEL_SHARE / 2:  # a rumble filter
                crop -= (np.exp(-np.arange(bands) / rng.uniform(1, 8)) * rng.uniform(0, 35)).astype(np.float32)

    def add_faults(self, rng: np.random.Generator) -> None:
        """Give some crops a step in gain, a fade or a dropout. None of them is a sound."""
        length, lead = self.decibels.shape[1], self.lead
        for index in np.flatnonzero(rng.random(len(self.decibels)) < FAULTY_SHARE).tolist():
            at, span = rng.integers(1, length), int(np.exp(rng.uniform(0, np.log(lead))))
            ramp, kind = np.clip((np.arange(length) - at) / span, 0, 1)[:, None], rng.integers(4)
            if kind == 0:
                self.decibels[index, at:] += rng.uniform(-15, 25)
            elif kind == 1:
                self.decibels[index] += rng.uniform(-15, 25) * ramp
            elif kind == 2:  # a fade in, after silence
                self.decibels[index, 1:] += 20 * np.log10(ramp[1:] + 0.01)
                self.silent[index, 1:at] = True
            else:  # a dropout, to zeros or to the recorder's own noise
                self.decibels[index, at : at + span] -= rng.uniform(5, 40)
                self.silent[index, at : at + span] = rng.random() < 0.5
                self.forget(index, slice(max(0, at - lead), max(0, at + span - lead)))
        self.forget(*np.nonzero(self.silent[:, lead:]))

    def add_earlier_steps(self, rng: np.random.Generator) -> None:
        """Lower some crops' long floors, which remember the gain before a step long after the short ones."""
        chosen = rng.random(len(self.decibels)) < EARLIER_SHARE
        self.decibels[chosen, 0] -= rng.uniform(0, 20, (chosen.sum(), 1)).astype(np.float32)


def equaliser_db(count: int, bands: int, tilt_db: float, rng: np.random.Generator) -> Floats:
    """Return smooth random curves over the bands, shape (count, bands)."""
    orders = np.arange(1, 6)[:, None]
    waves = np.cos(np.pi * orders * np.linspace(0, 1, bands)) / orders
    curves: Floats = (rng.normal(0, tilt_db, (count, len(orders))) @ waves).astype(np.float32)
    return curves
