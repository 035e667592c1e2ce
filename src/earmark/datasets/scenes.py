"""The sound of one scene: excerpts of clips laid over a background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.audio import read
from earmark.datasets.dataset import Recording
from earmark.labels import Event
from earmark.labels.text import number_text
from earmark.support.arrays import Floats, Ints, to_samples

LONGEST_SHARE = 2 / 3
"""The most of a scene that one excerpt takes, so that the longest sound is also heard to begin or end."""

TRUE_LEVEL = "true_LAE"
"""The column with each event's own A-weighted exposure level, relative to full scale."""

_BACKGROUND_DBFS = (-65, -30)
_ABOVE_BACKGROUND_DB = (6, 24)
_DECOY_DB = (0, 18)
_PEAK = 0.9
_FADE_S = 0.1
_CUT_FADE_S = 0.005
_FLAT_BELOW_HZ = 50


@dataclass(frozen=True)
class Sound:
    """A clip, and the `spans` in which it is heard, in samples at the scenes' rate."""

    clip: Recording
    label: str
    spans: Ints


@dataclass(frozen=True)
class Mixer:
    """Makes scenes of `n_samples` at `rate`, with about `decoys` unlabelled sounds a minute."""

    n_samples: int
    rate: int
    channel: int | None
    random: np.random.Generator
    decoys: float = 0.0

    def scene(
        self, name: str, sounds: Sequence[Sound], backgrounds: Sequence[Recording]
    ) -> tuple[Floats, list[Event], list[Recording]]:
        """Return a scene's samples, its events, and the backgrounds that it drew on."""
        from earmark.sound_levels.table import level

        samples, used = self._background(backgrounds) if backgrounds else (self._noise(), [])
        samples /= _rms(samples)
        events = list[tuple[Event, float]]()
        for sound in sounds:
            excerpt, spans = self._excerpt(sound)
            at = self.random.integers(self.n_samples - len(excerpt) + 1)
            excerpt = excerpt * self._gain(_ABOVE_BACKGROUND_DB)
            samples[at : at + len(excerpt)] += excerpt
            times = ((spans + at) / self.rate).round(6).tolist()
            own = [Event(onset, offset, sound.label, filename=name) for onset, offset in times]
            events += zip(own, self._exposures(excerpt, spans), strict=True)
        self._add_decoys(samples)
        samples *= (gain := min(self._gain(_BACKGROUND_DBFS), _PEAK / max(float(np.abs(samples).max()), 1)))
        levels = ((event, level(exposure * gain**2)) for event, exposure in _merged(events))
        return samples, [replace(event, columns={TRUE_LEVEL: number_text(db)}) for event, db in levels], used

    def _add_decoys(self, samples: Floats) -> None:
        from earmark.datasets.decoys import decoy
        from earmark.datasets.decoys.parts import add_at

        (random,) = self.random.spawn(1)  # so that the rest of a scene is the same with decoys or without
        for _ in range(random.poisson(self.decoys * self.n_samples / self.rate / 60)):
            sound = decoy(random, self.rate) * 10 ** (random.uniform(*_DECOY_DB) / 20)
            add_at(samples, sound, int(random.integers(self.n_samples)))

    def _exposures(self, excerpt: Floats, spans: Ints) -> list[float]:
        """Return the A-weighted exposure of each span with its fades."""
        from earmark.sound_levels.weighting import Weighting

        edges = np.r_[0, (spans[:-1, 1] + spans[1:, 0]) // 2, len(excerpt)]
        return list(Weighting(self.rate, np.zeros(1, np.float32)).read(excerpt.astype(np.float32), edges)["A"])

    def _gain(self, range_db: tuple[float, float]) -> float:
        return float(10 ** (self.random.uniform(*range_db) / 20))

    def _read(self, recording: Recording, start: int, n_samples: int) -> Floats:
        """Return exactly `n_samples` without any constant offset; resampling may leave a stretch a sample short."""
        start_s = min(start / self.rate, recording.duration_s - 1 / recording.sample_rate)
        samples, _ = read(
            recording.path, rate=self.rate, channel=self.channel, start=start_s, duration=n_samples / self.rate
        )
        samples = samples[:n_samples] - samples.sum() / max(len(samples), 1)
        return np.pad(samples, (0, n_samples - len(samples)))

    def _excerpt(self, sound: Sound) -> tuple[Floats, Ints]:
        """Return a clip's sounds at unit level, with all between them faded out, and their spans."""
        spans, longest = sound.spans, int(self.n_samples * LONGEST_SHARE)
        if spans[-1, 1] - spans[0, 0] > longest:
            length = self.random.integers(longest // 3, longest)
            start, stop = self.random.choice(spans)
            start = self.random.integers(start, max(start, stop - length) + 1)
            spans = spans[(spans[:, 1] > start) & (spans[:, 0] < start + length)].clip(start, start + length)
        fade = min(to_samples(_FADE_S, self.rate), (self.n_samples - longest) // 2)
        # Where a long sound is cut, what lies beyond the cut is that sound too, and must not be heard unlabelled.
        first = max(0, spans[0, 0] - fade * (spans[0, 0] in sound.spans[:, 0]))
        last = spans[-1, 1] + fade * (spans[-1, 1] in sound.spans[:, 1])
        last = min(last, max(spans[-1, 1], to_samples(sound.clip.duration_s, self.rate)))
        samples, spans = self._read(sound.clip, int(first), int(last - first)), spans - first
        loudness = _rms(np.concatenate([samples[start:stop] for start, stop in spans]))
        corners = (spans[:, [0, 0, 1, 1]] + [-fade, 0, 0, fade]).clip(-1, len(samples) + 1)
        gate = np.interp(np.arange(len(samples)), corners.ravel(), np.tile([0, 1, 1, 0], len(spans)))
        return samples * gate**2 * _ramps(len(samples), _CUT_FADE_S * self.rate) / loudness, spans

    def _background(self, backgrounds: Sequence[Recording]) -> tuple[Floats, list[Recording]]:
        """Fill a scene with random stretches, each fading into the next at constant power."""
        fade = to_samples(_FADE_S, self.rate)
        samples, used, at = np.zeros(self.n_samples + 2 * fade, np.float32), [], 0
        while at < self.n_samples + fade:
            used.append(recording := backgrounds[int(self.random.integers(len(backgrounds)))])
            available = max(1, to_samples(recording.duration_s, self.rate))
            length = min(available, len(samples) - at)
            stretch = self._read(recording, int(self.random.integers(available - length + 1)), length)
            overlap = min(fade, length // 2)
            samples[at : at + length] += stretch * np.sqrt(_ramps(length, overlap)) / _rms(stretch)
            at += length - overlap
        return samples[fade : fade + self.n_samples], used

    def _noise(self) -> Floats:
        """Return noise of a colour from white to brown."""
        hertz = np.fft.rfftfreq(self.n_samples, 1 / self.rate).astype(np.float32)
        spectrum = self.random.standard_normal(2 * len(hertz), np.float32).view(np.complex64)
        return np.fft.irfft(spectrum * hertz.clip(_FLAT_BELOW_HZ) ** -self.random.random(), self.n_samples)


def _rms(samples: Floats) -> float:
    """Return the level to divide by, which is 1 for silence."""
    return float(np.sqrt(np.mean(np.square(samples), dtype=float))) or 1.0


def _ramps(n_samples: int, ramp_samples: float) -> Floats:
    middles = np.arange(n_samples, dtype=np.float32) + 0.5
    return np.asarray(np.minimum(middles, middles[::-1]) / max(ramp_samples, 0.5)).clip(max=1)


def _merged(events: list[tuple[Event, float]]) -> list[tuple[Event, float]]:
    """Join the events of one class that overlap, and their exposures, since a detector can only report them as one."""
    merged: list[tuple[Event, float]] = []
    for event, exposure in sorted(events, key=lambda each: (each[0].label, each[0].onset)):
        if merged and (last := merged[-1][0]).label == event.label and event.onset <= last.offset:
            merged[-1] = replace(last, offset=max(event.offset, last.offset)), merged[-1][1] + exposure
        else:
            merged.append((event, exposure))
    return sorted(merged)
