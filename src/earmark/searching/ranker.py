"""A class learnt from a few answers, by kernel ridge regression, and its score in every cell that matters."""

from dataclasses import dataclass

import numpy as np

from earmark.errors import InputError
from earmark.searching.blocks import Cells
from earmark.searching.cells import band_filter, region_weights
from earmark.searching.examples import Example
from earmark.searching.lessons import Lesson, thinned
from earmark.searching.space import Space, unit
from earmark.searching.spectra import band_centres_hz, bands_within
from earmark.searching.table import CellTable
from earmark.support.arrays import Floats, Ints
from earmark.support.progress import still_working

SHARPNESS = 1.5
RIDGE = 0.3
UNLABELLED_WEIGHT = 0.01
OTHERS_WEIGHT = 0.3
AROUND_WEIGHT, _MOST_SURROUNDINGS = 0.07, 20
N_UNLABELLED = 300
MOST_ANSWERS = 600
"""The most yes answers that are used, and likewise no answers. Long ones share a smaller number of cells."""
_SHARED_CELLS = 300
SMOOTHING = 0.2
_WIDEST_SMOOTHING_CELLS = 6.0
_LEAST_AGREEMENT, _LEAST_DISSENT = 0.05, 0.3
BRIEF_PLAIN_SHARE = 0.6
OUTSIDE_BAND = 0.1
_MOST_USUAL = 0.3  # of the examples' score; a class that fills most of the audio would raise it
_CELLS_AT_ONCE = 4096


@dataclass(frozen=True)
class Regression:
    """Scores near 1 for rows like those that were 1, and near 0 for all others. No row is longer than 1."""

    rows: Floats
    coefficients: Floats
    sharpness: float

    @classmethod
    def fit(cls, rows: Floats, n_yes: int, weights: Floats, sharpness: float) -> "Regression":
        """Learn from `rows`, of which the first `n_yes` are 1 and the rest 0, each counting by its weight."""
        return cls(rows, _ridge(likeness(rows, rows, sharpness), n_yes, weights), sharpness)

    def __call__(self, rows: Floats) -> Floats:
        return likeness(rows, self.rows, self.sharpness) @ self.coefficients


def likeness(rows: Floats, others: Floats, sharpness: float = 3.0) -> Floats:
    """Return the kernel between unit rows: 1 for equals, and the sharper the less for those that differ."""
    products = rows @ others.T
    products -= 1
    products *= sharpness
    return np.exp(products, out=products)


class Ranker:
    """One class's scores over a table. A plain scan guesses them all, and the regression gives those asked for.

    Attributes
    ----------
    weights
        How much each value of a vector matters to the class.
    example_score, usual_score
        The mean score of the examples, and that of audio without the class.
    width
        How many cells a score is averaged over.
    """

    def __init__(self, lesson: Lesson, table: CellTable, space: Space, unlabelled: Cells) -> None:
        self.table, self._space = table, space
        yes, no = (_thinned_vectors(examples, space) for examples in (lesson.yes, lesson.no))
        self.weights = _relevance(space.separated(np.stack([each.mean(axis=0) for each in yes])), space)
        if lesson.is_brief:
            # Examples from one site agree on its background too, so only what stands out from that may count.
            self.weights **= 2
            plain, cleared = space.by_region(self.weights)
            plain[:] = BRIEF_PLAIN_SHARE * np.minimum(plain, cleared)
        space.by_region(self.weights)[:] *= _usable_regions(lesson, table)
        others = [each.cells[len(each.cells) // 2 :][:1] for each in lesson.others]
        # What is heard around a short sound is mostly its site, and so is a weak no.
        around = [each.around for each in thinned(lesson.yes, _MOST_SURROUNDINGS) if lesson.is_brief]
        rest = space.vectors(Cells.joined([*others, *around, unlabelled]))
        vectors = np.vstack([*yes, *no, rest])
        weights = np.concatenate(
            [np.full(len(each), len(each) ** -0.5) for each in yes + no]
            + [np.full(len(others), OTHERS_WEIGHT), np.full(sum(map(len, around)), AROUND_WEIGHT)]
            + [np.full(len(unlabelled), UNLABELLED_WEIGHT)]
        )
        n_yes = sum(map(len, yes))
        self._regression = Regression.fit(rows := self._rows(vectors), n_yes, weights, SHARPNESS)
        self.example_score = float(self._regression(rows[:n_yes]).mean())
        usual = np.median(self._regression(rows[-len(unlabelled) :]))
        self.usual_score = min(float(usual), _MOST_USUAL * self.example_score)
        rows = unit(vectors * self.weights)  # The scan works on each value by itself.
        self._direction = _ridge(rows @ rows.T + 1, n_yes, weights) @ rows
        self._scores = np.full(len(table), np.nan, np.float32)
        deviation = min(SMOOTHING * lesson.seconds / table.cell_s[0], _WIDEST_SMOOTHING_CELLS)
        self._shifts = np.arange(-int(2 * deviation + 0.5), int(2 * deviation + 0.5) + 1)
        self.width = len(self._shifts)
        self._taps = np.exp(-0.5 * (self._shifts / deviation) ** 2).astype(np.float32)

    def guesses(self) -> Floats:
        """Return for every cell a number that rises with its score, or minus infinity for digital silence."""
        parts = []
        for chunk in self.table.chunks():
            parts.append(self._space.scan(chunk, self.weights, self._direction))
            still_working()
        silent = np.isnan(guesses := np.concatenate(parts))
        guesses[silent] = np.nanmin(guesses)
        guesses = np.convolve(guesses, self._taps)[self._shifts[-1] :][: len(silent)]
        guesses[silent] = -np.inf
        return guesses

    def vectors(self, cells: Ints) -> Floats:
        """Return the weighted unit vectors of cells, given in rising order."""
        return self._rows(self._space.vectors(self.table.cells(cells)))

    def own_scores(self, cells: Ints) -> Floats:
        """Return the score of each cell by itself. Digital silence scores 0."""
        new = np.unique(cells[np.isnan(self._scores[cells])])
        for first in range(0, len(new), _CELLS_AT_ONCE):
            found = self.table.cells(own := new[first : first + _CELLS_AT_ONCE])
            self._scores[own] = self._regression(self._rows(self._space.vectors(found))) * found.audible
            still_working()
        return self._scores[cells]

    def scores(self, cells: Ints) -> Floats:
        """Return scores averaged within each cell's recording, over a time that follows the examples' length."""
        owners = self.table.owners(cells)[:, None]
        around = cells[:, None] + self._shifts
        inside = around.clip(self.table.starts[owners], self.table.starts[owners + 1] - 1)
        taps = self._taps * (around == inside)
        averages: Floats = (self.own_scores(inside) * taps).sum(axis=1) / taps.sum(axis=1)
        return averages

    def _rows(self, vectors: Floats) -> Floats:
        return unit(self._space.separated(vectors) * self.weights)


def _ridge(kernel: Floats, n_yes: int, weights: Floats) -> Floats:
    kernel[np.diag_indices_from(kernel)] += RIDGE / weights
    return np.linalg.solve(kernel, (np.arange(len(kernel)) < n_yes).astype(np.float32))


def _thinned_vectors(examples: list[Example], space: Space) -> list[Floats]:
    examples = thinned(examples, MOST_ANSWERS)
    share = max(1, _SHARED_CELLS // max(1, len(examples)))
    kept = [each.cells[len(each.cells) // (share + 1) :: -(-len(each.cells) // share)] for each in examples]
    return np.split(space.vectors(Cells.joined(kept)), np.cumsum([*map(len, kept)])[:-1]) if kept else []


def _relevance(examples: Floats, space: Space) -> Floats:
    """Weigh each value by how far from the usual the examples agree that it is, against how much they differ."""
    examples = unit(examples) * np.float32(examples.shape[1] ** 0.5)
    agreement, dissent = strengths = np.stack([examples.mean(axis=0) ** 2, examples.var(axis=0)])
    # A few examples say little of one value, so it borrows from the regions beside it and from its region's patterns.
    own = space.by_region(strengths)
    own[:] = own @ band_filter(space.n_regions, 1, 0, 1)
    own[:] = (own + own.mean(axis=-2, keepdims=True)) / 2
    weights: Floats = np.sqrt((agreement + _LEAST_AGREEMENT) / (dissent + _LEAST_DISSENT))
    return weights


def _usable_regions(lesson: Lesson, table: CellTable) -> Floats:
    """Return a factor for each region: small outside the boxes, and 0 where no example has the frequencies."""
    bands = bands_within(lesson.band_hz, table.n_bands)
    if lesson.band_hz and not bands.any():
        raise InputError(
            f"the examples of {lesson.label} lie above {lesson.band_hz[0]:,.0f} Hz, "
            f"and the recordings reach only {band_centres_hz(table.n_bands)[-1]:,.0f} Hz"
        )
    inside = bands @ region_weights(table.n_bands)
    present = np.any([~np.isnan(each.cells.values[0, 0]) for each in lesson.yes], axis=0)
    factors: Floats = np.maximum(np.minimum(2 * inside / inside.max(), 1), OUTSIDE_BAND) * present
    return factors
