"""Time every command, start to finish, and every public function, on small and large inputs.

    python benchmarks/commands.py DETECTOR CLASSIFIER AUDIO_FOLDER [WORD]...

The audio is cut from the recordings in AUDIO_FOLDER. With WORDs, only the lines that hold one are timed. The jobs are
in command_jobs.py, and benchmarks/app.py times the app.
"""

import logging
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import soundfile
from command_jobs import PREPARATIONS, file_jobs, folder_jobs, other_jobs, table_jobs

import earmark
from earmark.audio import find_audio, read

FILES = {
    "1 s": (1, 48_000, 1, "wav"),
    "1 min": (60, 48_000, 1, "wav"),
    "1 h": (3600, 48_000, 1, "wav"),
    "1 h at 16 kHz": (3600, 16_000, 1, "wav"),
    "10 min of stereo FLAC": (600, 96_000, 2, "flac"),
}
CLIPS, CLIP_S, CLIP_RATE = (20, 1000), 2, 48_000
TABLES, EVENTS_EACH, RECORDING_S = (2, 2000), 100, 600


def timed(function):
    """Return the shorter of two runs, or the one run if it is long. Each finds the folder `out` empty."""
    times = []
    while len(times) < 2 and sum(times) < 3:
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        PREPARATIONS.clear()
        start = perf_counter()
        function()
        times.append(perf_counter() - start - sum(PREPARATIONS))
    return min(times)


def command(line, **options):
    arguments, _, source = line.partition(" < ")
    with Path(source or os.devnull).open("rb") as stdin:
        program = [sys.executable, "-m", "earmark", *shlex.split(arguments)]
        if (done := subprocess.run(program, stdin=stdin, capture_output=True, text=True, **options)).returncode:
            sys.exit(f"earmark {line}\n{done.stderr}")


def write_file(sound, seconds, rate, channels, suffix):
    samples = np.resize(sound, seconds * rate)
    columns = [samples, np.roll(samples, 40)][:channels]
    soundfile.write(path := f"{seconds}-{rate}.{suffix}", np.column_stack(columns), rate)
    samples[: 60 * rate].tofile(f"{path}.pcm")
    return path


def write_clips(sound, count):
    for index, start in enumerate(np.linspace(0, len(sound) - CLIP_S * CLIP_RATE, count, dtype=int)):
        (path := Path(str(count), f"class{index % 2}", f"{index}.wav")).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound[start : start + CLIP_S * CLIP_RATE], CLIP_RATE)
    return str(count)


def write_tables(count):
    """Write synthetic detections in hourly recordings at two sites, verdicts on a few, and labels to score against."""
    rng, first = np.random.default_rng(0), datetime(2024, 5, 1)
    names = [f"site{at % 2}/{first + timedelta(hours=at // 2):%Y%m%d_%H%M%S}.wav" for at in range(count)]
    rows = [
        (name, onset, onset + 0.5, f"class{rng.integers(5)}", rng.uniform(0.3, 1))
        for name in names
        for onset in np.sort(rng.uniform(0, RECORDING_S - 1, EVENTS_EACH))
    ]
    asked = [(*row[:4], "yes" if rng.random() < row[4] else "no") for row in rows[:: -(-len(rows) // 1000)]]
    head = "filename onset offset event_label"
    for ending, header, table in [
        ("tsv", f"{head} confidence", rows),
        ("durations.tsv", "filename duration", [(name, RECORDING_S) for name in names]),
        ("verdicts.tsv", f"{head} verdict", asked),
        ("labels.tsv", head, [row[:4] for row in rows if rng.random() < row[4]]),
    ]:
        lines = ("\t".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) for row in table)
        Path(f"events{count}.{ending}").write_text("\n".join([header.replace(" ", "\t"), *lines, ""]), "utf-8")
    return f"events{count}"


def inputs(source):
    """Write each input, and yield its name and its jobs."""
    sound = np.concatenate([read(file.path, rate=CLIP_RATE)[0] for file in find_audio(source)])
    sound = (sound.clip(-1, 1) * 32_767).astype("<i2")
    soundfile.write("example.wav", sound[:CLIP_RATE], CLIP_RATE)
    for title, (seconds, rate, *rest) in FILES.items():
        yield title, file_jobs(write_file(sound, seconds, rate, *rest), seconds, rate)
    for count in CLIPS:
        yield f"{count:,} clips", folder_jobs(write_clips(sound, count), count)
    for count in TABLES:
        yield f"{count * EVENTS_EACH:,} events", table_jobs(write_tables(count))
    yield "no input", other_jobs()


def main(detector, classifier, source, *words):
    models, source = {"d": earmark.load(detector), "c": earmark.load(classifier)}, Path(source).resolve()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["EARMARK_CACHE"] = str(Path(folder, "out", "cache"))
        for name, model in models.items():
            model.save(f"{name}.earmark")
        print("Input, job: seconds by command / in Python")
        for title, jobs in inputs(source):
            for job, line, call in jobs:
                if not words or any(word in f"{title}, {job}" for word in words):
                    whole = f"{timed(partial(command, line)):.2f}" if line else "-"
                    print(f"{title}, {job}: {whole} / {f'{timed(call):.3f}' if call else '-'}", flush=True)
        start = perf_counter()
        command("detect d.earmark 1-48000.wav", env=os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "compiled"))})
        print(f"1 s, detect for the first time, which compiles: {perf_counter() - start:.2f} / -")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 3 else sys.exit(__doc__)
