"""Results that take every compiled kernel, saved so that processors can be compared: python -m platforms.kernels OUT"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from compatibility.make import answers

import earmark
from earmark.audio.flac import flac_blocks
from earmark.datasets.decoys import parts
from earmark.metrics import sweeps
from earmark.model import texture
from earmark.model.floors import Floors

COMPATIBILITY = Path(__file__).parent.parent / "compatibility"
RATE = 8000


def results():
    rng = np.random.default_rng(0)
    samples = rng.normal(0, 0.1, 2 * RATE) * np.linspace(0.1, 1, 2 * RATE)
    found = {
        f"{path.parent.name} {path.stem}": answers(earmark.load(path), path.with_name("sounds.flac"))["numbers"]
        for path in sorted(COMPATIBILITY.glob("v*/*.earmark"))
    }
    for spec in ("logmel", "mfcc", "apgd", "log-ins"):
        found[spec] = earmark.extract(samples, RATE, spec).values
    found["blur"] = texture._blur(found["logmel"], 2.0)
    found["floors"] = Floors(0, found["logmel"].shape[1], 10, 30)(found["logmel"])
    found["runs"] = sweeps._runs(np.r_[99, rng.integers(0, 99, 200), 99])
    found["resonance"] = parts._resonate(samples, np.full((RATE, 1), 1.2), np.full((RATE, 1), -0.8))
    recording = COMPATIBILITY / "v1" / "sounds.flac"
    found["flac"] = np.concatenate(list(flac_blocks(recording, 0, 1 << 20, 1 << 16)))
    events = earmark.load(recording.with_name("conv.earmark")).detect(recording)
    rows = earmark.levels(recording, full_scale=120, events=events, bands=True).results
    found["levels"] = [value for row in rows for value in row.values() if isinstance(value, float)]
    with tempfile.TemporaryDirectory() as folder:
        example = replace(events[0], filename=str(recording), confidence=None)
        hits = earmark.search([example], recording, top=3, index=folder).results
    found["search"] = [(hit.onset, hit.offset, hit.confidence) for hit in hits]
    return found


def differences(found, expected):
    """Return the names of the results that differ by more than rounding."""
    return [name for name in expected if not np.allclose(found[name], expected[name], rtol=2e-3, atol=2e-3)]


if __name__ == "__main__":
    np.savez(sys.argv[1], **results())
