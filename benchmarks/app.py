"""The app's waits on a large synthetic card, in Chromium: python benchmarks/app.py [PART]... [--scale 0.1]

At full scale the card has 10,000 files of 36 s, a recording of ten hours, and 500,000 detections. The files are links
to a few, and the long one is sparse, so it takes little room. The part `search` indexes it, which takes minutes.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import wave
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from time import perf_counter

import numpy as np
import soundfile
from long_jobs import minute
from playwright.sync_api import sync_playwright

RATE, FILE_S, SITES, CLASSES = 48_000, 36, 10, 5
PARTS, STARTS, PACE_S = ("start", "review", "zoom", "search"), 5, 0.3
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Timed inside the page, from a key to the first frame in which a condition holds.
AFTER_KEY = """async ([key, shiftKey, condition]) => {
    const holds = { %s }[condition];
    const [began, before] = [performance.now(), { sounds, saved: count("[data-verdict=yes]") }];
    const press = new KeyboardEvent("keydown", { key, shiftKey, bubbles: true, cancelable: true });
    document.activeElement.dispatchEvent(press);
    do {
        await new Promise(requestAnimationFrame);
        if (performance.now() > began + 60000) throw new Error(`not ${condition} within a minute of ${key}`);
    } while (!holds(before));
    return (performance.now() - began) / 1000;
}""" % ", ".join(  # noqa: UP031
    [
        "drawn: () => !count('[aria-busy=true]')",
        "heard: (before) => sounds > before.sounds",
        "saved: (before) => count('[data-verdict=yes]') > before.saved",
    ]
)
COUNTERS = """
window.sounds = 0;
window.count = (selector) => document.querySelectorAll(selector).length;
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) { sounds++; start.call(this, when); };
"""


def write_card(folder, scale):
    """Write the card, a table of detections and one of 5,000 answers."""
    rng, card, names = np.random.default_rng(0), folder / "card", []
    for seed in range(20):
        soundfile.write(folder / f"{seed}.wav", minute(RATE, seed)[: FILE_S * RATE], RATE)
    for number in range(int(10_000 * scale)):
        began = datetime(2024, 5, 1) + timedelta(hours=number // SITES / scale)
        names.append(f"site-{number % SITES}/{began:%Y%m%d_%H%M%S}.wav")
        (card / names[-1]).parent.mkdir(parents=True, exist_ok=True)
        os.link(folder / f"{number % 20}.wav", card / names[-1])
    n_bytes, sound = int(36_000 * scale) * RATE * 2, (minute(RATE, 0) * 32767).astype("<i2").tobytes()
    with (card / "long.wav").open("wb") as file, wave.open(file, "wb") as header:
        header.setparams((1, 2, RATE, n_bytes // 2, "NONE", ""))
        header.writeframesraw(b"")
        for at in range(0, n_bytes - len(sound), 30 * len(sound)):
            file.seek(44 + at)
            file.write(sound)
        file.truncate(44 + n_bytes)
        header._datawritten = n_bytes  # or closing it would state only what it wrote itself

    def rows(count, last):
        onsets, places = rng.uniform(0, FILE_S - 1, count), np.sort(rng.integers(len(names), size=count))
        cells = zip(places, onsets, rng.integers(CLASSES, size=count), strict=True)
        return "".join(f"{names[at]}\t{onset:.2f}\t{onset + 0.5:.2f}\tclass-{n}\t{last()}\n" for at, onset, n in cells)

    header = "filename\tonset\toffset\tevent_label\t"
    (folder / "events.tsv").write_text(
        f"{header}confidence\n{rows(int(500_000 * scale), lambda: round(rng.random(), 4))}"
    )
    (folder / "labels.tsv").write_text(f"{header}verdict\n{rows(int(5000 * scale), lambda: rng.choice(['yes', 'no']))}")


@contextmanager
def opened(page, folder, *options):
    """Start the command, and yield the seconds until its first screen shows the card."""
    command = [sys.executable, "-m", "earmark", "app", folder / "card", "--project", folder / "project", "--no-browser"]
    began, environment = perf_counter(), os.environ | {"EARMARK_CACHE": str(folder / "cache")}
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            page.goto(server.stdout.readline().strip())
            until(page, "count('.calendar') && count('tbody tr')")
            yield perf_counter() - began
        finally:
            server.terminate()


def until(page, condition, patience_s=60):
    deadline = perf_counter() + patience_s
    while not page.evaluate(condition):
        if perf_counter() > deadline:
            raise TimeoutError(condition)
        page.wait_for_timeout(20)


def after(page, key, condition, shift=False):
    return page.evaluate(AFTER_KEY, [key, shift, condition])


def show(what, *seconds):
    most = f" (median of {len(seconds)}; at most {max(seconds):.2f} s)" * (len(seconds) > 1)
    print(f"{what}: {statistics.median(seconds):.2f} s{most}", flush=True)


def time_grid(page, what, address, pace_s=0.0):
    """Answer whole pages at `pace_s` a clip, or else three clips at once; and turn each page without a pause."""
    began = perf_counter()
    page.evaluate("address => location.hash = address", address)
    page.wait_for_timeout(100)
    until(page, "count('.tile') && !count('[aria-busy=true]')", patience_s=3600)
    show(f"{what}: the first page", perf_counter() - began)
    pages, answers, sounds = [], [], []
    for _ in range(5):
        for at in range(12 if pace_s else 3):
            if at < 3:
                sounds.append(after(page, "ArrowRight", "heard"))
            page.wait_for_timeout(1000 * pace_s)
            answers.append(after(page, "y", "saved"))
        pages.append(after(page, "Enter", "drawn"))
    show(f"{what}: a page of clips", *pages)
    show(f"{what}: key to sound", *sounds)
    show(f"{what}: key to a saved answer", *answers)


def time_zooms(page):
    page.evaluate("location.hash = 'listen?name=long.wav'")
    until(page, "count('canvas[aria-busy=false]')")
    began = perf_counter()
    after(page, "0", "drawn")
    until(page, "count('.over:empty')")
    show("the long recording's overview, made once", perf_counter() - began)
    keys = [("+", False), ("ArrowRight", True)] * 16 + [("0", False)]
    show("a zoom or pan of the long recording", *(after(page, key, "drawn", shift) for key, shift in keys))
    show("key to sound there", after(page, " ", "heard"))


def time_starts(page, folder):
    """Time the first screen of a new project, and leave one that holds the detections and the answers."""
    waits = []
    for is_last in [False] * (STARTS - 1) + [True]:
        shutil.rmtree(folder / "project", ignore_errors=True)
        with opened(page, folder, "--events", folder / "events.tsv") as seconds:
            waits.append(seconds)
            if is_last:
                began = perf_counter()
                until(page, "!document.querySelector('.heading').innerText.includes('Reading')")
                show("from there until the whole card is read", perf_counter() - began)
                until(page, "document.querySelector('.next').innerText.includes('Check some')")
                show("and until its detections are open", perf_counter() - began)
                shutil.copy(folder / "labels.tsv", folder / "project")
                until(page, "document.body.innerText.includes('Took up')")
    show("command to first screen, on a new card", *waits)
    waits = []
    for _ in range(STARTS):
        with opened(page, folder) as seconds:
            waits.append(seconds)
    show("command to first screen, again", *waits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--keep", type=Path, help="a folder for the card, its project and its index, to use again")
    options = parser.parse_args()
    parts = options.parts or PARTS
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        (folder := (options.keep or Path(name)).absolute()).mkdir(exist_ok=True)
        if not (folder / "labels.tsv").exists():
            write_card(folder, options.scale)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.add_init_script(COUNTERS)
        if "start" in parts or not (folder / "project").exists():
            time_starts(page, folder)
        with opened(page, folder):
            for queue in ("score", "site-day", "doubtful", "all") * ("review" in parts):
                time_grid(page, f"review by {queue}", f"review?by={queue}")
            if "zoom" in parts:
                time_zooms(page)
            for order in ("likeliest", "teach") * ("search" in parts):
                time_grid(page, f"search by {order}", f"search?by={order}", PACE_S)
            if "search" in parts:
                time_grid(page, "search, with no time to rank ahead", "search?by=likeliest")


if __name__ == "__main__":
    main()
