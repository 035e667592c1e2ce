"""The linear support vector machine of Zucatelli, Barioni and Salles (2023)."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from earmark.support.arrays import Floats, Ints
from earmark.training.graphs import build_graph, for_each_class


def fit_svm(vectors: Floats, targets: Ints) -> bytes:
    """Return the graph of a one-against-the-rest SVM with an L2 penalty and C = 1, on standardised columns."""
    scaler = StandardScaler()
    # Columns that nearly repeat each other can keep the solver from its tolerance, which a user can do nothing about.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=1.0, random_state=0).fit(scaler.fit_transform(vectors.astype(np.float64)), targets)
    weights, bias = for_each_class(svm.coef_ / scaler.scale_, svm.intercept_)
    steps = "centred = Sub(vectors, mean)  scores = Gemm(centred, weights, bias)"
    return build_graph(steps, mean=scaler.mean_, weights=weights, bias=bias)
