"""The compiled FLAC decoder gives exactly what libsndfile does, and leaves to it whatever is in doubt."""

import numpy as np
import pytest
import soundfile

from earmark.audio import read, read_blocks, reading
from earmark.audio.flac import flac_blocks
from earmark.errors import AudioError


def quick(path, start=0, stop=1 << 30, block_samples=20_000):
    blocks = list(flac_blocks(path, start, stop, block_samples))
    assert all(0 < len(block) <= block_samples for block in blocks)
    return np.concatenate(blocks) if blocks else np.empty((0, 1))


def usual(path):
    return soundfile.read(path, dtype="float32", always_2d=True)[0]


@pytest.fixture
def varied(sound):
    """Make sound that takes every kind of subframe: tones, silence, an offset, loud noise, coarse steps and clicks."""

    def varied(channels):
        rng, samples = np.random.default_rng(1), sound(70_001, channels)
        samples[15_000:25_000], samples[25_000:34_000] = 0, -0.25
        samples[34_000:43_000] = rng.uniform(-1, 1, (9000, channels))
        samples[43_000:53_000] = np.round(samples[43_000:53_000] * 64) / 64
        samples[55_000:62_000] *= 1e-4
        samples[55_000:62_000:997] = 0.9
        samples[62_000:, -1] *= 0.8
        return samples

    return varied


@pytest.mark.parametrize("level", [0.0, 0.6, 1.0])
@pytest.mark.parametrize("subtype", ["PCM_S8", "PCM_16", "PCM_24"])
@pytest.mark.parametrize(("channels", "rate"), [(1, 44_100), (2, 250_000), (3, 11_025), (8, 12_000)])
def test_it_equals_libsndfile(save, varied, channels, rate, subtype, level):
    path = save("x.flac", varied(channels), rate, subtype=subtype, compression_level=level)
    assert np.array_equal(quick(path), expected := usual(path))
    for start, stop in [(1, 2), (4095, 4097), (4096, 30_000), (33_333, 70_001), (70_000, 80_000)]:
        assert np.array_equal(quick(path, start, stop), expected[start:stop])


@pytest.mark.parametrize("mode", ["indep", "left_side", "right_side", "mid_side"])
@pytest.mark.parametrize(("order", "frame"), [(1, 192), (11, 1000), (32, 4608)])
def test_it_reads_another_encoders_files(tmp_path, varied, mode, order, frame):
    av, path = pytest.importorskip("av"), tmp_path / "x.flac"
    options = {"ch_mode": mode, "min_prediction_order": order, "max_prediction_order": order, "frame_size": frame}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("flac", 16_000, {key: str(value) for key, value in options.items()}, format="s32")
        sound = av.AudioFrame.from_ndarray(varied(2).T.copy(), format="fltp", layout="stereo")
        sound.sample_rate, sound.pts = 16_000, 0
        container.mux([*stream.encode(sound), *stream.encode(None)])
    assert np.array_equal(quick(path), usual(path))


def packed(*fields):
    bits = "".join(f"{value % (1 << width):0{width}b}" for value, width in fields)
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))


def with_checksum(data, polynomial, width):
    crc = int.from_bytes(data) << width
    while crc >> width:
        crc ^= polynomial << (crc.bit_length() - width - 1)
    return data + crc.to_bytes(width // 8)


def test_frames_of_varying_length_with_plain_residuals(tmp_path):
    """No encoder at hand writes either."""
    steps = np.random.default_rng(0).integers(-16, 16, 60).tolist()
    data = b"fLaC\x80\0\0\x22" + packed((16, 16), (40, 16), (0, 48), (8000, 20), (0, 3), (15, 5), (60, 36), (0, 128))
    for first, stop in [(0, 40), (40, 60)]:
        head = with_checksum(packed((0xFFF9, 16), (6, 4), (0, 12), (first, 8), (stop - first - 1, 8)), 0x107, 8)
        body = packed(
            (9 << 1, 8), (1000, 16), (0, 6), (15, 4), (5, 5), *((step, 5) for step in steps[first + 1 : stop])
        )
        data += with_checksum(head + body, 0x18005, 16)
    (path := tmp_path / "x.flac").write_bytes(data)
    assert quick(path)[1, 0] * 32_768 == 1000 + steps[1]
    assert np.array_equal(quick(path), usual(path))
    assert np.array_equal(quick(path, 45), usual(path)[45:])


def test_it_stops_before_any_damage(save, varied):
    path, rng = save("x.flac", varied(2)), np.random.default_rng(0)
    data, expected = path.read_bytes(), usual(path)
    for trial in range(200):
        at, n_bytes = rng.integers(200, len(data) - 64), rng.integers(1, 64)
        junk = bytes(byte ^ 0x10 for byte in data[at : at + n_bytes]) if trial % 2 else rng.bytes(n_bytes + 4)
        path.write_bytes(data[:at] + junk + (data[at + n_bytes :] if trial % 5 else bytes(500)))
        found = quick(path)
        assert len(found) < len(expected)
        assert not len(found) or np.array_equal(found, expected[: len(found)])


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_a_long_file_reads_as_a_short_one_does(save, varied, monkeypatch, channels):
    path = save("x.flac", varied(channels))
    expected = read(path)[0]
    monkeypatch.setattr(reading, "_LONG_FLAC_SAMPLES", 1)
    for block_samples in (1000, 1 << 16):  # the first is too small for a frame
        blocks = read_blocks(path, start=5000, stop=69_000, block_samples=block_samples)
        assert np.array_equal(np.concatenate(list(blocks)), expected[5000:69_000])

    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(AudioError, match="is damaged: only") as quickly:
        read(path)
    monkeypatch.undo()
    with pytest.raises(AudioError) as usually:
        read(path)
    assert str(quickly.value) == str(usually.value)
