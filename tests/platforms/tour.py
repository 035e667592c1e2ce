"""Every command in turn, on a few synthetic recordings with odd names: python -m platforms.tour

It fills the working folder, and writes each command's status to statuses.json.
"""

import io
import json
import shlex
import shutil
import sys
import threading
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from compatibility.make import RATE, sound

from earmark.app import serving
from earmark.audio import write_audio
from earmark.cli import main
from earmark.jobs import recordings
from earmark.workflows.demo import SCENES

STORED = Path(__file__).parent.parent / "compatibility" / "v1"
CARD = "carte été 鳥 #1"
CLASSES = {"whistle": "puštík černý", "hum": "con"}
FIRST = f"{CARD}/север/20240601_050000 & 50%.wav"
STEPS = [
    f"info '{CARD}'",
    f"detect conv.earmark '{CARD}' -o événements.tsv --jobs 2 --scores scores",
    f"detect maxout.earmark '{FIRST}'",
    f"classify svm.earmark '{CARD}' --jobs 1",
    f"search clips '{CARD}' -o hits.tsv --top 3 --jobs 2",
    f"explore '{CARD}' -o groups.tsv --groups 2",
    "sample événements.tsv -o to-review.tsv -n 2 --clips to-review",
    "calibrate événements.tsv --verdicts verdicts.tsv",
    "summary événements.tsv -o summary.csv --timezone Europe/Prague --clock UTC",
    f"levels '{CARD}' -o levels.csv --full-scale 120 --events événements.tsv --jobs 2",
    "report événements.tsv -o report.html --levels levels.csv --with-audio",
    "listen conv.earmark - --rate 8000",
    "mix clips -o scenes --scenes 6 --duration 4",
    "convert scenes/events.tsv -o raven --to raven",
    "score scenes/events.tsv scenes/events.tsv",
    f"plot '{FIRST}' -o plot.png",
    f"features '{FIRST}' -o features",
    f"stationarity '{FIRST}'",
    f"app '{CARD}' --project project --no-browser",
    "cache",
]
TRAINING_STEPS = [
    "train scenes -o own.earmark --model maxout --effort 0.01",
    "evaluate clips -o results --model linear --folds 2",
    "reproduce ins clips -o paper --quick",
    "demo --effort 0.01",
]


def steps():
    return [shlex.split(step) for step in STEPS + TRAINING_STEPS * bool(find_spec("torch"))]


def make_inputs():
    rng = np.random.default_rng(0)
    for model in STORED.glob("*.earmark"):
        shutil.copy(model, ".")
    for label, name in CLASSES.items():
        for index in range(6):
            write_audio(f"clips/{name} 2/{index}.wav", sound(label, rng), RATE)
    for name in (
        FIRST,
        f"{CARD}/север/20240602_050000.flac",
        *(f"{CARD}/süd/[a] 2024060{day}_060000.wav" for day in range(1, 8)),
    ):
        quiet = rng.normal(0, 0.003, RATE)
        write_audio(name, np.concatenate([quiet, sound("whistle", rng), quiet, sound("hum", rng), quiet]), RATE)
    verdicts = f"filename\tonset\toffset\tevent_label\tverdict\n{FIRST.partition('/')[2]}\t1\t2\twhistle\tyes\n"
    Path("verdicts.tsv").write_text(verdicts, "utf-8")


@contextmanager
def for_one_task(*arguments, running=serving.running):
    """Let the app index the card, in its own worker, and then end as if its server had."""
    with running(*arguments) as app:
        app.session.start("index", {"audio": app.session.project.audio})
        while (task := app.session.tasks["index"]).state == "running":
            time.sleep(0.1)
        assert task.state == "done", task.message
        yield app._replace(thread=threading.Thread())


def status_of(arguments):
    sys.stdin = io.TextIOWrapper(io.BytesIO(bytes(2 * RATE)))
    try:
        main(arguments)
    except SystemExit as stop:
        return stop.code or 0


if __name__ == "__main__":
    make_inputs()
    serving.running = for_one_task
    recordings.FEW_FILES = 8  # so that the card has enough for workers to be started
    SCENES.update(train=6, test=1)
    Path("statuses.json").write_text(json.dumps({shlex.join(step): status_of(step) for step in steps()}))
