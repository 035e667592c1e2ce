"""Metrics for clips that have one label each, or several."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from earmark.metrics.counts import f1, macro_f1, rates, ratio, tally
from earmark.support.arrays import Floats, Ints


def confusion_matrix(reference: Sequence[str], estimate: Sequence[str], classes: Sequence[str]) -> Ints:
    """Return how many clips of each true class (rows) were given each class (columns).

    Parameters
    ----------
    reference, estimate
        The true and the given label of each clip.
    classes
        Every label that occurs, in the order wanted.

    Returns
    -------
    array
        Counts of shape (n_classes, n_classes).

    Examples
    --------
    >>> confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"], ["cat", "dog"]).tolist()
    [[1, 1], [0, 1]]
    """
    index = {name: position for position, name in enumerate(classes)}
    pairs = [(index[true], index[given]) for true, given in zip(reference, estimate, strict=True)]
    rows, columns = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return tally(rows, columns, (len(classes), len(classes))).astype(np.int64)


def accuracy(confusion: Ints | Floats) -> Floats:
    """Return the share of clips that are right.

    Parameters
    ----------
    confusion
        Counts of shape (..., n_classes, n_classes), with the true class in the rows.

    Returns
    -------
    array
        One value from 0 to 1 for each matrix.

    Examples
    --------
    >>> float(accuracy(np.array([[2, 1], [0, 1]])))
    0.75
    """
    return ratio(confusion.diagonal(0, -2, -1).sum(-1), confusion.sum((-2, -1)))


def balanced_accuracy(confusion: Ints | Floats) -> Floats:
    """Return the mean recall of the classes that have clips.

    Parameters
    ----------
    confusion
        Counts of shape (..., n_classes, n_classes), with the true class in the rows.

    Returns
    -------
    array
        One value from 0 to 1 for each matrix.

    Examples
    --------
    >>> float(balanced_accuracy(np.array([[2, 2], [0, 1]])))
    0.75
    """
    sizes = confusion.sum(-1)
    return ratio(ratio(confusion.diagonal(0, -2, -1), sizes).sum(-1), (sizes > 0).sum(-1))


def clip_scores(reference: Sequence[str], estimate: Sequence[str | None]) -> dict[str, Any]:
    """Return the metrics of clips that have one label each.

    Parameters
    ----------
    reference, estimate
        The true and the given label of each clip. An estimate of None is no answer, and is wrong.

    Returns
    -------
    dict
        `clips`, `unanswered`, `accuracy`, `balanced_accuracy`, `macro_f1`, `classes` and `confusion`, as plain values.

    Examples
    --------
    >>> clip_scores(["cat", "dog"], ["cat", None])["accuracy"]
    0.5
    """
    classes = sorted({label for label in (*reference, *estimate) if label is not None})
    confusion = confusion_matrix(reference, [label or "" for label in estimate], [*classes, ""])
    hits = confusion.diagonal()
    outcomes = np.stack([hits, confusion.sum(0) - hits, confusion.sum(1) - hits])[:, :-1]
    return {
        "clips": len(reference),
        "unanswered": int(confusion[:, -1].sum()),
        "accuracy": float(accuracy(confusion)),
        "balanced_accuracy": float(balanced_accuracy(confusion)),
        "macro_f1": float(macro_f1(*outcomes)),
        "classes": {name: rates(*row) for name, row in zip(classes, outcomes.T, strict=True)},
        "confusion": {"classes": classes, "matrix": confusion[:-1, :-1].tolist()},
    }


def tag_scores(reference: Sequence[Mapping[str, bool | None]], estimate: Sequence[Collection[str]]) -> dict[str, Any]:
    """Return the metrics of clips that may have several labels.

    Parameters
    ----------
    reference
        For each clip, whether each class is heard. A class that is omitted, or None, is not counted there.
    estimate
        The labels that each clip was given.

    Returns
    -------
    dict
        `clips`, `macro_f1`, `micro_f1`, `classes`, and as `accuracy` the share of clips in which every class that
        counts is right.

    Examples
    --------
    >>> report = tag_scores([{"frog": True, "owl": True}, {"owl": False}], [{"frog"}, {"frog"}])
    >>> report["accuracy"], report["classes"]["frog"]["f1"], report["classes"]["owl"]["f1"]
    (0.5, 1.0, 0.0)
    """
    classes = sorted({label for clip in reference for label in clip})
    shape = len(reference), len(classes)
    truth = np.array([[clip.get(label) for label in classes] for clip in reference], float).reshape(shape)
    given = np.array([[label in clip for label in classes] for clip in estimate], bool).reshape(shape)
    outcomes = np.stack([(truth == 1) & given, (truth == 0) & given, (truth == 1) & ~given])
    totals = outcomes.sum(1)
    return {
        "clips": len(reference),
        "accuracy": float(ratio(np.sum(~outcomes[1:].any((0, 2))), len(reference))),
        "macro_f1": float(macro_f1(*totals)),
        "micro_f1": float(f1(*totals.sum(1))),
        "classes": {name: rates(*row) for name, row in zip(classes, totals.T, strict=True)},
    }
