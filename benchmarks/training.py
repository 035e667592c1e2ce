"""The CPU time to train the default detector and to detect with it, against another release, side by side.

    python benchmarks/training.py SCENES OTHER_SRC

SCENES holds train/ and test/, and OTHER_SRC is the src folder of the release to compare with. Needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def cpu_seconds(source, cache, *arguments):
    environment = os.environ | {"PYTHONPATH": str(source), "EARMARK_CACHE": str(cache), "OMP_NUM_THREADS": "1"}
    before = os.times()
    command = [sys.executable, "-m", "earmark", *map(str, arguments), "--jobs", "1"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def measure(source, scenes):
    with tempfile.TemporaryDirectory() as name:
        cache, model = Path(name, "cache"), Path(name, "model.earmark")
        training = cpu_seconds(source, cache, "train", scenes / "train", "-o", model)
        return training, min(cpu_seconds(source, cache, "detect", model, scenes) for _ in range(3))


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        ours, theirs = pool.map(measure, [Path(__file__).parents[1] / "src", sys.argv[2]], [Path(sys.argv[1])] * 2)
    for job, own, other in zip(("train", "detect"), ours, theirs, strict=True):
        print(f"{job}: {own:.1f} s against {other:.1f} s, a ratio of {own / other:.2f}")
