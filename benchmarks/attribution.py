"""How far the levels of sources are from the truth, in scenes mixed from one fold of a set of clips.

    python benchmarks/attribution.py CLIPS.csv FOLD [DETECTOR]

The error is that of a class's LAE in a scene of 30 s, for classes with at least 3% of the scene's A-weighted energy.
A detector should have been trained on the other folds. A class that it misses in a scene has an infinite error.
"""

import math
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import earmark

LEAST_SHARE = 0.03
N_SCENES, CLIPS_IN_A_CROWD = 100, 10


def errors(scenes, events):
    true = Counter()
    for event in earmark.read_events(scenes / "events.tsv"):
        true[event.filename, event.label] += 10 ** (float(event.columns["true_LAE"]) / 10)
    rows = earmark.levels(scenes, events=events, jobs=1).results
    found = {(row["filename"], row["source"]): row["LAE"] for row in rows}
    return [
        abs(found.get((scene, label), -np.inf) - 10 * np.log10(energy))
        for (scene, label), energy in true.items()
        if energy >= LEAST_SHARE * 10 ** (found[scene, "total"] / 10)
    ]


def main(table, fold, detector=None):
    clips = earmark.load_dataset(table)
    clips = clips.subset(clip for clip in clips.recordings if clip.fold == fold)
    # `mix` crowds its scenes only to use every clip, and every class as often as the largest.
    few = max(Counter(clip.label for clip in clips.recordings).values()) * len(clips.classes) // CLIPS_IN_A_CROWD
    print("| Scenes | Events | Sources | Missed | Median, dB | 90th percentile, dB |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for kind, n_scenes in (("Usual", N_SCENES), ("Crowded", few)):
        by_events = defaultdict(list)
        for seed in range(math.ceil(N_SCENES / n_scenes)):
            with tempfile.TemporaryDirectory() as folder:
                earmark.mix(clips, scenes := Path(folder), scenes=n_scenes, decoys=0, seed=seed)
                by_events["True labels"] += errors(scenes, scenes / "events.tsv")
                if detector and kind == "Usual":
                    by_events["Detections"] += errors(scenes, earmark.detect(detector, scenes, jobs=1).results)
        for name, found in by_events.items():
            median, high = np.percentile(found, [50, 90], method="higher")
            print(
                f"| {kind} | {name} | {len(found)} | {np.isinf(found).sum()} | {median:.2f} | {high:.2f} |", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
