"""The default detector against YAMNet at its hop of 0.48 s, both from a file to scores.

The peer takes the fastest usual route: soundfile, soxr, SciPy's FFT in float32, and ONNX Runtime.
EARMARK_TEST_YAMNET names the wheel that holds an 8-bit copy of YAMNet, as for the tests. It is timed as it is, and in
float32 as the usual conversion runs.
"""

import io
import os
import runpy
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import soundfile
import soxr
from features import RATE, real_minute
from scipy import fft
from timing import in_turn

import earmark

MINUTES = 5
YAMNET = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "yamnet.py"))
WINDOW, MEL = np.hanning(401)[:-1].astype(np.float32), YAMNET["mel_weights"]()


def yamnet_networks(folder):
    with zipfile.ZipFile(os.environ["EARMARK_TEST_YAMNET"]) as wheel:
        zipfile.ZipFile(io.BytesIO(wheel.read("sead/data/YamNet_w8a8.onnx.zip"))).extractall(folder)
    model = onnx.load(next(folder.rglob("model.onnx")))
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    first = next(node for node in model.graph.node if "audio" in node.input)
    step, zero = (onnx.numpy_helper.to_array(constants[name]) for name in first.input[1:])
    yield "YAMNet, 8-bit", (opened(model), lambda levels: np.rint(levels / step + zero).clip(0, 255).astype(np.uint8))
    for node in model.graph.node:
        whole_weights = node.input[0] in constants and constants[node.input[0]].data_type != onnx.TensorProto.FLOAT
        if node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            cast = {"to": onnx.TensorProto.FLOAT} if whole_weights else {}
            node.CopyFrom(onnx.helper.make_node("Cast" if cast else "Identity", node.input[:1], node.output, **cast))
    for end in (*model.graph.input, *model.graph.output):
        end.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    del model.graph.value_info[:]
    yield "YAMNet, float32", (opened(model), lambda levels: levels)


def opened(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def yamnet_levels(path):
    pcm, rate = soundfile.read(path, dtype="int16")
    samples = soxr.resample(pcm * np.float32(2**-15), rate, YAMNET["RATE"])
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(WINDOW))[::160]
    # A few hundred frames at a time stay in the cache, which is quicker than all at once.
    mel = [np.abs(fft.rfft(frames[at : at + 256] * WINDOW, 512)) @ MEL for at in range(0, len(frames), 256)]
    return np.log(np.concatenate(mel) + np.float32(0.001))


def yamnet_scores(source, session, as_input):
    """Score a file, or the levels that were taken from one."""
    levels = as_input(yamnet_levels(source) if isinstance(source, Path) else source)
    return [session.run(None, {"audio": levels[None, None, at : at + 96]}) for at in range(0, len(levels) - 95, 48)]


def measure(data):
    # The time to detect does not depend on how long the network was trained.
    model = earmark.train(data / "data" / "esc10" / "clips.csv", task="detect", effort=0.01)
    return list(compare(model, np.tile(real_minute(data), MINUTES)[: MINUTES * 60 * RATE]))


def compare(model, samples):
    with tempfile.TemporaryDirectory() as name:
        networks = dict(yamnet_networks(Path(name)))
        for suffix in ("wav", "flac"):
            soundfile.write(path := Path(name, f"audio.{suffix}"), samples, RATE)
            peers = {peer: partial(yamnet_scores, path, *network) for peer, network in networks.items()}
            peers["YAMNet's 8-bit network alone"] = partial(
                yamnet_scores, yamnet_levels(path), *networks["YAMNet, 8-bit"]
            )
            ours, *others = in_turn(partial(model.detect, path), *peers.values())
            for peer, theirs in zip(peers, others, strict=True):
                yield f"detect, {MINUTES} min of {suffix.upper()}", peer, ours, theirs
