"""The default classifier: ridge regression on the classes, with each class and each kind of statistic weighed alike."""

import numpy as np
from sklearn.linear_model import RidgeClassifier

from earmark.support.arrays import Floats, Ints
from earmark.training.graphs import build_graph, for_each_class

PENALTY = 0.4
"""Against vectors whose mean squared length is 1. It does not grow with the clips, so more of them loosen the fit."""

SHARED_VARIANCE = 0.1
USUAL_SHARE = 0.95

# A linear model grows surer the further a clip lies from all that it has heard. Dividing by the squared distance,
# once that is beyond the usual, turns this around and leaves the label as it was.
_STEPS = """
    centred = Sub(vectors, mean)
    scaled = Mul(centred, scale)
    plain = Gemm(scaled, weights, bias)
    axes = Constant<value_ints = [1]>()
    distance = ReduceSumSquare(scaled, axes)
    beyond = Max(distance, usual)
    trust = Div(usual, beyond)
    scores = Mul(plain, trust)
"""


def fit_linear(vectors: Floats, targets: Ints, part_sizes: list[int]) -> bytes:
    """Return the graph of a classifier for vectors that are made of parts of these sizes."""
    mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    scaled = vectors - mean
    variances = np.einsum("ij,ij->j", scaled, scaled) / len(scaled)
    scale = np.concatenate([_scale(part) for part in np.split(variances, np.cumsum(part_sizes)[:-1])])
    scaled *= (scale := scale / len(part_sizes) ** 0.5)
    usual = max(np.quantile(np.einsum("ij,ij->i", scaled, scaled), USUAL_SHARE), 1.0)
    ridge = RidgeClassifier(PENALTY, class_weight="balanced", solver="cholesky", copy_X=False).fit(scaled, targets)
    weights, bias = for_each_class(ridge.coef_, ridge.intercept_)
    return build_graph(_STEPS, mean=mean, scale=scale, weights=weights, bias=bias, usual=usual)


def _scale(variances: Floats) -> Floats:
    """Give a part a total variance of 1. Its columns share some variance, so that a nearly constant one stays small."""
    if variances.max() < 1e-10:
        return np.zeros_like(variances)
    shared = variances + SHARED_VARIANCE * variances.mean()
    scale: Floats = 1 / np.sqrt(shared * np.sum(variances / shared))
    return scale
