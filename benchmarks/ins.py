"""INS against the plain NumPy reference: the exact test and the feature, on 400 ms frames at 44.1 kHz."""

import runpy
from pathlib import Path

from timing import in_turn

from earmark.audio import read
from earmark.features import extract
from earmark.features.ins import Ins, stationarity


def measure(data: Path) -> list[tuple[str, str, float, float]]:
    """Return (job, peer, our seconds, the peer's seconds) on one core."""
    reference = runpy.run_path(str(data / "reference" / "reference.py"))
    samples, sample_rate = read(data / "data" / "esc10" / "sea_waves" / "1-91359-B.ogg")
    grid = Ins().grid(sample_rate)
    frame = samples[: grid.frame_samples]
    peer, exact, feature = in_turn(
        lambda: [reference["ins"](frame.astype(float), scale) for scale in reference["SCALES"]],
        lambda: stationarity(frame, jobs=1),
        lambda: extract(samples, sample_rate, "ins"),
        repeats=3,
    )
    return [
        ("Stationarity test of 400 ms, nine scales", "NumPy reference", exact, peer),
        ("INS feature, one frame, nine scales", "NumPy reference", feature / grid.count(len(samples)), peer),
    ]
