"""Hits for sounds that last many cells: runs of high scores, with their ends moved to where the level steps."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from earmark.audio import Source
from earmark.searching.cells import FRAME_S, LEVEL, REGION_BANDS, band_filter
from earmark.searching.envelopes import Span, runs
from earmark.searching.examples import cells_of
from earmark.searching.hits import Hit, source_of
from earmark.searching.lessons import Lesson, overlaps
from earmark.searching.ranker import Ranker
from earmark.searching.spectra import band_power, bands_within, excerpts
from earmark.support.arrays import Bools, Floats, Ints
from earmark.support.progress import progress

HOLD = 0.6
"""A sound goes on while its score stays this far up from the usual one to its peak."""
_LEAST_FALL = 0.02
_STEP_S, _LEAST_FRAMES = 0.4, 2
_LEAST_STEP = 0.9  # 4 dB
_SEEK_S = 0.75
_MOST_EXCERPTS = 1000

Edges = dict[tuple[int, float, int], float]
"""Where each edge belongs, by its recording's place, its time, and 1 for an onset or -1 for an offset."""


class RecentLevels:
    """The spectrograms of excerpts of a table's recordings. The next ranking needs most of them again."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, Span], tuple[float, float, Floats]] = {}

    def of(self, place: int, source: Source, spans: list[Span]) -> Iterator[tuple[float, float, Floats]]:
        """Yield the start, the hop and the levels in pairs of bands of each span. The spans are in order."""
        known = {span: self._known.pop((place, span)) for span in spans if (place, span) in self._known}
        found = excerpts(source, [span for span in dict.fromkeys(spans) if span not in known])
        for span in spans:
            if span not in known:
                start_s, samples = next(found)
                power, hop_s = band_power(samples, source.sample_rate, FRAME_S, overlap=False)
                known[span] = start_s, hop_s, np.log(power @ band_filter(power.shape[1], 1, 0, 2))
            self._known[place, span] = known[span]
            if len(self._known) > _MOST_EXCERPTS:
                del self._known[next(iter(self._known))]
            yield known[span]


class LastingFinder:
    """The finder for a class of long sounds."""

    def __init__(self, ranker: Ranker, lesson: Lesson, recent: RecentLevels) -> None:
        self._ranker, self._lesson, self._table, self._recent = ranker, lesson, ranker.table, recent
        rises = [(each.cells.values - each.cells.backgrounds)[:, LEVEL].mean(axis=0) for each in lesson.yes]
        regions = np.nan_to_num(rises).clip(0).mean(axis=0) + 0.05
        n_bands = self._table.n_bands
        by_band = regions[np.minimum(np.arange(n_bands) // REGION_BANDS, len(regions) - 1)]
        self._profile = (by_band * bands_within(lesson.band_hz, n_bands) + 1e-6)[1::2].astype(np.float32)
        self._offered = np.zeros(len(self._table), bool)
        self._reach_cells = round(lesson.seconds / self._table.cell_s[0])
        self._seek_s = _SEEK_S + min(0.1 * lesson.seconds, 1.5)

    def hits(self, cells: Ints, count: int) -> list[Hit]:
        self._score_around(cells, count)
        taken, peaks, slopes = np.zeros(len(self._table), bool), list[Hit](), list[Hit]()
        for seed in cells.tolist():
            if not taken[seed] and len(peaks) < count:
                hit, run = self._grown(seed, taken)
                start, stop = self._table.starts[hit.place : hit.place + 2]
                # What slopes away from a better hit may be a fainter part or another sound. It has no edges of its own.
                (slopes if taken[max(seed - 1, start) : min(seed + 2, stop)].any() else peaks).append(hit)
                taken[run] = True
        edges = self._edges(peaks)
        heard = {place for place, _, _ in edges}
        beside = (self._beside(hit, edges) for hit in slopes if hit.place in heard)
        return _moved(peaks, edges) + [hit for hit in beside if hit.offset - hit.onset > _STEP_S]

    def questions(self, cells: Ints) -> list[Hit]:
        self._score_around(cells, len(cells))
        hits = []
        for seed in cells.tolist():
            if not self._offered[seed]:
                hit, run = self._grown(seed, None)
                self._offered[run] = True
                if not overlaps(hit.span, self._lesson.answered.get(hit.place, ()), 0.0):
                    hits.append(hit)
        return _moved(hits, self._edges(hits))

    def _score_around(self, cells: Ints, count: int) -> None:
        """Score the surroundings of the first `count` stretches all at once, which is far quicker than one by one."""
        seeds = cells[np.sort(np.unique(cells // (2 * self._reach_cells), return_index=True)[1])[:count]]
        around = seeds[:, None] + np.arange(-self._reach_cells, self._reach_cells + 1)
        self._ranker.scores(np.unique(around.clip(0, len(self._table) - 1)))

    def _grown(self, seed: int, taken: Bools | None) -> tuple[Hit, Ints]:
        """Return the run of high scores around a cell, up to any that is `taken`, as a hit and as cells."""
        place = int(self._table.owners(np.array(seed)))
        start, end = self._table.starts[place : place + 2].tolist()
        reach = self._reach_cells
        while True:
            around = np.arange(max(start, seed - reach), min(end, seed + reach + 1))
            scores, at = self._ranker.scores(around), seed - around[0]
            high = scores >= scores[at] - (1 - HOLD) * max(scores[at] - self._ranker.usual_score, _LEAST_FALL)
            starts, stops = runs(high if taken is None else high & ~taken[around])
            first, stop = int(starts[stops > at][0]), int(stops[stops > at][0])
            if (first > 0 or around[0] == start) and (stop < len(around) or around[-1] == end - 1):
                break
            reach *= 2
        cell_s, duration_s = self._table.cell_s[place], self._table.recordings[place].file.info.duration_s
        onset, offset = ((around[0] - start + np.array([first, stop])) * cell_s).tolist()
        offset = duration_s if around[0] + stop == end else offset
        # The cells' own scores count too, or silence beside a long sound would seem to be some of it.
        score = (scores[first:stop] + self._ranker.own_scores(around[first:stop])).mean() / 2
        return Hit(place, onset, offset, float(score), seed), around[first:stop]

    def _beside(self, slope: Hit, edges: Edges) -> Hit:
        """Return a slope that still meets the hits beside it, and that scores no more than its own cells do."""
        place, info = slope.place, self._table.recordings[slope.place].file.info
        span = edges.get((place, slope.onset, -1), slope.onset), edges.get((place, slope.offset, 1), slope.offset)
        own = self._ranker.own_scores(self._table.starts[place] + cells_of(span, info.n_samples, info.sample_rate))
        return Hit(place, *span, min(slope.score, float(own.mean())), slope.seed)

    def _edges(self, hits: list[Hit]) -> Edges:
        """Find the greatest rise in level near each onset, and the greatest fall near each offset."""
        by_place, edges = defaultdict[int, list[tuple[float, int, float]]](list), Edges()
        for hit in hits:
            by_place[hit.place] += [(hit.onset, 1, sum(hit.span) / 2), (hit.offset, -1, sum(hit.span) / 2)]
        reach = math.ceil(4 * (self._seek_s + _STEP_S)) / 4  # rounded, so that an answer seldom changes it
        with progress(f"Finding {self._lesson.label}", len(by_place), "files") as advance:
            for place, own in by_place.items():
                if source := source_of(self._table, place):
                    own.sort()
                    found = self._recent.of(place, source, [(time - reach, time + reach) for time, _, _ in own])
                    for (time, sign, middle), excerpt in zip(own, found, strict=True):
                        times, steps = self._steps(*excerpt, sign)
                        steps *= (sign * (times - middle) < 0) & (abs(times - time) <= self._seek_s)
                        edges[place, time, sign] = float(times[steps.argmax()]) if (steps > _LEAST_STEP).any() else time
                advance(1)
        return edges

    def _steps(self, start_s: float, hop_s: float, levels: Floats, sign: int) -> tuple[Floats, Floats]:
        """Return times in an excerpt, and how far the class's bands rise there; or fall, for a `sign` of -1."""
        change = _step_filter(len(levels), round(_STEP_S / hop_s)) @ levels
        weights = self._profile[: levels.shape[1]]
        steps = np.sqrt(np.maximum(sign * change, 0) ** 2 @ weights / weights.sum())
        return start_s + (_LEAST_FRAMES + np.arange(len(steps))) * hop_s, steps


@lru_cache(maxsize=16)
def _step_filter(n_frames: int, reach: int) -> Floats:
    """Return a matrix that gives, between two frames, the mean of up to `reach` after less that of those before."""
    lags = np.arange(n_frames) - np.arange(_LEAST_FRAMES, n_frames - _LEAST_FRAMES + 1)[:, None]
    after, before = (lags >= 0) & (lags < reach), (lags < 0) & (lags >= -reach)
    return np.asarray(after / after.sum(axis=1)[:, None] - before / before.sum(axis=1)[:, None], np.float32)


def _moved(hits: list[Hit], edges: Edges) -> list[Hit]:
    """Return hits with their ends at the edges, without those of a recording that could not be read."""
    return [
        hit._replace(onset=edges[hit.place, hit.onset, 1], offset=edges[hit.place, hit.offset, -1])
        for hit in hits
        if (hit.place, hit.onset, 1) in edges
    ]
