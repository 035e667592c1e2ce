"""What each kind of task does: a call or two of the library, with the project's files. Paths arrive as text."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import earmark
from earmark.app.results import levels, report, set_aside, summary
from earmark.audio import find_audio
from earmark.labels import Event, Events, read_events, write_rows
from earmark.labels.editing import on_card, read_named
from earmark.labels.history import as_json
from earmark.outputs import Output, RecordedFile
from earmark.review import read_detections
from earmark.support.console import notice
from earmark.support.files import file_digest, written_whole
from earmark.support.sites import sites_of

__all__ = ["detect", "detections", "explore", "index", "levels", "report", "summary", "train"]


def index(audio: str, **reading: Any) -> None:
    earmark.open_index(audio, **reading)


def explore(audio: str, output: str, **reading: Any) -> None:
    found = earmark.open_index(audio, **reading).explore()

    def group(name: str, share: float | None, steady: bool, names: Any, examples: list[Event]) -> dict[str, Any]:
        sites = sorted({*sites_of(names).values()} - {""})
        return {"name": name, "share": share, "steady": steady, "sites": sites, "examples": [*map(as_json, examples)]}

    groups = [group(each.name, each.share, each.steady, each.recordings, each.examples) for each in found.groups]
    groups += [group("rare", None, False, (), found.rare[:18])] if found.rare else []
    with written_whole(output) as draft:
        draft.write_text(json.dumps(groups), "ascii")


def train(audio: str, labels: str, effort: float, channel: int | None, output: str) -> None:
    answers = _on_card(read_events(labels), [file.name for file in find_audio(audio)])
    dataset = earmark.load_dataset(audio, labels=answers)
    earmark.train(dataset, unlabelled=audio, task="detect", effort=effort, channel=channel).save(output)


def detect(model: str, audio: str, output: str, **options: Any) -> None:
    set_aside(Path(output))
    earmark.detect(model, audio, output, overwrite=True, **options)


def detections(audio: str, source: str, read_as: dict[str, Any], channel: int | None, table: str) -> None:
    # Its names must be the card's, and its record must say what was analysed, for the hours that had no detection.
    recordings = {each.name: each for each in read_detections(Events(), audio=audio).recordings}
    events = _on_card(read_named(Path(source), **read_as), recordings)
    if Path(source).is_dir() or any(seconds is not None for seconds in events.durations.values()):
        recordings = {name: recordings[name] for name in events.durations}
    elif unnamed := len(recordings) - len(events.durations):
        notice(
            f"the table does not say what was analysed, so each recording that it omits ({unnamed:,}) counts as quiet"
        )
    settings = {"source_digest": file_digest(source), **read_as} if Path(source).is_file() else {}
    listed: list[RecordedFile] = [replace(each, channel=channel) for each in recordings.values()]
    with Output(table, "convert", recordings=listed, settings=settings, contents="guesses") as output:
        write_rows(events.rows, output.draft())


def _on_card(given: Events, names: Iterable[str]) -> Events:
    events = on_card(given, names)
    if lost := len(given.rows) - len(events.rows):
        notice(f"rows about recordings that are not on this card were left out: {lost:,} of {len(given.rows):,}")
    return events
