import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from earmark.features import parse_spec
from earmark.model import Decisions, Detector, Frontend, Window


@pytest.fixture(scope="session")
def detector():
    """Hears `low` and `high` as the level of two bands, averaged over nine frames, at every second frame."""
    weights = np.zeros((2, 8, 9), np.float32)
    weights[0, 1], weights[1, 6] = 0.02, 0.02
    nodes = [
        helper.make_node("Add", ["features", "floor"], ["heights"]),
        helper.make_node("Transpose", ["heights"], ["across"]),
        helper.make_node("Unsqueeze", ["across", "axis"], ["batch"]),
        helper.make_node("Conv", ["batch", "weights", "bias"], ["sums"], pads=[5, 3], strides=[2]),
        helper.make_node("Squeeze", ["sums", "axis"], ["logits"]),
        helper.make_node("Transpose", ["logits"], ["down"]),
        helper.make_node("Sigmoid", ["down"], ["scores"]),
    ]
    constants = {"weights": weights, "floor": np.float32([50]), "bias": np.float32([-4, -4]), "axis": np.array([0])}
    graph = helper.make_graph(
        nodes,
        "bands",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["frames", 8])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["steps", 2])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return Detector(
        kind="conv",
        classes=["low", "high"],
        frontend=Frontend(parse_spec("logmel(bands=8)"), 8000),
        graph=helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString(),
        window=Window(2, 5, 3),
        decisions=Decisions((0.5, 0.5), (0, 2), (3, 0)),
    )


@pytest.fixture(scope="session")
def tones():
    """Make six seconds in which `low` sounds from 1 to 3 s and `high` from 2 to 5 s."""

    def tones(rate):
        time = np.arange(6 * rate) / rate
        low = np.sin(2 * np.pi * 520 * time) * ((time > 1) & (time < 3))
        high = np.sin(2 * np.pi * 2300 * time) * ((time > 2) & (time < 5))
        return (0.3 * (low + high) + np.random.default_rng(0).normal(0, 0.003, len(time))).astype(np.float32)

    return tones
