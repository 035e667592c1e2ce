"""A model that finds overlapping events."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import starmap
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.audio import Source
from earmark.errors import InputError
from earmark.labels import Event, Events
from earmark.model.base import Model
from earmark.model.decisions import MAX_STEPS, Decisions, Runs
from earmark.model.floors import AHEAD_FRAMES, Floors
from earmark.model.frontend import RowStream, blocks_around
from earmark.model.silences import between_silences
from earmark.model.timeline import Timeline, events_of
from earmark.model.windowed import Windowed
from earmark.support.arrays import Floats
from earmark.support.files import PathLike
from earmark.support.graph import run_graph

PerClass = float | Mapping[str, float] | None
_BATCH_FRAMES = 8192


@dataclass(frozen=True)
class Window:
    """A network gives one row of scores for each `stride` frames, from the frames `before` and `after` them."""

    stride: int = 1
    before: int = 0
    after: int = 0

    def __post_init__(self) -> None:
        if not (
            self.stride and all(type(frames) is int and 0 <= frames <= MAX_STEPS for frames in vars(self).values())
        ):
            raise InputError(f"a network's window must be whole numbers of frames up to {MAX_STEPS}")


@dataclass(frozen=True, eq=False)
class Scores:
    """Smoothed scores from 0 to 1, shape (n_steps, n_classes), for the steps from `first` on."""

    first: int
    values: Floats

    @property
    def stop(self) -> int:
        """The step after the last."""
        return self.first + len(self.values)


@dataclass(frozen=True, kw_only=True, eq=False)
class Detector(Model):
    """Finds the events of its classes in audio of any length, rate and number of channels."""

    task: ClassVar[str] = "detect"

    window: Window = field(repr=False)
    decisions: Decisions = field(repr=False)
    floors: Floors | None = field(default=None, repr=False)

    def detect(
        self, audio: PathLike | ArrayLike, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Events:
        """Return the events in a file, or in samples at `sample_rate`, in order of onset.

        This takes one core. `earmark.detect` takes folders, and uses every core.

        Parameters
        ----------
        audio
            A file, or samples of shape (n_samples,) or (n_samples, n_channels).
        sample_rate
            In hertz, for an array.
        channel
            For a file: from 1, or 0 for the average. By default it is decided from the audio.

        Returns
        -------
        Events
            Each has its highest score as its confidence.

        Raises
        ------
        InputError
            If the audio cannot be read, or an array comes without its rate.

        Examples
        --------
        >>> from earmark import load
        >>> sorted({event.label for event in load("detector.earmark").detect("card/dawn.flac")})
        ['hum', 'whistle']
        """
        source = Source(audio, sample_rate, channel)
        self.frontend.check_bandwidth(source.name, source.sample_rate)
        runs = self.decisions.join(*(self.decisions.runs(part.values, part.first) for part in self.scores(source)))
        return Events(self.events(runs, source.duration_s, source.name), {source.name: source.duration_s})

    def adjusted(self, *, threshold: PerClass = None, smoothing: PerClass = None, gap: PerClass = None) -> Self:
        """Return a copy that decides differently. Each setting is one number, or numbers by class name.

        Parameters
        ----------
        threshold
            The score, from 0 to 1, above which a sound is reported.
        smoothing
            The length in seconds of the moving average of scores.
        gap
            The longest pause in seconds within one event.

        Returns
        -------
        Detector
            With the same network, and its own values for whatever is not given.

        Raises
        ------
        InputError
            If a class is unknown, or a number is out of range.

        Examples
        --------
        >>> from earmark import load
        >>> deaf_to_hum = load("detector.earmark").adjusted(threshold={"hum": 1})
        >>> {event.label for event in deaf_to_hum.detect("card/dawn.flac")}
        {'whistle'}
        """
        old, step_s = self.decisions, self.timeline.step_s
        thresholds, widths, gaps = map(self._by_column, (threshold, smoothing, gap))
        return replace(
            self,
            decisions=replace(
                old,
                thresholds=tuple(thresholds.get(column, value) for column, value in enumerate(old.thresholds)),
                smoothing_steps=_in_steps(widths, 2 * step_s, old.smoothing_steps),
                gap_steps=_in_steps(gaps, step_s, old.gap_steps),
            ),
        )

    @property
    def timeline(self) -> Timeline:
        """The steps that scores are given for."""
        return Timeline(self.frontend.grid, self.window.stride)

    @property
    def reach_s(self) -> tuple[float, float]:
        """How far before and after a step's start the audio can affect its smoothed score."""
        (before, after), step_s, stride = self.decisions.reach, self.timeline.step_s, self.window.stride
        earlier, later = (self.floors.before, AHEAD_FRAMES) if self.floors else (0, 0)
        return (
            self.frontend.reach_s + ((earlier + self.window.before) / stride + before) * step_s,
            self.frontend.reach_s + ((later + self.window.after) / stride + after + 1) * step_s,
        )

    def scores(
        self, source: Source, start_s: float = 0.0, stop_s: float | None = None, gain: float | None = None
    ) -> Iterator[Scores]:
        """Yield the scores from `start_s` up to `stop_s`, reading only the audio that they depend on.

        Stretches that meet end to end give each step once. `gain` saves working out `frontend.gain` for each of them.
        """
        if source.silences:
            gain = self.frontend.gain(source) if gain is None else gain

            def score(sound: Source, from_s: float, to_s: float) -> Iterator[Floats]:
                return (part.values for part in self.scores(sound, from_s, to_s, gain))

            yield from starmap(
                Scores, between_silences(source, start_s, stop_s, self.timeline, len(self.classes), score)
            )
            return
        before_s, after_s = (reach + self.timeline.step_s for reach in self.reach_s)
        first = round(self.timeline.position(start_s))
        stop = None if stop_s is None else round(self.timeline.position(stop_s))
        from_s, blocks = blocks_around(source, start_s, stop_s, before_s, after_s)
        stream = ScoreStream(self, source.sample_rate, self.frontend.gain(source) if gain is None else gain, from_s)
        for part in stream.over(blocks):
            skipped = max(0, first - part.first)
            values = part.values[skipped : None if stop is None else max(0, stop - part.first)]
            if len(values):
                yield Scores(part.first + skipped, values)

    def run_network(self, rows: Floats) -> Floats:
        """Return the unsmoothed scores of consecutive feature rows, shape (n_steps, n_classes)."""
        return run_graph(self.graph, self.floors(rows) if self.floors else rows)

    def events(self, runs: Runs, duration_s: float, filename: str = "") -> list[Event]:
        """Return runs as events in order of onset, within the recording."""
        return events_of(runs, self.timeline, self.classes, duration_s, filename)

    def own_settings(self) -> dict[str, Any]:
        floors = asdict(self.floors) if self.floors else None
        return {"floors": floors, "window": asdict(self.window), "decisions": asdict(self.decisions)}

    def describe(self) -> dict[str, Any]:
        step_s, decisions = self.timeline.step_s, self.decisions
        shared = {key: value for key, value in super().describe().items() if key not in self.own_settings()}
        return shared | {
            "step_s": round(step_s, 4),
            "look_ahead_s": None if self.frontend.normalise_peak else round(self.reach_s[1], 3),
            "decisions": {
                name: {"threshold": level, "smoothing_s": round(2 * width * step_s, 3), "gap_s": round(gap * step_s, 3)}
                for name, level, width, gap in zip(
                    self.classes, decisions.thresholds, decisions.smoothing_steps, decisions.gap_steps, strict=True
                )
            },
        }

    @classmethod
    def from_manifest(cls, manifest: dict[str, Any], files: Mapping[str, bytes], **shared: Any) -> Self:
        entries: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in manifest["decisions"].items()
        }
        floors = None if manifest["floors"] is None else Floors(**manifest["floors"])
        detector = cls(window=Window(**manifest["window"]), decisions=Decisions(**entries), floors=floors, **shared)
        n_columns = detector.frontend.n_columns
        trial = run_graph(detector.graph, np.zeros((1, floors.width(n_columns) if floors else n_columns), np.float32))
        if trial.shape != (1, len(detector.classes)) or len(detector.decisions.thresholds) != len(detector.classes):
            raise ValueError("the network, the classes and the thresholds do not fit together")
        return detector

    def _by_column(self, setting: PerClass) -> dict[int, float]:
        if setting is None:
            return {}
        by_name = setting if isinstance(setting, Mapping) else dict.fromkeys(self.classes, setting)
        for name, value in by_name.items():
            if name not in self.classes:
                raise InputError(f"the model has no class {name!r}; its classes are {', '.join(self.classes)}")
            if not 0 <= value < math.inf:
                raise InputError(f"a threshold, smoothing or gap must be a number from 0 up, not {value}")
        return {self.classes.index(name): float(value) for name, value in by_name.items()}


class ScoreStream:
    """Turns blocks at `input_rate`, which begin `start_s` into a recording, into a detector's smoothed scores.

    A `live` stream answers as soon as it can, at the cost of running the network on its window more often.
    """

    def __init__(
        self, detector: Detector, input_rate: int, gain: float = 1.0, start_s: int = 0, live: bool = False
    ) -> None:
        window, nothing = detector.window, np.empty((0, len(detector.classes)), np.float32)
        self._rows = RowStream(detector.frontend, input_rate, gain, start_s)
        self._skip = -self._rows.first_frame % window.stride
        self._next = (self._rows.first_frame + self._skip) // window.stride
        batch = 1 if live else _BATCH_FRAMES
        self._floors = None
        if floors := detector.floors:
            no_views = np.empty((0, floors.width(detector.frontend.n_columns)), np.float32)
            self._floors = Windowed(
                floors, floors.before, AHEAD_FRAMES, no_views, batch=1 if live else max(batch, floors.before)
            )
        network = partial(run_graph, detector.graph)
        self._network = Windowed(network, window.before, window.after, nothing, window.stride, batch // 2)
        self._smoother = Windowed(detector.decisions.smooth, *detector.decisions.reach, nothing)

    def push(self, samples: Floats, last: bool = False) -> Scores:
        """Take more mono float32 samples and return the scores that they settle: all the rest if these are `last`."""
        rows = self._rows.push(samples, last)
        rows, self._skip = rows[self._skip :], max(0, self._skip - len(rows))
        if self._floors:
            rows = self._floors.push(rows, last)
        scores = Scores(self._next, self._smoother.push(self._network.push(rows, last), last))
        self._next = scores.stop
        return scores

    def over(self, blocks: Iterator[Floats]) -> Iterator[Scores]:
        """Yield the scores of all these blocks, to the end."""
        yield from map(self.push, blocks)
        yield self.push(np.empty(0, np.float32), last=True)


def _in_steps(seconds: dict[int, float], unit_s: float, old: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(round(seconds[column] / unit_s) if column in seconds else steps for column, steps in enumerate(old))
