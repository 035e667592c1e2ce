"""A hit, and the choice of cells in which to look for hits."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from earmark.audio import Source
from earmark.errors import AudioError
from earmark.searching.envelopes import Span
from earmark.searching.examples import cells_of
from earmark.searching.lessons import Lesson, overlaps
from earmark.searching.ranker import Ranker, likeness
from earmark.searching.table import CellTable
from earmark.support.arrays import Bools, Floats, Ints
from earmark.support.console import notice

SHORTLIST_CELLS = 2500
"""The fewest cells that go on from the scan to the regression."""
_PIECE_CELLS, _SPARE_HITS = 4, 32
DOUBT = 0.7
"""The share of the examples' score at which an answer is least sure."""
_DOUBTFUL_CELLS, _QUESTION_CELLS = 4000, 2000
SAME_RECORDING, SAME_SOUND = 0.5, 1.0


class Hit(NamedTuple):
    """A span of the recording at `place` in the table, found from the cell `seed`."""

    place: int
    onset: float
    offset: float
    score: float
    seed: int

    @property
    def span(self) -> Span:
        """Its onset and offset."""
        return self.onset, self.offset


class HitFinder(Protocol):
    """Turns promising cells into hits."""

    def hits(self, cells: Ints, count: int) -> list[Hit]:
        """Return the sounds in the first of `cells`: at least `count`, unless the cells run out."""

    def questions(self, cells: Ints) -> list[Hit]:
        """Return at most one sound for each cell, in their order."""


def best_hits(ranker: Ranker, finder: HitFinder, lesson: Lesson, count: int, *, answered: bool) -> list[Hit]:
    """Return the likeliest sounds, best first, without those rejected or, unless `answered`, with any answer."""
    left_out, share = (lesson.rejected, 0.5) if answered else (lesson.answered, 0.0)
    guesses = ranker.guesses()
    guesses[_within(ranker.table, left_out)] = -np.inf
    wanted = count + min(sum(map(len, left_out.values())) // 4, max(count, _SPARE_HITS))
    while True:
        size = max(SHORTLIST_CELLS, 5 * wanted * max(_PIECE_CELLS, ranker.width) // 2)
        cells = _shortlist(guesses, size, ranker.width)
        found = finder.hits(cells[np.argsort(-ranker.scores(cells), kind="stable")], wanted)
        hits = [hit for hit in _distinct(found) if not overlaps(hit.span, left_out.get(hit.place, ()), share)]
        if len(hits) >= count or (len(found) < wanted and size >= len(guesses)):
            return hits[:count]
        wanted *= 4


def best_questions(ranker: Ranker, finder: HitFinder, lesson: Lesson, count: int, sample: Ints) -> list[Hit]:
    """Return sounds that have no answer, whose class is most in doubt, and which differ in sound and recording."""
    guesses = ranker.guesses()
    guesses[_within(ranker.table, lesson.answered)] = -np.inf
    # Where the class is common the shortlist holds only sure cases, and the doubtful ones are in the sample.
    sample = sample[np.isfinite(guesses[sample])][:: 2 * ranker.width]
    cells = np.union1d(_shortlist(guesses, max(_DOUBTFUL_CELLS, 40 * count), ranker.width), sample)
    doubt = -np.abs(ranker.scores(cells) - DOUBT * ranker.example_score)
    choices = _varied(ranker, cells, doubt, max(_QUESTION_CELLS, 20 * count))
    asked: list[Hit] = []
    taken = {place: list(spans) for place, spans in lesson.answered.items()}
    while len(asked) < count and len(batch := np.fromiter(islice(choices, count - len(asked)), int)):
        for hit in finder.questions(batch):
            if not overlaps(hit.span, spans := taken.setdefault(hit.place, []), 0.0):
                asked.append(hit)
                spans.append(hit.span)
    return asked


def source_of(table: CellTable, place: int) -> Source | None:
    """Return a recording's audio, or None with a notice if it is no longer what was indexed."""
    file = table.recordings[place].file
    try:
        file.check_unchanged()
    except AudioError:
        notice(f"{file.info.path}: left out, as it has changed or gone since the index was opened")
        return None
    return file.source()


def _within(table: CellTable, spans: dict[int, list[Span]]) -> Bools:
    """Mark the cells that these spans stand for."""
    marked = np.zeros(len(table), bool)
    for place, own in spans.items():
        info = table.recordings[place].file.info
        for span in own:
            marked[table.starts[place] + cells_of(span, info.n_samples, info.sample_rate)] = True
    return marked


def _shortlist(guesses: Floats, size: int, width: int) -> Ints:
    """Return in rising order about `size` cells: the pieces, of at least `width`, that hold the highest guesses."""
    width = max(width, _PIECE_CELLS)
    peaks = np.maximum.reduceat(guesses, np.arange(0, len(guesses), width))
    count = min(-(-size // width), len(peaks))
    pieces = np.sort(np.argpartition(-peaks, count - 1)[:count])
    cells: Ints = (pieces[:, None] * width + np.arange(width)).ravel()
    cells = cells[cells < len(guesses)]
    return cells[np.isfinite(guesses[cells])]


def _distinct(hits: list[Hit]) -> list[Hit]:
    """Return hits best first, without any that is mostly a better one over again."""
    kept, taken = [], dict[int, list[Span]]()
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if not overlaps(hit.span, spans := taken.setdefault(hit.place, []), 0.25):
            kept.append(hit)
            spans.append(hit.span)
    return kept


def _varied(ranker: Ranker, cells: Ints, merits: Floats, size: int) -> Iterator[int]:
    """Yield cells by merit, less a penalty for being like one that was yielded or in the same recording."""
    order = np.argsort(-merits, kind="stable")
    for first in range(0, len(cells), size):
        best = np.sort(order[first : first + size])
        own, left = cells[best], merits[best] / (merits.std() + 1e-9)
        vectors, owners, nearest = ranker.vectors(own), ranker.table.owners(own), np.zeros(len(own))
        for _ in own:
            choice = int((left - SAME_SOUND * nearest).argmax())
            yield int(own[choice])
            left[owners == owners[choice]] -= SAME_RECORDING
            left[choice] = -np.inf
            nearest = np.maximum(nearest, likeness(vectors, vectors[choice : choice + 1])[:, 0])
