"""A person's answers with the cells that they point at, wherever their recordings lie."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from earmark.audio import Source, probe, resampled
from earmark.errors import InputError
from earmark.features import Spec
from earmark.labels import Event
from earmark.searching.blocks import Blocks, Cells, blocks_of, cell_count, describe
from earmark.searching.cells import FRAME_S, LEVEL, cell_seconds
from earmark.searching.envelopes import Span, loud_part
from earmark.searching.spectra import SILENCE, band_power, excerpts
from earmark.searching.table import CellTable
from earmark.support.arrays import Floats, Ints, to_samples
from earmark.support.files import stamp_of

MOST_CELLS = 12
"""A longer example is known by this many cells, evenly spread."""
LONGEST_CLIP_S = 120.0
_SHORTEST_FILE_S = 1.5
_STAGE_S, _STAGE_GAIN = 4.0, 300.0  # A cut-out sound is set 25 dB above the background.
_POINT_REACH_S = 0.25
_AROUND_CELLS = np.array([3, 6, 9])
_END_SLACK_S = 1e-3


@dataclass(frozen=True, eq=False)
class Example:
    """A span of some audio, its audible cells, of which there may be none, and a few from the seconds `around` it."""

    audio: Callable[[], Source]
    onset: float
    offset: float
    cells: Cells
    around: Cells


class SearchExamples:
    """Finds the cells of answers and remembers them. Those outside the table are made from their audio."""

    def __init__(
        self, table: CellTable, sample: tuple[Ints, Cells], features: Spec | None, channel: int | None
    ) -> None:
        self._table, self._sample, self._features, self._channel = table, sample, features, channel
        self._places = {each.file.name: place for place, each in enumerate(table.recordings)}
        self._places |= {str(each.file.info.path): place for place, each in enumerate(table.recordings)}
        self._namesakes = defaultdict(list)
        for place, each in enumerate(table.recordings):
            self._namesakes[each.file.info.path.name].append(place)
        self._known: dict[tuple[object, ...], Example] = {}

    def place_of(self, filename: str) -> int | None:
        """Return the place in the table of a recording, given by its name there or by a path, or None if elsewhere."""
        if filename in self._places:
            return self._places[filename]
        if not (path := Path(filename)).is_file():
            raise InputError(f"{filename!r} is neither one of the recordings searched nor a file; check its folder")
        paths = {place: self._table.recordings[place].file.info.path for place in self._namesakes.get(path.name, ())}
        return next((place for place, other in paths.items() if other.exists() and path.samefile(other)), None)

    def duration_of(self, filename: str) -> float:
        """Return the length of a recording."""
        place = self.place_of(filename)
        return (probe(filename) if place is None else self._table.recordings[place].file.info).duration_s

    def of(self, filename: str, rows: Sequence[Event]) -> list[Example]:
        """Return an example for each row of one recording."""
        place = self.place_of(filename)
        file = None if place is None else self._table.recordings[place].file
        path = file.info.path if file else Path(filename).absolute()
        stamp = stamp_of(path)
        keys = [(path, stamp, row.channel, row.onset, row.offset, row.verdict == "no") for row in rows]
        new: dict[int | None, dict[tuple[object, ...], Event]] = defaultdict(dict)
        for key, row in zip(keys, rows, strict=True):
            if key not in self._known:
                new[row.channel or (file.channel if file else self._channel)][key] = row
        for channel, own in new.items():
            source = Source(path, channel=channel)
            is_indexed = file is not None and (file.channel, file.stamp) == (source.channel, stamp)
            spans = [_span(source, row) for row in own.values()]
            self._known |= zip(own, self._examples(source, spans, place if is_indexed else None), strict=True)
        return [self._known[key] for key in keys]

    def _examples(self, source: Source, spans: list[Span], place: int | None) -> list[Example]:
        audio: Callable[[], Source] = partial(copy, source)
        if place is None and source.duration_s < _SHORTEST_FILE_S:
            audio = partial(self._staged, source)  # made again when needed, as thousands would fill the memory
            source, spans = audio(), [(onset + _STAGE_S / 2, offset + _STAGE_S / 2) for onset, offset in spans]
        covered = [cells_of(span, source.n_samples, source.sample_rate) for span in spans]
        numbers = [each[:: -(-len(each) // MOST_CELLS)] for each in covered]
        around = [np.concatenate([each[0] - _AROUND_CELLS, each[-1] + _AROUND_CELLS]) for each in covered]
        around = [each[(each >= 0) & (each < cell_count(source.n_samples, source.sample_rate))] for each in around]
        wanted = np.unique(np.concatenate(numbers + around))
        cells = (
            self._described(source, wanted) if place is None else self._table.cells(wanted + self._table.starts[place])
        )

        def audible(some: Ints) -> Cells:
            places = np.searchsorted(wanted, some)
            return cells[places[cells.audible[places]]]

        return [
            Example(audio, *span, audible(own), audible(near))
            for span, own, near in zip(spans, numbers, around, strict=True)
        ]

    def _described(self, source: Source, wanted: Ints) -> Cells:
        parts = []
        for first, stop in blocks_of(cell_count(source.n_samples, source.sample_rate)):
            if len(own := wanted[(first <= wanted) & (wanted < stop)]):
                stored = list(describe(source, [(first, stop)], self._features))
                parts.append(
                    Blocks(stored, source.sample_rate, self._table.n_extra).cells(own - first, self._table.n_regions)
                )
        return Cells.joined(parts)

    def _staged(self, clip: Source) -> Source:
        """Return a sound that was cut out too closely to have patterns, set amid calm audio. Silence stays silent."""
        stage, rate, floor = self._stage
        sound, at = np.zeros_like(stage), to_samples(_STAGE_S / 2, rate)
        samples = np.concatenate([np.zeros(0, np.float32), *resampled(clip.blocks(), clip.sample_rate, rate)])
        sound[at : at + len(samples)] = samples * _fade(len(samples), rate)
        peaks = band_power(sound[at : at + len(samples) + 1], rate, FRAME_S)[0].max(axis=0)
        if peaks.max() < 2 * SILENCE:
            return Source(sound, rate)
        return Source(stage + sound * np.float32(math.sqrt(_STAGE_GAIN / (peaks / floor).max())), rate)

    @cached_property
    def _stage(self) -> tuple[Floats, int, Floats]:
        """The calmest audio of the table, its sample rate, and its usual power in each band."""
        numbers, cells = self._sample
        stir = np.nanmean(np.abs(cells.values - cells.backgrounds), axis=(1, 2))
        calmest = numbers[(stir + np.isnan(cells.values[:, LEVEL]).sum(axis=1)).argmin()]
        place = int(self._table.owners(calmest))
        source = self._table.recordings[place].file.source()
        rate, onset = source.sample_rate, (calmest - self._table.starts[place]) * self._table.cell_s[place]
        _, calm = next(excerpts(source, [(onset - 0.5, onset + 1)]))
        stage = np.pad(calm, (0, to_samples(_STAGE_S, rate) - len(calm)), "symmetric")
        return stage, rate, np.median(band_power(stage, rate, FRAME_S)[0], axis=0)


def cells_of(span: Span, n_samples: int, sample_rate: int) -> Ints:
    """Return the cells whose middles a span holds, or else the one that holds its middle."""
    last = cell_count(n_samples, sample_rate) - 1
    onset, offset = (min(time / cell_seconds(sample_rate), last + 1) for time in span)
    first, stop = math.ceil(onset - 0.5), math.ceil(offset - 0.5)
    return np.arange(first, stop) if first < stop else np.array([min(int((onset + offset) / 2), last)])


def check_within(row: Event, path: Path | None, end: float) -> None:
    """Refuse a row that is no span of a recording which ends at `end`."""
    if not 0 <= row.onset <= row.offset:
        raise InputError(f"{path}: an example cannot run from {row.onset:g} to {row.offset:g} s")
    if row.onset > end + _END_SLACK_S or end <= row.onset < row.offset:
        raise InputError(
            f"{path}: an example starts at {row.onset:g} s, past the end at {end:.3f} s; are times in seconds?"
        )


def _span(source: Source, row: Event) -> Span:
    """Return the time that a row stands for: of a clip its loud part, and of a point the sound there."""
    end = source.duration_s
    check_within(row, source.path, end)
    if row.onset == row.offset:
        return loud_part(source, (max(0, row.onset - _POINT_REACH_S), min(row.onset + _POINT_REACH_S, end)))
    if row.timed or row.verdict == "no":
        return row.onset, min(row.offset, end)
    if end > LONGEST_CLIP_S:
        raise InputError(
            f"{source.path}: is labelled {row.label} without times, and is longer than a clip of {LONGEST_CLIP_S:g} s; "
            "give the onset and offset of the sound"
        )
    return loud_part(source, (0.0, end))


def _fade(n_samples: int, sample_rate: int) -> Floats:
    """Return gains that keep the ends of a clip from clicking."""
    ramp = max(1, min(n_samples // 10, to_samples(0.01, sample_rate)))
    steps = np.arange(1, n_samples + 1)
    return (np.minimum(np.minimum(steps, steps[::-1]), ramp) / ramp).astype(np.float32)
