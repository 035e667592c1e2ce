"""What commands.py times. A job is its name, its command and its Python call, and writes only in the folder `out`."""

from functools import cache, wraps
from inspect import unwrap
from io import BytesIO
from pathlib import Path
from time import perf_counter

import soundfile

import earmark
from earmark.audio import read

PREPARATIONS = []
"""The seconds that jobs have spent on making their inputs, which do not count."""


def prepared(function):
    """Make a job's input once, when it is first needed."""

    @wraps(function)
    def make():
        start, made = perf_counter(), function()
        PREPARATIONS.append(perf_counter() - start)
        return made

    return cache(make)


def drawn(figure):
    figure.savefig(BytesIO())


def file_jobs(path, seconds, rate):
    yield "decoding alone", None, lambda: sum(map(len, soundfile.blocks(path, 1 << 17, dtype="float32")))
    yield from audio_jobs(path)
    for spec in ("logmel", "apgd-dct", "ins")[: 3 if seconds <= 60 else 2]:
        line = f"features {path} --features {spec} -o out/f.npz"
        yield f"features {spec}", line, lambda spec=spec: earmark.extract_file(path, spec)
    yield "plot", f"plot {path} -o out/p.png", lambda: earmark.plot(path, output="out/p.png")
    samples = prepared(lambda: read(path)[0])
    yield "extract", None, lambda: earmark.extract(samples(), rate)
    yield "measure_levels", None, lambda: earmark.measure_levels(samples(), rate, full_scale=120)
    if seconds > 60:
        return
    pcm = Path(f"{path}.pcm")
    line = f"listen d.earmark - --rate {rate} < {pcm}"
    yield "listen", line, lambda: list(earmark.listen("d.earmark", BytesIO(pcm.read_bytes()), rate=rate))
    windows = prepared(lambda: earmark.stationarity_file(path, duration=2))
    yield "stationarity of 2 s", f"stationarity {path} --duration 2", unwrap(windows)
    yield "stationarity of an array", None, lambda: earmark.stationarity(samples()[: 2 * rate])
    yield "plot_stationarity", None, lambda: drawn(earmark.plot_stationarity(path, windows()))


def audio_jobs(audio):
    yield "info", f"info {audio}", lambda: earmark.info(audio)
    yield "detect", f"detect d.earmark {audio}", lambda: earmark.detect("d.earmark", audio)
    yield "classify", f"classify c.earmark {audio}", lambda: earmark.classify("c.earmark", audio)
    yield "levels", f"levels {audio} --full-scale 120", lambda: earmark.levels(audio, full_scale=120)
    yield "open_index", None, lambda: earmark.open_index(audio)
    yield "search, with indexing", f"search example.wav {audio}", lambda: earmark.search("example.wav", audio)
    yield "explore, with indexing", f"explore {audio}", lambda: earmark.explore(audio)


def folder_jobs(clips, count):
    files = sorted(Path(clips).glob("*/*.wav"))
    yield "decoding alone", None, lambda: [len(soundfile.read(file, dtype="float32")[0]) for file in files]
    yield from audio_jobs(clips)
    yield "features logmel", f"features {clips} -o out/f", lambda: earmark.write_features(clips, "out/f")
    yield "load_dataset", None, lambda: earmark.load_dataset(clips)
    yield "FeatureTransformer", None, lambda: earmark.FeatureTransformer().fit_transform(files)
    yield "mix", f"mix {clips} -o out/m --scenes 10", lambda: earmark.mix(clips, "out/m", scenes=10)
    yield "train a classifier", f"train {clips} -o out/t.earmark", lambda: earmark.train(clips)
    yield "evaluate", f"evaluate {clips}", lambda: earmark.evaluate(clips)
    if count < 100:
        yield "reproduce --quick", f"reproduce ins {clips} --quick", lambda: earmark.reproduce("ins", clips, quick=True)

    events, levels = f"{clips}.tsv", f"{clips}.levels.csv"
    detected = prepared(lambda: earmark.detect("d.earmark", clips, events))
    measured = prepared(lambda: earmark.levels(clips, levels, full_scale=120))
    yield "stored_detections", None, lambda: (detected(), earmark.stored_detections(events, 0.2))
    yield "read_record", None, lambda: (detected(), earmark.read_record(events))
    yield "read_levels", None, lambda: (measured(), earmark.read_levels(levels))
    yield "plot_levels", None, lambda: drawn(earmark.plot_levels(measured().results))


def table_jobs(name):
    table, verdicts, labels = (f"{name}.{ending}" for ending in ("tsv", "verdicts.tsv", "labels.tsv"))
    both, events = f"{table} --verdicts {verdicts}", prepared(lambda: earmark.read_events(table))
    yield "info", f"info {table}", lambda: earmark.info(table)
    yield "read_events", None, unwrap(events)
    yield "write_events", None, lambda: earmark.write_events(events(), "out/e.csv")
    yield "to_pandas and back", None, lambda: earmark.Events.from_pandas(events().to_pandas())
    yield "convert", f"convert {table} -o out/r --to raven", lambda: earmark.convert(table, "out/r", to="raven")
    yield "score", f"score {labels} {table}", lambda: earmark.score(labels, table)
    yield "sample", f"sample {table} -o out/s.csv", lambda: earmark.sample(table, "out/s.csv")
    calibration = prepared(lambda: earmark.calibrate(table, verdicts))
    yield "calibrate", f"calibrate {both}", unwrap(calibration)
    yield "summary", f"summary {both} -o out/s.csv", lambda: earmark.summary(table, "out/s.csv", verdicts=verdicts)
    yield "report", f"report {both} -o out/r.html", lambda: earmark.report(table, "out/r.html", verdicts=verdicts)
    hours = prepared(lambda: earmark.summary(table, by="hour"))
    yield "plot_calibration", None, lambda: drawn(earmark.plot_calibration(calibration()))
    yield "plot_site", None, lambda: drawn(earmark.plot_site(hours(), "site0"))
    yield "plot_activity", None, lambda: drawn(earmark.plot_activity(hours()))


def other_jobs():
    yield "--help", "--help", None
    yield "load", None, lambda: earmark.load("d.earmark")
    yield "cache", "cache", lambda: (earmark.cache_info(), earmark.clear_cache())
    yield "demo", "demo out/demo", lambda: earmark.demo("out/demo")
