import sys
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import soundfile
from onnx import numpy_helper, parser
from yamnet import PATCH_HOP_SAMPLES, PATCH_SAMPLES, RATE, mel_weights, yamnet_or_skip

from earmark import audio
from earmark.errors import InputError, MissingExtraError, ModelError
from earmark.features import FeatureStream, extract, parse_spec, rows_of
from earmark.model import load
from earmark.support.graph import open_graph
from earmark.training import train

NOISE = np.random.default_rng(0).normal(0, 0.1, 3 * RATE).astype(np.float32)


def network(axes="n", outputs=("embedding",), kind="float"):
    """A graph whose first output is a waveform's mean square and length, and whose second is minus that."""
    declared = ", ".join(f"float[2] {name}" for name in outputs)
    return parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 18]> g ({kind}[{axes}] waveform) => ({declared})'
        "<int64[1] flat = {1}> {"
        "  x = Cast<to = 1>(waveform)  squares = Mul(x, x)  mean = ReduceMean(squares)  power = Reshape(mean, flat)"
        "  size = Size(x)  count = Cast<to = 1>(size)  length = Reshape(count, flat)"
        f" {outputs[0]} = Concat<axis = 0>(power, length)"
        + "".join(f" {name} = Neg({outputs[0]})" for name in outputs[1:])
        + "}"
    )


@pytest.fixture
def saved(tmp_path):
    def saved(model=None, name="net.onnx"):
        onnx.save(model or network(), tmp_path / name)
        return tmp_path / name

    return saved


@pytest.fixture(autouse=True)
def downloads(monkeypatch, saved):
    """Stands in for the hub, and lists what was asked of it."""
    asked = []

    def download(repository, filename):
        assert hub.constants.HF_HUB_ETAG_TIMEOUT * 1000 < 2**31  # milliseconds, as the system's timer counts them
        asked.append((repository, filename))
        if repository != "owner/name":
            raise OSError("404\nnot found")
        return str(saved())

    hub = SimpleNamespace(hf_hub_download=download, constants=SimpleNamespace(HF_HUB_ETAG_TIMEOUT=1_500_000_000))
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    return asked


@pytest.mark.parametrize("axes", ["n", "batch, n", "1, 1, n", "1, 15600"])
def test_a_row_is_the_networks_answer_to_its_frame(saved, axes):
    features = extract(NOISE, RATE, f"encoder({saved(network(axes))})")
    frames = [NOISE[start : start + PATCH_SAMPLES] for start in range(0, 5 * PATCH_HOP_SAMPLES, PATCH_HOP_SAMPLES)]
    np.testing.assert_allclose(features.values, [[np.mean(frame**2), PATCH_SAMPLES] for frame in frames], rtol=1e-4)
    np.testing.assert_allclose(features.times, 0.4875 + 0.48 * np.arange(5))


def test_rate_and_timing_are_settings(saved):
    times = np.arange(2 * 44_100) / 44_100
    chord = np.sin(2 * np.pi * 1000 * times) + np.sin(2 * np.pi * 6000 * times)
    features = extract(chord / 2, 44_100, f"encoder({saved()},rate=8000,frame=0.5,hop=0.25)")
    np.testing.assert_allclose(features.values, [[0.125, 4000]] * 7, rtol=0.01)  # the upper tone is gone
    np.testing.assert_allclose(features.times, 0.25 * np.arange(1, 8))


@pytest.mark.parametrize(
    ("outputs", "setting", "sign"),
    [(("a", "b"), ",output=b", -1), (("a", "b"), ",output=0", 1), (("scores", "Embeddings"), "", -1)],
)
def test_the_output_is_chosen_by_name_or_index(saved, outputs, setting, sign):
    spec = f"encoder({saved(network(outputs=outputs))}{setting})"
    assert extract(NOISE, RATE, spec).values[0, 1] == sign * PATCH_SAMPLES


@pytest.mark.parametrize("setting", ["", ",output=c", ",output=2"])
def test_an_unclear_output_is_refused_with_the_choices(saved, setting):
    with pytest.raises(InputError, match="output=NAME, one of a, b"):
        parse_spec(f"encoder({saved(network(outputs=('a', 'b')))}{setting})")


@pytest.mark.parametrize("model", [network("1, 1, 96, 64"), network("8000"), network(kind="uint8")])
def test_a_network_that_takes_something_else_is_refused_with_what_it_takes(saved, model):
    with pytest.raises(ModelError, match=r"encoder: the network takes \w+\(\w+\) of shape \[.*frame and rate"):
        parse_spec(f"encoder({saved(model)})")


@pytest.mark.parametrize("block_samples", [777, 20_000])
def test_blocks_equal_the_whole_when_joined_and_resampled(saved, block_samples):
    spec = parse_spec(f"logmel+encoder({saved()})")
    blocks = np.split(NOISE, range(block_samples, len(NOISE), block_samples))
    whole = extract(NOISE, 11_025, spec)
    np.testing.assert_array_equal(np.concatenate(list(rows_of(blocks, FeatureStream(spec, 11_025)))), whole.values)
    alone = extract(NOISE, 11_025, f"encoder({saved()})")
    nearest = np.abs(whole.times[:, None] - alone.times).argmin(axis=1)
    np.testing.assert_array_equal(whole.values[:, 40:], alone.values[nearest])


@pytest.mark.parametrize(
    ("output", "setting", "warns"),
    [("logits", "", True), ("logits", ",output=logits", False), ("embedding", "", False)],
)
def test_a_lone_output_that_may_be_class_scores_is_pointed_out(saved, caplog, output, setting, warns):
    parse_spec(f"encoder({saved(network(outputs=(output,)))}{setting})")
    assert ("may hold class scores" in caplog.text) == warns


def test_each_frame_can_be_scaled_to_a_peak(saved):
    square = np.resize([0.3, 0.1], RATE)
    spec = f"encoder({saved()},frame=0.5,hop=0.5,peak=0.25)"
    np.testing.assert_allclose(
        extract(np.r_[square / 100, square, 0 * square], RATE, spec).values[:, 0], [0.0625] * 4 + [0] * 2, rtol=1e-3
    )


def test_a_short_clip_is_padded_to_a_frame(saved):
    values = extract(NOISE[:1560], RATE, f"encoder({saved()})").values
    np.testing.assert_allclose(values, [[np.mean(NOISE[:1560] ** 2) / 10, PATCH_SAMPLES]], rtol=1e-4)


def test_a_path_may_hold_commas_brackets_and_plus_signs(saved):
    path = saved(name="net (v2), small+fast.onnx")
    assert len(parse_spec(f"encoder({path},hop=0.2)+logmel").names()) == 42


def test_the_network_travels_in_the_model_file_without_its_path(saved, tmp_path):
    for index in range(6):
        (folder := tmp_path / "clips" / ["click", "steady"][index % 2]).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{index}.wav", np.roll(NOISE, index)[: [200, RATE][index % 2]], RATE)
    path = saved(name="private-name.onnx")
    train(tmp_path / "clips", features=f"encoder({path})", jobs=1).save(tmp_path / "m.earmark")
    path.unlink()
    content = (tmp_path / "m.earmark").read_bytes()
    assert b"private-name" not in content
    assert tmp_path.name.encode() not in content
    model = load(tmp_path / "m.earmark")
    assert [model.classify(NOISE[-n:], RATE).label for n in (200, RATE)] == ["click", "steady"]


def test_weights_in_another_file_are_refused(tmp_path, monkeypatch):
    model = network()
    model.graph.initializer.append(numpy_helper.from_array(np.zeros(1000, np.float32), "weights"))
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="weights.data")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match=r"net\.onnx: the network keeps weights in another file"):
        parse_spec("encoder(net.onnx)")


def test_a_file_that_is_no_network_is_refused(tmp_path):
    (tmp_path / "net.onnx").write_text("version https://git-lfs.example/spec/v1")
    with pytest.raises(ModelError, match=r"net\.onnx: ONNX Runtime cannot load"):
        parse_spec(f"encoder({tmp_path / 'net.onnx'})")


def test_a_hub_file_is_fetched_once(downloads):
    assert extract(NOISE, RATE, "encoder(hf:owner/name/onnx/net.onnx)").values.shape == (5, 2)
    assert downloads == [("owner/name", "onnx/net.onnx")]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("encoder", "needs a network"),
        ("encoder(owner/name/net.onnx)", "no such file"),
        ("encoder(hf:owner/name)", "hf:OWNER/NAME/FILE"),
    ],
)
def test_nothing_downloads_unless_asked(downloads, spec, message):
    with pytest.raises(InputError, match=message):
        parse_spec(spec)
    assert not downloads


def test_a_failed_download_and_a_missing_library_are_one_line(monkeypatch):
    with pytest.raises(InputError, match=r"hf:owner/other/n\.onnx: cannot be downloaded: 404 not found"):
        parse_spec("encoder(hf:owner/other/n.onnx)")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(MissingExtraError, match=r"\[hub\]"):
        parse_spec("encoder(hf:owner/name/n.onnx)")


@pytest.fixture(scope="module")
def yamnet(tmp_path_factory):
    path = tmp_path_factory.mktemp("yamnet") / "yamnet.onnx"
    path.write_bytes(yamnet_or_skip())
    return path


def outputs(yamnet, waveform):
    return open_graph(yamnet.read_bytes()).run(None, {"waveform": waveform})


def test_the_stand_in_has_yamnets_front_end(yamnet):
    frames = np.lib.stride_tricks.sliding_window_view(NOISE[:PATCH_SAMPLES], 400)[::160] * np.hanning(401)[:-1]
    expected = np.log(np.abs(np.fft.rfft(frames, 512)) @ mel_weights() + 0.001)
    np.testing.assert_allclose(outputs(yamnet, NOISE[:PATCH_SAMPLES])[2], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("n_samples", "n_padded", "n_whole"), [(100, 1, 1), (15_600, 1, 1), (15_601, 2, 1), (23_280, 2, 2), (48_000, 6, 5)]
)
def test_yamnet_needs_no_settings_and_its_padded_frame_is_left_out(yamnet, n_samples, n_padded, n_whole):
    scores, embeddings, _ = outputs(yamnet, NOISE[:n_samples])
    assert (scores.shape, embeddings.shape) == ((n_padded, 521), (n_padded, 1024))
    values = extract(NOISE[:n_samples], RATE, f"encoder({yamnet})").values
    np.testing.assert_allclose(values, embeddings[:n_whole], atol=0.05)


def test_yamnet_hears_a_dog_at_another_rate(yamnet, shared):
    samples, rate = audio.read(sorted((shared / "data/esc10/dog").iterdir())[3])
    animal_dog_and_bark = range(67, 76)
    assert extract(samples, rate, f"encoder({yamnet},output=0)").values.mean(axis=0).argmax() in animal_dog_and_bark
