"""The default detector's accuracy on field recordings, and how often it fires on other sounds.

    python benchmarks/field.py DATA SCENES [CASE ...]

DATA holds field/, nips4b/ and other/, and SCENES holds train/ and test/. Each case trains with default settings on
one core, which takes a few minutes.
"""

import math
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

import earmark
from earmark.audio import read
from earmark.labels import Events

N_VERDICTS = 100


def trained(data, **options):
    started = time.process_time()
    model = earmark.train(data, jobs=1, **options)
    print(f"  trained in {time.process_time() - started:.0f} s of CPU on {model.frontend.spec}")
    return model


def found(model, audio):
    return earmark.detect(model, audio, jobs=1).results


def show_scores(model, audio, labels=None, **options):
    scores = earmark.score(labels or audio / "events.tsv", found(model, audio), **options)
    segment, event = scores["segment"]["micro"], scores["event"]["micro"]
    print(
        f"  segment F1 {segment['f1']:.3f} (precision {segment['precision']:.2f}, recall {segment['recall']:.2f}),"
        f" event F1 {event['f1']:.3f}"
    )


def show_flagged(model, other):
    """Print the share of seconds with any event, in each folder and in all."""
    events, flagged, seconds = found(model, other), Counter(), Counter()
    for name, own in events.by_recording().items():
        for part in (name.split("/")[0], "all"):
            flagged[part] += len({at for each in own for at in range(int(each.onset), math.ceil(each.offset))})
            seconds[part] += math.ceil(events.durations[name])
    print("  flagged:", ", ".join(f"{part} {flagged[part] / seconds[part]:.1%}" for part in sorted(seconds)))


def show_faults(model, folder):
    """Print the seconds of false events in recordings as they are, and with a recorder's faults added."""
    faults = {
        "none": lambda time: np.ones_like(time),
        "200 ms of leading zeros": lambda time: time > 0.2,
        "dropouts": lambda time: time % 3 < 2.9,
        "a fade in": lambda time: np.minimum(time, 1),
        "a step of 12 dB": lambda time: 1 + 3 * (time > 5),
    }
    sounds, totals = [read(path) for path in sorted(folder.iterdir())], Counter()
    for name, gain in faults.items():
        for samples, rate in sounds:
            events = model.detect(samples * gain(np.arange(len(samples)) / rate), rate)
            totals[name] += sum(event.offset - event.onset for event in events)
    print("  seconds of events with faults:", ", ".join(f"{name} {total:.1f}" for name, total in totals.items()))


def simulated_verdicts(model, audio, labels):
    """Answer from the full labels: half on the model's best detections, and half on what a search then asks."""
    truth, skipped = earmark.load_dataset(audio), earmark.read_events(labels).durations
    real, verdicts = truth.events.by_recording(), []
    paths = [each.path for each in truth.recordings if each.name not in skipped]

    def answer(events, until):
        """Take each class in turn, and at most two of its events from a recording."""
        asked, queues = Counter(), {label: [] for label in model.classes}
        for event in sorted(events, key=lambda event: -event.confidence):
            asked[event.filename, event.label] += 1
            if asked[event.filename, event.label] <= 2:
                queues[event.label].append(event)
        for event in [*filter(None, chain(*zip_longest(*queues.values())))][: until - len(verdicts)]:
            own = (each for each in real[event.filename] if each.label == event.label)
            heard = any(each.onset < event.offset and event.onset < each.offset for each in own)
            verdicts.append(replace(event, verdict="yes" if heard else "no"))

    answer(found(model.adjusted(threshold=0.1), paths), N_VERDICTS // 2)
    examples = earmark.load_dataset(audio, labels=labels)
    while len(verdicts) < N_VERDICTS:
        answer(earmark.search(examples, paths, ask=4, verdicts=verdicts, jobs=1).results, N_VERDICTS)
    print(f"  {len(verdicts)} verdicts, of which {sum(event.verdict == 'yes' for event in verdicts)} are yes")
    return Events(verdicts)


def field(name, **options):
    def case(data, _):
        show_scores(trained(data / "field" / name / "train"), data / "field" / name / "test", **options)

    return case


def cattle(data, _, **options):
    show_scores(model := trained(data / "field/cattle/train", **options), data / "field/cattle/test")
    show_flagged(model, data / "other/b")
    show_faults(model, data / "other/b/forest")


def scenes(data, folder):
    show_scores(model := trained(folder / "train"), folder / "test")
    show_flagged(model, data / "other/b")
    show_faults(model, data / "other/b/forest")


def birds(data, _):
    show_scores(trained(data / "nips4b/train"), data / "nips4b/test")


def tags(data, _):
    timed = earmark.load_dataset(data / "nips4b/train")
    tagged = timed.subset(replace(each, events=(), tags=tuple(sorted(each.labels))) for each in timed.recordings)
    show_scores(trained(replace(tagged, task="classify"), task="detect"), data / "nips4b/test")


def three_species(data, _):
    audio, labels = data / "nips4b/train", data / "nips4b/three-species-train.tsv"
    test = data / "nips4b/test", data / "nips4b/three-species-test.tsv"
    show_scores(model := trained(audio, labels=labels, unlabelled=audio), *test)
    verdicts = simulated_verdicts(model, audio, labels)
    with tempfile.TemporaryDirectory() as folder:
        earmark.write_events(verdicts, table := Path(folder, "verdicts.tsv"))
        show_scores(trained(audio, labels=[labels, table], unlabelled=audio), *test)


CASES = {
    "scenes": scenes,
    "nips4b": birds,
    "tags": tags,
    "three-species": three_species,
    "cattle": cattle,
    "cattle-unlabelled": lambda data, _: cattle(data, _, unlabelled=data / "other/a"),
    "finch": field("finch", collar=0.02),
    "mosquito": field("mosquito"),
    "boobook": field("boobook"),
}

if __name__ == "__main__":
    for name in sys.argv[3:] or CASES:
        print(name, flush=True)
        CASES[name](Path(sys.argv[1]), Path(sys.argv[2]))
