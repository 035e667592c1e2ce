"""A detector's accuracy on altered copies of its test audio, and its false alarms on audio without its classes.

    python benchmarks/robustness.py MODEL TEST_FOLDER [OTHER_AUDIO]...

Each OTHER_AUDIO is a file or folder, or TABLE:CLASS,CLASS for some classes of a table of clips.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
import soxr

import earmark
from earmark.audio import read

MP3_192_KBPS = {"bitrate_mode": "CONSTANT", "compression_level": (320 - 192) / (320 - 32)}
COPIES = {
    "as it is": None,
    "20 dB quieter, at 24 bits": lambda path, x, rate: save(f"{path}.wav", x / 10, rate, subtype="PCM_24"),
    "at 48 kHz": lambda path, x, rate: save(f"{path}.wav", soxr.resample(x, rate, 48_000), 48_000, subtype="PCM_24"),
    "as 192 kbit/s MP3": lambda path, x, rate: save(f"{path}.mp3", x, rate, **MP3_192_KBPS),
}
COLOURS = {"white": 0, "pink": 1, "brown": 2}


def save(path, samples, rate, **options):
    soundfile.write(path, samples, rate, **options)
    return path


def accuracy(model, folder):
    truth = earmark.load_dataset(folder)
    for name, copy in COPIES.items():
        found = []
        with tempfile.TemporaryDirectory() as scratch:
            for each in truth.recordings:
                path = copy(Path(scratch, "copy"), *read(each.path)) if copy else each.path
                found += [earmark.Event(e.onset, e.offset, e.label, filename=each.name) for e in model.detect(path)]
        scores = earmark.score(truth.events, earmark.Events(found, truth.events.durations))
        segment, event = (scores[kind]["micro"]["f1"] for kind in ("segment", "event"))
        print(f"{name}: segment F1 {segment:.3f}, event F1 {event:.3f}", flush=True)


def noise_hour(exponent, rate):
    """Six ten-minute pieces at an RMS of 1, with power falling as frequency to the `exponent` from 20 Hz."""
    rng, n_samples = np.random.default_rng(exponent + 1), 600 * rate
    shape = (np.maximum(np.fft.rfftfreq(n_samples, 1 / rate), 20) ** (-exponent / 2)).astype(np.float32)
    for _ in range(6):
        noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(n_samples, np.float32)) * shape)
        yield noise / noise.std()


def steady_false_alarms(model):
    rate = model.sample_rate
    print(f"an hour of digital silence: {len(model.detect(np.zeros(3600 * rate, np.float32), rate))} events")
    for colour, exponent in COLOURS.items():
        counts = Counter()
        for noise in noise_hour(exponent, rate):
            for level in (-60, -40):
                counts[level] += len(model.detect(noise * np.float32(10 ** (level / 20)), rate))
        for level, count in counts.items():
            print(f"an hour of {colour} noise at {level} dBFS: {count} events", flush=True)


def other_false_alarms(model, source):
    table, _, classes = source.partition(":")
    clips = earmark.load_dataset(table).recordings if classes else ()
    outcome = earmark.detect(model, [each.path for each in clips if each.label in classes.split(",")] or source)
    commonest = Counter(event.label for event in outcome.results).most_common(3)
    print(f"{source}: {len(outcome.results) / outcome.hours:.0f} events an hour in {outcome.hours:.2f} h: {commonest}")


def main(model_file, folder, *others):
    model = earmark.load(model_file)
    accuracy(model, folder)
    steady_false_alarms(model)
    for source in others:
        other_false_alarms(model, source)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
