"""Making a classifier's confidence equal its chance of being right."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from earmark.support.arrays import Bools, Floats, Ints

_BINS = 10


def fit_temperature(scores: Floats, targets: Ints) -> float:
    """Return the divisor that makes held-out scores' softmax fit best (Guo et al. 2017).

    A score of minus infinity marks a class that the scoring model had not seen. The targets are softened by Laplace's
    rule, as in Platt scaling, so that ten clips without a mistake give a confidence of 11/12 and not certainty.
    """
    known = np.isfinite(scores)
    usable = known[np.arange(len(scores)), targets] & (known.sum(axis=1) > 1)
    if not usable.any():
        return 1.0
    scores, known, right = scores[usable], known[usable], scores[usable, targets[usable]]
    wrong = (scores.sum(axis=1, where=known) - right) / (known.sum(axis=1) - 1)
    expected = right + (wrong - right) / (len(scores) + 2)

    def loss(log_temperature: float) -> float:
        temperature = np.exp(log_temperature)
        return float(np.mean(logsumexp(scores / temperature, axis=1) - expected / temperature))

    return float(np.exp(minimize_scalar(loss, bounds=(-7, 7), method="bounded").x))


def calibration_error(confidences: Floats, right: Bools) -> float:
    """Return the mean gap between confidence and accuracy over ten equal ranges of confidence, weighted by clips.

    Examples
    --------
    >>> calibration_error(np.array([0.75, 0.75]), np.array([True, False]))
    0.25
    """
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(confidences))
