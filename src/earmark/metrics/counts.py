"""Hits, false alarms and misses, and the rates that follow from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Counts:
    """What was right and wrong in each recording. Every array adds up over recordings, its first axis.

    Attributes
    ----------
    hits, false_alarms, misses : ndarray, shape (n_recordings, n_classes)
    substitutions : ndarray, shape (n_recordings,)
        A miss and a false alarm of another class at the same time, which the overall error rate counts once.
    hours : ndarray, shape (n_recordings,)
        Audio scored; NaN where a recording's length is unknown.
    polyphony : ndarray, shape (n_recordings, n_levels, 3), or None for events
        Hits, false alarms and misses in the segments that hold 0, 1, 2... reference classes.
    class_hours : ndarray, shape (n_recordings, n_classes), or None if all are `hours`
        The audio scored for each class, where labels are partial. `hours` is then its mean.
    """

    recordings: list[str]
    classes: list[str]
    hits: Floats
    false_alarms: Floats
    misses: Floats
    substitutions: Floats
    hours: Floats
    polyphony: Floats | None = None
    class_hours: Floats | None = None

    def summary(self) -> dict[str, Any]:
        """Return the `micro`, `macro` and `classes` figures as plain values, with None for an undefined one."""
        totals = np.stack([self.hits.sum(0), self.false_alarms.sum(0), self.misses.sum(0)])
        hours, substitutions = self.hours.sum(), self.substitutions.sum()
        each = np.full(len(self.classes), hours) if self.class_hours is None else self.class_hours.sum(0)
        classes = {name: _figures(totals[:, index], each[index]) for index, name in enumerate(self.classes)}
        macro = {}
        for rate in ("f1", "precision", "recall", "error_rate"):
            known = [figures[rate] for figures in classes.values() if figures[rate] is not None]
            macro[rate] = float(np.mean(known)) if known else None
        micro = _figures(totals.sum(1), hours, substitutions) | {"substitutions": int(substitutions)}
        summary: dict[str, Any] = {"micro": micro, "macro": macro, "classes": classes}
        if self.polyphony is not None:
            levels = enumerate(self.polyphony.sum(0))
            summary["polyphony"] = {str(level): rates(*row) for level, row in levels if row.any()}
        return summary


def rates(hits: float, false_alarms: float, misses: float) -> dict[str, Any]:
    """Return F1, precision and recall beside the counts that they come from, as plain values."""
    return {
        "f1": float(f1(hits, false_alarms, misses)),
        "precision": float(precision(hits, false_alarms)),
        "recall": float(recall(hits, misses)),
        "hits": int(hits),
        "false_alarms": int(false_alarms),
        "misses": int(misses),
    }


def _figures(counts: Floats, hours: float, substitutions: float = 0) -> dict[str, Any]:
    hits, false_alarms, misses = counts
    return rates(hits, false_alarms, misses) | {
        "error_rate": float(error_rate(hits, false_alarms, misses, substitutions)) if hits + misses else None,
        "false_alarms_per_hour": float(false_alarms / hours) if hours > 0 else None,
    }


def tally(rows: Ints, columns: Ints, shape: tuple[int, int], weights: Floats | None = None) -> Floats:
    """Return a table that counts each (row, column), or adds up their weights."""
    flat = np.bincount(rows * shape[1] + columns, weights, minlength=shape[0] * shape[1])
    return flat.reshape(shape).astype(np.float64, copy=False)


def ratio(part: ArrayLike, whole: ArrayLike, undefined: float = 0.0) -> Floats:
    """Return `part / whole`, or `undefined` where the whole is 0."""
    empty = np.equal(whole, 0)
    return np.where(empty, undefined, np.divide(part, np.where(empty, 1, whole)))


def precision(hits: ArrayLike, false_alarms: ArrayLike) -> Floats:
    """Return the share of detections that are right.

    Parameters
    ----------
    hits, false_alarms
        Counts of any one shape.

    Returns
    -------
    array
        Of that shape, with 0 where there is no detection.

    Examples
    --------
    >>> precision([3, 0], [1, 0]).tolist()
    [0.75, 0.0]
    """
    return ratio(hits, np.add(hits, false_alarms))


def recall(hits: ArrayLike, misses: ArrayLike) -> Floats:
    """Return the share of the reference that was found.

    Parameters
    ----------
    hits, misses
        Counts of any one shape.

    Returns
    -------
    array
        Of that shape, with 0 where the reference has nothing.

    Examples
    --------
    >>> recall([3, 0], [1, 4]).tolist()
    [0.75, 0.0]
    """
    return ratio(hits, np.add(hits, misses))


def f1(hits: ArrayLike, false_alarms: ArrayLike, misses: ArrayLike) -> Floats:
    """Return the harmonic mean of precision and recall.

    Parameters
    ----------
    hits, false_alarms, misses
        Counts of any one shape.

    Returns
    -------
    array
        Of that shape, with 0 where there is no hit.

    Examples
    --------
    >>> f1([3, 0], [1, 0], [1, 4]).tolist()
    [0.75, 0.0]
    """
    return ratio(hits, np.add(hits, np.add(false_alarms, misses) / 2))


def macro_f1(hits: ArrayLike, false_alarms: ArrayLike, misses: ArrayLike) -> Floats:
    """Return the mean F1 of the classes that occur on either side.

    Parameters
    ----------
    hits, false_alarms, misses
        Counts of shape (..., n_classes).

    Returns
    -------
    array
        Without the last axis.

    Examples
    --------
    >>> float(macro_f1([3, 0, 0], [1, 0, 0], [1, 4, 0]))
    0.375
    """
    occurs = np.add(hits, np.add(false_alarms, misses)) > 0
    return ratio(f1(hits, false_alarms, misses).sum(-1), occurs.sum(-1))


def error_rate(hits: ArrayLike, false_alarms: ArrayLike, misses: ArrayLike, substitutions: ArrayLike = 0) -> Floats:
    """Return the errors for each item of the reference.

    Parameters
    ----------
    hits, false_alarms, misses
        Counts of any one shape.
    substitutions
        How many false alarms went with a miss of another class. Each such pair is one error.

    Returns
    -------
    array
        Of that shape, with NaN where the reference has nothing.

    Examples
    --------
    >>> float(error_rate(3, 2, 1, substitutions=1))
    0.5
    """
    return ratio(np.subtract(np.add(false_alarms, misses), substitutions), np.add(hits, misses), np.nan)
