"""Hits for sounds about as short as a cell or shorter, of which a cell may hold several.

The promising cells are read again from the audio, in a spectrogram as fine as the examples need. A window of the
examples' length slides over it, and a second regression says where the window looks like them.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from earmark.searching.cells import band_filter
from earmark.searching.envelopes import frame_for, prominence, smoothed, sounding
from earmark.searching.examples import Example
from earmark.searching.hits import Hit, source_of
from earmark.searching.lessons import Lesson, overlaps, thinned
from earmark.searching.ranker import OUTSIDE_BAND, Ranker, Regression
from earmark.searching.spectra import bands_within, excerpts
from earmark.support.arrays import Bools, Floats, Ints
from earmark.support.progress import progress

SHAPE_SHARES = {0: 0.4, 60: 0.5}
"""How much of a hit's score comes from its window and not from its cell, by the number of no answers."""
LEAST_MATCH = 0.4
"""A window that matches less than this share of the best one near it is a pause or another sound."""
COMPANY = 0.5
"""How much the best other hit of a bout counts, beside a hit's own score."""
_BOUT_S, _LEAST_APART_S, _MOST_LEAD = 8.0, 0.1, 0.1
_PIECE_CELLS, _FEWEST_PIECES = 2, 160
_STEPS_PER_SOUND, _WINDOW_SOUNDS, _APART_SOUNDS = 10, 1.5, 0.8
_NOISE_LEVEL, _NOISE_SQUARE = 0.3, 2.8
CONTRAST = 0.85
"""How much of the bands around is taken from each, so that a broad noise does not pass for a narrow call."""
_KNEE = 0.25
"""Above this height a picture grows only by its logarithm, so that a faint call looks like a loud one."""
_LEAST_BAND, _SHARPNESS = 0.003, 3.0
CLEAR = 16.0
"""A sound that is less than 12 dB above its surroundings has no clear ends, and is given the examples' length."""
_MOST_EXAMPLES, _MOST_OTHERS, _MOST_AROUND = 60, 40, 30
_OTHERS_WEIGHT, _AROUND_WEIGHT = 0.3, 0.03


@dataclass(frozen=True)
class _View:
    """An excerpt as its `power` above the background, and as the coarser `picture` that windows are cut from."""

    start_s: float
    hop_s: float
    step_s: float
    power: Floats
    picture: Floats
    n_steps: int

    @classmethod
    def of(cls, start_s: float, samples: Floats, sample_rate: int, seconds: float, n_bands: int) -> "_View":
        frame_s = frame_for(seconds)
        power, hop_s = prominence(samples, sample_rate, frame_s)
        power = np.pad(power, ((0, 0), (0, max(0, n_bands - power.shape[1]))))[:, :n_bands]
        step = max(1, round(seconds / _STEPS_PER_SOUND / (frame_s / 2)))
        levels = np.log(smoothed(power, step + 1, step) + 1e-3)
        heights = levels - np.maximum(levels @ band_filter(n_bands, 5, 0, 1), 0) * CONTRAST - _NOISE_LEVEL
        picture = np.log1p(np.maximum(heights, 0) / _KNEE)
        n_steps = 2 * round(_WINDOW_SOUNDS * seconds / (step * frame_s)) + 1
        return cls(start_s, hop_s, step * hop_s, power, np.pad(picture, ((n_steps // 2,) * 2, (0, 0))), n_steps)

    @property
    def times(self) -> Floats:
        """The middle of each window."""
        return self.start_s + self.hop_s / 2 + np.arange(len(self.picture) - self.n_steps + 1) * self.step_s

    def windows(self, places: Ints) -> Floats:
        """Return some windows, shape (n_windows, n_steps, n_bands)."""
        return self.picture.take(places[:, None] + np.arange(self.n_steps), axis=0)


class BriefFinder:
    """The finder for a class of short sounds."""

    def __init__(self, ranker: Ranker, lesson: Lesson) -> None:
        self._ranker, self._lesson, self._table = ranker, lesson, ranker.table
        # Rounded, so that one more answer seldom makes all the examples be read again.
        self._seconds, self._n_bands = float(2 ** (np.round(3 * np.log2(lesson.seconds)) / 3)), self._table.n_bands // 2
        yes, no = self._windows(lesson.yes, _MOST_EXAMPLES), self._windows(lesson.no, _MOST_EXAMPLES)
        others = self._windows(lesson.others, _MOST_OTHERS)
        box = np.maximum(bands_within(lesson.band_hz, self._table.n_bands)[1::2], OUTSIDE_BAND**2)
        self._profile = box * _shared_bands(np.stack([each[0] for each in yes]) * box)
        self._weights = box * np.sqrt(self._profile + _LEAST_BAND)
        groups = [
            ([each[:1] for each in yes], 1.0),
            ([each[:1] for each in no], 1.0),
            ([each[:1] for each in others], _OTHERS_WEIGHT),
            ([each[1:] for each in (yes + no)[:_MOST_AROUND]], _AROUND_WEIGHT),
        ]
        rows = self._rows(np.concatenate([each for group, _ in groups for each in group]))
        weights = np.concatenate([np.full(sum(map(len, group)), weight) for group, weight in groups])
        self._regression = Regression.fit(rows, len(yes), weights, _SHARPNESS)
        self._share = float(np.interp(len(no), [*SHAPE_SHARES], [*SHAPE_SHARES.values()]))
        self._scale = ranker.example_score / max(float(self._regression(rows[: len(yes)]).mean()), 1e-3)

    def hits(self, cells: Ints, count: int) -> list[Hit]:
        pieces = self._pieces(cells)
        pieces, hits = pieces[np.sort(np.unique(pieces, return_index=True)[1])], list[Hit]()
        while len(hits) < count and len(pieces):
            batch, pieces = np.split(pieces, [max(count + count // 4, _FEWEST_PIECES)])
            hits += self._found(batch)
        return _in_company(hits, max(_LEAST_APART_S, self._seconds))

    def questions(self, cells: Ints) -> list[Hit]:
        pieces, best = self._pieces(cells), dict[int, Hit]()
        for hit in sorted(self._found(np.unique(pieces)), key=lambda hit: hit.score):
            if not overlaps(hit.span, self._lesson.answered.get(hit.place, ()), 0.0):
                best[hit.seed] = hit
        return [best[piece] for piece in pieces.tolist() if piece in best]

    def _windows(self, examples: list[Example], most: int) -> list[Floats]:
        return [_example_windows(each, self._seconds, self._n_bands) for each in thinned(examples, most)]

    def _pieces(self, cells: Ints) -> Ints:
        """Return the first cell of the piece that holds each cell."""
        firsts: Ints = cells - (cells - self._table.starts[self._table.owners(cells)]) % _PIECE_CELLS
        return firsts

    def _rows(self, windows: Floats) -> Floats:
        """Return windows as rows of length 1, or less for one that holds little but noise."""
        rows = (windows * self._weights).reshape(len(windows), -1)
        scaled: Floats = rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + np.float32(_NOISE_SQUARE))[:, None]
        return scaled

    def _found(self, pieces: Ints) -> list[Hit]:
        by_place, table, hits = defaultdict(list), self._table, list[Hit]()
        pieces = np.sort(pieces)
        self._ranker.scores((pieces[:, None] + np.arange(_PIECE_CELLS)).ravel().clip(max=len(table) - 1))
        for piece, place in zip(pieces.tolist(), table.owners(pieces).tolist(), strict=True):
            by_place[place].append(piece)
        with progress(f"Finding {self._lesson.label}", len(pieces), "s of audio") as advance:
            for place, own in by_place.items():
                if (source := source_of(table, place)) is None:
                    continue
                onsets, margin_s = (own - table.starts[place]) * table.cell_s[place], _margin_s(self._seconds)
                spans = [(onset - margin_s, onset + _PIECE_CELLS * table.cell_s[place] + margin_s) for onset in onsets]
                for piece, (start_s, samples) in zip(own, excerpts(source, spans), strict=True):
                    view = _View.of(start_s, samples, source.sample_rate, self._seconds, self._n_bands)
                    hits += self._sounds(view, place, piece, source.duration_s)
                    advance(1)
        return hits

    def _sounds(self, view: _View, place: int, piece: int, end_s: float) -> list[Hit]:
        """Return a hit for each window in a piece that matches better than those within most of a sound's length."""
        times, reach = view.times, max(1, round(_APART_SOUNDS * self._seconds / view.step_s))
        rows = self._rows(view.windows(np.arange(len(times))))
        matches = self._regression(rows) * self._scale
        start, stop = self._table.starts[place : place + 2]
        cells = np.minimum(start + (times / self._table.cell_s[place]).astype(int), stop - 1)
        own = _peaks(matches, reach) & (self._pieces(cells) == piece) & (rows.any(axis=1) | ~rows.any())
        own &= matches >= min(matches.max(), LEAST_MATCH * matches.max())
        scores = (1 - self._share) * self._ranker.scores(cells[own]) + self._share * matches[own]
        envelope, hits = smoothed(view.power @ self._profile, 1 + round(view.step_s / view.hop_s / 3)), []
        for middle, score in zip(times[own].tolist(), scores.tolist(), strict=True):
            onset, offset = middle - self._seconds / 2, middle + self._seconds / 2
            first, last = (
                min(max(int((time - view.start_s) / view.hop_s), 0), len(envelope) - 1) for time in (onset, offset)
            )
            if found := sounding(envelope, first, last + 1, CLEAR):
                onset, offset = (view.start_s + frame * view.hop_s for frame in found)
            hits.append(Hit(place, max(0.0, onset), min(offset, end_s), score, piece))
        return hits


def _shared_bands(windows: Floats) -> Floats:
    """Return up to 1 for each band in which the examples sound. Whatever is heard in only a few counts for little."""
    blur, edge = band_filter(windows.shape[2], 1, 0, 1), round(windows.shape[1] // 2 * (1 - 1 / _WINDOW_SOUNDS))
    squares = windows**2 / ((windows**2).sum(axis=(1, 2), keepdims=True) + 1e-12)
    strengths = np.sqrt(squares[:, edge : windows.shape[1] - edge].sum(axis=1)) @ blur
    shared: Floats = np.sqrt(strengths).mean(axis=0) ** 4 @ blur + 1e-12
    shared /= shared.max()
    return shared


def _in_company(hits: list[Hit], apart_s: float) -> list[Hit]:
    """Raise each score by the best other hit near it, as short sounds come in bouts. A poor hit gains little."""
    hits = sorted(hits, key=lambda hit: (hit.place, sum(hit.span)))
    places, onsets, offsets, scores, _ = np.reshape(hits, (-1, len(Hit._fields))).T
    middles = (onsets + offsets) / 2 + places * (offsets.max(initial=0) + 2 * _BOUT_S)
    bounds = np.searchsorted(middles, middles[:, None] + [-_BOUT_S, -apart_s, apart_s, _BOUT_S]).tolist()
    company = [max(scores[a:b].max(initial=0), scores[c:d].max(initial=0)) for a, b, c, d in bounds]
    scores = (scores + COMPANY * np.minimum(company, scores + _MOST_LEAD)) / (1 + COMPANY / 2)
    return [hit._replace(score=score) for hit, score in zip(hits, scores.tolist(), strict=True)]


def _peaks(values: Floats, reach: int) -> Bools:
    """Mark the greatest value, then the greatest that is more than `reach` away, and so on."""
    peaks, free = np.zeros(len(values), bool), [True] * (len(values) + 2 * reach)
    for at in np.argsort(-values).tolist():
        if free[at + reach]:
            peaks[at], free[at : at + 2 * reach + 1] = True, [False] * (2 * reach + 1)
    return peaks


def _margin_s(seconds: float) -> float:
    return max(0.1, 1.5 * seconds)


@lru_cache(maxsize=1024)
def _example_windows(example: Example, seconds: float, n_bands: int) -> Floats:
    """Return the window at an example's middle, and then two that are clear of it."""
    middle, reach = (example.onset + example.offset) / 2, 0.5 + _margin_s(seconds)
    start_s, samples = next(excerpts(source := example.audio(), [(middle - reach, middle + reach)]))
    view = _View.of(start_s, samples, source.sample_rate, seconds, n_bands)
    return view.windows(np.abs(view.times - middle - seconds * np.array([[0], [-0.8], [0.8]])).argmin(axis=1))
