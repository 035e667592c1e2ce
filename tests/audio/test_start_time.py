import struct

import numpy as np
import pytest

from earmark.audio import probe


def started(path):
    time = probe(path).start_time
    return time and time.isoformat()


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("20240528_100000", ""),
        ("SMA01234_20240528_100000", ""),
        ("24526B065D325963_20240528_100000T", ""),
        ("SM4_12345678_20240528_100000_000", ""),
        ("SITE__0__20240528$100000", ""),
        ("20240528100000", ""),
        ("20240528_100000123", ""),
        ("pond 2024-05-28 10.00.00", ""),
        ("2024-05-28_10h00m00s", ""),
        ("20240528_100000-0500", ""),
        ("20240528_100000Zoom", ""),
        ("20240528T100000Z", "+00:00"),
        ("AMAR123.20240528T100000.25Z", ".250000+00:00"),
        ("20240528_100000_UTC", "+00:00"),
        ("20240528_100000_UTC-3", "-03:00"),
        ("20240528T100000-0500_site", "-05:00"),
        ("SWIFT_20240528_100000+0530", "+05:30"),
        ("20241328_100000", None),
        ("20240528_250000", None),
        ("12340528_100000", None),
        ("240528_100000", None),
        ("dawn", None),
    ],
)
def test_names(save, stem, expected):
    assert started(save(f"{stem}.wav", np.zeros(10))) == (
        expected if expected is None else f"2024-05-28T10:00:00{expected}"
    )


def comment(text):
    return b"LIST", b"INFOICMT" + struct.pack("<I", 100) + text.ljust(100, b"\0")


def bext(text):
    return b"bext", bytes(320) + text + bytes(264)


@pytest.mark.parametrize(
    ("stem", "chunk", "expected"),
    [
        ("x", comment(b"Recorded at 03:04:05 01/02/2023 (UTC) by AudioMoth 1"), "2023-02-01T03:04:05+00:00"),
        ("x", comment(b"Recorded at 03:04:05 01/02/2023 (UTC-3:30) by AudioMoth 1"), "2023-02-01T03:04:05-03:30"),
        ("x", comment(b"Recorded at 03:04:05 01/02/2023 (UTC+10) during deployment"), "2023-02-01T03:04:05+10:00"),
        ("x", comment(b"Recorded at 03:04:05 01/02/2023 by AudioMoth 1"), "2023-02-01T03:04:05"),
        ("x", (b"guan", b"GUANO|Version: 1.0\nTimestamp: 2023-02-01T03:04:05.5\n"), "2023-02-01T03:04:05.500000"),
        ("20240528_100000", (b"guan", b"A:1\nTimestamp:2023-02-01 03:04:05-4:00"), "2023-02-01T03:04:05-04:00"),
        ("x", bext(b"2023:02:0103-04-05"), "2023-02-01T03:04:05"),
        ("x", bext(b"0000-00-0000:00:00"), None),
        ("20240528_100000", bext(b"2025-02-0103:04:05"), "2024-05-28T10:00:00"),
    ],
)
@pytest.mark.parametrize("before_audio", [True, False])
def test_recorders_notes(save, stem, chunk, expected, before_audio):
    path = save(f"{stem}.wav", np.zeros(10))
    data, (name, body) = path.read_bytes(), chunk
    packed = name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
    chunks = data[12:36] + packed + data[36:] if before_audio else data[12:] + packed
    path.write_bytes(b"RIFF" + struct.pack("<I", len(chunks) + 4) + b"WAVE" + chunks)
    assert started(path) == expected
