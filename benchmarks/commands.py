"""Time every command, start to finish, and the Python call behind it, beside the cost of only decoding the audio.

    python benchmarks/commands.py DETECTOR CLASSIFIER AUDIO_FOLDER [WORD]...

The inputs are cut from the recordings in AUDIO_FOLDER, as 16-bit WAV. With WORDs, only the jobs that hold one are run.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import soundfile

import earmark
from earmark.audio import find_audio, read

LENGTHS = {"1 s": 1, "1 min": 60, "1 h": 3600}
RATES = (16_000, 48_000)
COUNTS = (10, 1000)
CLIP_S = 2


def timed(function):
    """Return the shorter of two runs, or the one run if it is long."""
    times = []
    while len(times) < 2 and sum(times) < 3:
        start = perf_counter()
        function()
        times.append(perf_counter() - start)
    return min(times)


def command(line, **options):
    arguments, _, source = line.partition(" < ")
    with Path(source or os.devnull).open("rb") as stdin:
        program = [sys.executable, "-m", "earmark", *arguments.split()]
        subprocess.run(program, stdin=stdin, capture_output=True, check=True, **options)


def listen(path, rate):
    with Path(path).open("rb") as stream:
        return list(earmark.listen("d.earmark", stream, rate=rate))


def file_jobs(name, rate, seconds):
    wav = f"{name}.wav"
    yield "decoding alone", None, lambda: sum(map(len, soundfile.blocks(wav, 1 << 17, dtype="float32")))
    yield "info", f"info {wav}", lambda: earmark.info(wav)
    yield "detect", f"detect d.earmark {wav}", lambda: earmark.detect("d.earmark", wav)
    yield "classify", f"classify c.earmark {wav}", lambda: earmark.classify("c.earmark", wav)
    for spec in ("logmel", "apgd-dct", "ins")[: 3 if seconds <= 60 else 2]:
        line = f"features {wav} --features {spec} -o f.npz"
        yield f"features {spec}", line, lambda spec=spec: earmark.extract_file(wav, spec)
    yield "plot", f"plot {wav} -o p.png", lambda: earmark.plot(wav, output="p.png")
    yield (
        "stationarity, first 2 s",
        f"stationarity {wav} --duration 2",
        lambda: earmark.stationarity_file(wav, duration=2),
    )
    if seconds <= 60:
        yield "listen", f"listen d.earmark - --rate {rate} < {name}.pcm", lambda: listen(f"{name}.pcm", rate)


def folder_jobs(name):
    clips, table, again = sorted(Path(name).glob("*/*.wav")), f"{name}.tsv", {"overwrite": True}
    yield "decoding alone", None, lambda: [len(soundfile.read(clip, dtype="float32")[0]) for clip in clips]
    yield "info", f"info {name}", lambda: earmark.info(name)
    yield "detect", f"detect d.earmark {name}", lambda: earmark.detect("d.earmark", name)
    yield "classify", f"classify c.earmark {name}", lambda: earmark.classify("c.earmark", name)
    yield "features logmel", f"features {name} -o f{name}", lambda: earmark.write_features(name, f"f{name}", "logmel")
    yield "score", f"score {table} {table}", lambda: earmark.score(table, table)
    line = f"convert {table} -o r{name} --to raven --overwrite"
    yield "convert", line, lambda: earmark.convert(table, f"r{name}", to="raven", **again)
    yield "mix", f"mix {name} -o m{name} --overwrite", lambda: earmark.mix(name, f"m{name}", **again)
    yield "train", f"train {name} -o t.earmark", lambda: earmark.train(name)
    yield "evaluate", f"evaluate {name}", lambda: earmark.evaluate(name)


def write_inputs(source):
    """Yield each input's name and its jobs."""
    for rate in RATES:
        sound = np.concatenate([read(file.path, rate=rate)[0] for file in find_audio(source)])
        sound = (sound.clip(-1, 1) * 32_767).astype("<i2")
        for title, seconds in LENGTHS.items():
            soundfile.write(f"{seconds}-{rate}.wav", np.resize(sound, seconds * rate), rate)
            sound[: min(seconds, 60) * rate].tofile(f"{seconds}-{rate}.pcm")
            yield f"{title}, {rate // 1000} kHz", file_jobs(f"{seconds}-{rate}", rate, seconds)
    for count in COUNTS:
        names = [f"class{index % 2}/{index}.wav" for index in range(count)]
        for name, start in zip(names, np.linspace(0, len(sound) - CLIP_S * rate, count, dtype=int), strict=True):
            Path(str(count), name).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(Path(str(count), name), sound[start : start + CLIP_S * rate], rate)
        events = [earmark.Event(at / 4, at / 4 + 0.2, "a", filename=name) for name in names for at in range(5)]
        earmark.write_events(earmark.Events(events), f"{count}.tsv")
        yield f"{count:,} files", folder_jobs(str(count))


def main(detector, classifier, source, *words):
    models, source = {"d": earmark.load(detector), "c": earmark.load(classifier)}, Path(source).resolve()
    os.environ["EARMARK_CACHE_GB"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, model in models.items():
            model.save(f"{name}.earmark")
        soundfile.write("5.wav", np.resize(read(find_audio(source)[0].path, rate=48_000)[0], 5 * 48_000), 48_000)
        start = perf_counter()
        command("detect d.earmark 5.wav", env=os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "compiled"))})
        print(f"detect on 5 s, first run with compilation: {perf_counter() - start:.2f} s")
        print(f"detect on 5 s: {timed(lambda: command('detect d.earmark 5.wav')):.2f} s")
        print(f"--help: {timed(lambda: command('--help')):.2f} s\n\nInput, job: command s / Python s")
        for title, jobs in write_inputs(source):
            for job, line, call in jobs:
                if not words or any(word in f"{title} {job}" for word in words):
                    whole = f"{timed(lambda line=line: command(line)):.2f}" if line else "-"
                    print(f"{title}, {job}: {whole} / {timed(call):.3f}", flush=True)
        os.chdir(source)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 3 else sys.exit(__doc__)
