"""The steps in time and the range of frequencies that suit the labelled sounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import convolve1d

from earmark.audio import read
from earmark.datasets import Dataset, Recording
from earmark.features import Spec
from earmark.features.mel import LogMel
from earmark.labels import Event
from earmark.support.arrays import Floats
from earmark.support.progress import progress

STEP_S = 0.04
"""The usual step, which is halved as often as brief sounds need."""

BANDS = 96
_MOST_HALVINGS = 5
_MIN_FRAME_SAMPLES = 64
_LONGEST_FRAME_S = 0.16
_LASTING_S = 3.0
_FEWEST_BANDS = 32
_EVENTS_HEARD = 200
_CLEAR_DB = 4.0
_MARGIN = 3.0  # as a ratio of frequencies, on each side


@dataclass(frozen=True)
class Scale:
    """The step that a data set needs, and how long its long sounds and its brief ones last."""

    step_s: float = STEP_S
    longest_s: float = 0.0
    brief_s: float = 0.0

    @classmethod
    def of(cls, dataset: Dataset) -> "Scale":
        """Halve the step until most classes' events fill one and a half, and few pauses are far briefer than one."""
        classes = [events for events in events_by_class(dataset) if events]
        lengths = [lengths_of(events) for events in classes]
        medians = [float(np.median(own)) for own in lengths]
        brief = np.quantile([usual for usual in medians if usual > 0] or 1, 0.25, method="lower")
        pause = short_pause([pause for events in classes for pause in pauses_of(events)])
        needed_s = float(
            min(brief / 1.5, max(3 * pause, brief / 4))
        )  # Events that touch can be parted at four steps each.
        halvings = sum(STEP_S / 2**count > needed_s for count in range(_MOST_HALVINGS))
        longest_s = max((float(np.quantile(own, 0.9)) for own in lengths), default=0.0)
        return cls(STEP_S / 2**halvings, longest_s, min(medians, default=0.0))


def events_by_class(dataset: Dataset, classes: Sequence[str] = ()) -> list[list[Event]]:
    """Return each class's timed sounds, in order within each recording."""
    groups: dict[str, list[Event]] = {name: [] for name in classes or dataset.classes}
    for recording in dataset.recordings:
        for event in sorted(recording.annotation.events):
            groups.get(event.label, []).append(event)
    return list(groups.values())


def lengths_of(events: Sequence[Event]) -> list[float]:
    """Return how long each event lasts."""
    return [event.offset - event.onset for event in events]


def pauses_of(events: Sequence[Event]) -> list[float]:
    """Return the pauses between one class's events."""
    return [b.onset - a.offset for a, b in pairwise(events) if a.filename == b.filename and b.onset > a.offset]


def short_pause(pauses: Sequence[float]) -> float:
    """Return the first decile, or infinity if there are none."""
    return float(np.quantile(pauses, 0.1)) if pauses else math.inf


def fitted_features(dataset: Dataset, scale: Scale, rate: int, top_hz: float, channel: int | None) -> Spec:
    """Return the log-mel spectrogram whose frames and bands suit these labels."""
    step_s = scale.step_s
    while step_s * rate < _MIN_FRAME_SAMPLES:
        step_s *= 2
    low, high = _heard_range(dataset, rate, step_s, channel)
    low, high = float(int(low / _MARGIN)), float(int(min(high * _MARGIN, top_hz)))
    # A low sound needs a long frame to be told from its neighbours, and a short frame has only wide bands to give.
    # Where every sound lasts, a long frame blurs nothing and lifts a faint tone out of the noise.
    frame_s = _LONGEST_FRAME_S if scale.brief_s > _LASTING_S else step_s
    while (high - low) * frame_s < _FEWEST_BANDS and frame_s < _LONGEST_FRAME_S * step_s / STEP_S:
        frame_s *= 2
    high = min(max(high, low + _FEWEST_BANDS / frame_s), float(int(top_hz)))
    low = max(0.0, min(low, high - _FEWEST_BANDS / frame_s))
    for bands in range(BANDS, 0, -16):
        feature = LogMel(
            frame=frame_s,
            hop=None if frame_s == step_s else step_s / 2,
            bands=bands,
            fmin=low,
            fmax=high,
            window="hann",
        )
        if bands <= _FEWEST_BANDS or np.quantile(np.diff(feature.edges_hz(rate)), 0.25) * frame_s >= 0.7:
            break
    return Spec((feature,))


def _heard_range(dataset: Dataset, rate: int, step_s: float, channel: int | None) -> tuple[float, float]:
    """Return the frequencies in which any class stands out: all of them, if there is one that does so nowhere."""
    classes, recordings = events_by_class(dataset), {each.name: each for each in dataset.recordings}
    length = 2 * round(step_s * rate)
    hertz, low, high = np.fft.rfftfreq(length, 1 / rate), math.inf, 0.0
    with progress("Listening", len(classes), "classes") as advance:
        for events in classes:
            some = events[:: math.ceil(len(events) / max(3, min(30, _EVENTS_HEARD // len(classes)))) or 1]
            rises = [_rise_db(recordings[event.filename], event, rate, length, channel) for event in some]
            typical = np.quantile(rises, 0.7, axis=0) if rises else hertz * 0
            if typical.max() < 1.5 * _CLEAR_DB:
                return 0.0, math.inf
            heard = hertz[typical >= max(_CLEAR_DB, typical.max() / 2)]
            low, high = min(low, heard[0]), max(high, heard[-1] + hertz[1])
            advance(1)
    return low, high


def _rise_db(recording: Recording, event: Event, rate: int, length: int, channel: int | None) -> Floats:
    """Return how far each frequency rises at an event's start above the quieter stretches of that length around it."""
    if event.band_hz:  # The box that somebody drew says so better than the audio can.
        hertz = np.fft.rfftfreq(length, 1 / rate)
        return np.where((hertz >= event.band_hz[0] - hertz[1]) & (hertz <= event.band_hz[1]), 2 * _CLEAR_DB, 0.0)
    during_s = min(event.offset - event.onset, 1.0)
    start_s = max(0.0, min(event.onset, recording.duration_s - 0.01) - 3 * max(during_s, length / rate))
    lead = round((event.onset - start_s) * rate)
    samples, _ = read(
        recording.path, rate=rate, channel=channel, start=start_s, duration=lead / rate + 1.5 * during_s + length / rate
    )
    frames = sliding_window_view(np.pad(samples, (0, length)), length)[:: length // 4]
    power = np.abs(np.fft.rfft(frames * np.hanning(length))) ** 2 + 1e-12
    first = min(max(0, round(4 * lead / length) - 2), len(power) - 1)
    # Like is compared with like: an insect's pulses raise the mean of any stretch far above their usual frame.
    count = min(1 + round(4 * during_s * rate / length), len(power) - first)
    means = _across(sliding_window_view(power, count, axis=0).mean(axis=2))
    rise: Floats = 10 * np.log10(means[first] / np.quantile(means, 0.25, axis=0))
    return rise


def _across(power: Floats) -> Floats:
    summed: Floats = convolve1d(power, np.ones(5), mode="constant")
    return summed
