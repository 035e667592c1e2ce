"""Small ONNX graphs written out by hand."""

import numpy as np
from numpy.typing import ArrayLike
from onnx import numpy_helper, parser

from earmark.support.arrays import Floats


def build_graph(steps: str, **constants: ArrayLike) -> bytes:
    """Return the graph whose `steps`, in ONNX's text syntax, lead from `vectors` to `scores`."""
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["": 18]>'
        f"classifier (float[clips, columns] vectors) => (float[clips, classes] scores) {{ {steps} }}"
    )
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value, np.float32), name) for name, value in constants.items()
    )
    return bytes(model.SerializeToString())


def for_each_class(weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """Return a column of weights and a bias for each class, where scikit-learn keeps only one for two classes."""
    if np.size(bias) > 1:
        return weights.T, bias
    return np.outer(weights, [-1, 1]), bias * np.array([-1, 1])
