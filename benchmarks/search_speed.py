"""How fast the search index is made and ranked, and how much room it takes.

    python benchmarks/run.py DATA search_speed      indexing beside the 8-bit YAMNet, which EARMARK_TEST_YAMNET names
    python benchmarks/search_speed.py DATA HOURS    rankings of that much audio, and the peak memory

The long card is one recording of ten minutes under many names. Each is scanned in its own right, but they share their
place on disk.
"""

import os
import resource
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import soundfile
from timing import best_of, in_turn

import earmark
from earmark.audio import read
from earmark.support.graph import run_graph

sys.path.append(str(Path(__file__).parents[1] / "tests"))

MINUTES, RATE = 10, 44_100


def write_audio(data, path):
    clips = sorted(data.glob("data/esc10/*/*.ogg"))[::3][: 12 * MINUTES]
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for seed, clip in enumerate(clips):
            samples = read(clip)[0]
            file.write(0.5 * samples + np.random.default_rng(seed).normal(0, 0.002, len(samples)))
    return path


def measure(data):
    from yamnet import RATE as YAMNET_RATE, yamnet_graph

    graph, rows = yamnet_graph(os.environ["EARMARK_TEST_YAMNET"]), []

    def embed(path):
        for minute in np.array_split(read(path, rate=YAMNET_RATE)[0], MINUTES):
            run_graph(graph, minute, "output_1")

    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("wav", "flac"):
            path = write_audio(data, Path(folder, f"audio.{suffix}"))
            jobs = (
                lambda path=path: earmark.open_index(path, tempfile.mkdtemp(dir=folder), jobs=1),
                lambda path=path: embed(path),
            )
            ours, theirs = in_turn(*jobs, repeats=3)
            rows.append((f"index {MINUTES} min of {suffix.upper()}", "YAMNet, 8-bit", ours, theirs))
    return rows


def rankings(data, hours):
    with tempfile.TemporaryDirectory() as name:
        first, store = write_audio(data, Path(name, "audio.wav")), Path(name, "index")
        earmark.open_index(first, store)
        print(f"{sum(file.stat().st_size for file in store.iterdir()) / 1e6 * 60 / MINUTES:.2f} MB an hour")
        for number in range(round(hours * 60 / MINUTES)):
            (folder := Path(name, "card", str(number))).mkdir(parents=True)
            (folder / first.name).hardlink_to(first)
        earmark.open_index(Path(name, "card"), store, jobs=1)
        started = perf_counter()
        index = earmark.open_index(Path(name, "card"), store)
        print(f"{index}: opened in {perf_counter() - started:.2f} s")
        for seconds in (0.2, 5):
            answers = [earmark.Event(5 * n, 5 * n + seconds, "sound", filename="0/audio.wav") for n in range(5)]
            answers += [replace(each, verdict=["yes", "no"][n % 2]) for n, each in enumerate(index.ask(answers, 100))]
            index.search(answers[:-6])
            for job, rank, counts in [("ask 20", index.ask, (-5, -4, -3)), ("top 100", index.search, (-2, -1, None))]:
                taken = median(best_of(partial(rank, answers[:count]), 1) for count in counts)  # each with a new answer
                print(f"a sound of {seconds} s, after 100 answers, {job}: {taken:.2f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f} MB")


if __name__ == "__main__":
    rankings(Path(sys.argv[1]), float(sys.argv[2])) if len(sys.argv) == 3 else sys.exit(__doc__)
