"""Changes to the labels. Each returns the revision that it saved, or None if it changed nothing."""

import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from earmark.app.session import Session
from earmark.app.wording import notices
from earmark.errors import InputError
from earmark.labels import Event
from earmark.labels.answers import AnswerTable, class_key, key_of
from earmark.labels.editing import as_answers, class_name, on_card, read_named, renamed
from earmark.labels.history import from_json

Rows = list[dict[str, Any]]
Saved = dict[str, int | None]


def rows_from(values: Rows) -> list[Event]:
    """Return the rows that the page sent."""
    try:
        return [*map(from_json, values)]
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"a row is malformed: {error}") from None


def change(session: Session, add: Rows, remove: Rows) -> Saved:
    added = rows_from(add)
    for row in added:
        session.card.entry(row.filename)
        numbers = [row.offset, row.confidence or 0, *(row.band_hz or ())]
        if not (0 <= row.onset <= row.offset and all(map(math.isfinite, numbers))):
            raise InputError("a label cannot end before it starts, or lie outside its recording")
        if row.verdict not in {"yes", "no", "unsure", "checked"}:
            raise InputError("a label's verdict is yes, no, unsure or checked")
    with session.answers() as answers:
        typed = {row.label for row in added if row.label or row.verdict != "checked"}
        names = {"": ""} | {label: class_name(label, _classes(answers)) for label in typed}
        return {"revision": answers.change([replace(row, label=names[row.label]) for row in added], rows_from(remove))}


def undo(session: Session, revision: int) -> Saved:
    with session.answers() as answers:
        return {"revision": answers.undo(revision)}


def verdicts(session: Session, rows: Rows) -> dict[str, Any]:
    with session.answers() as answers:
        saved = [answers.rows.get(key_of(row)) for row in rows_from(rows)]
        return {"revision": answers.revision, "verdicts": [row.verdict if row else "" for row in saved]}


def rename_class(session: Session, label: str, to: str) -> Saved:
    with session.answers() as answers:
        wanted = renamed(answers.rows.values(), label, class_name(to, _classes(answers) - {label}))
        return {"revision": answers.change(wanted.added, wanted.removed)}


def delete_class(session: Session, label: str) -> Saved:
    with session.answers() as answers:
        return {"revision": answers.change(remove=[row for row in answers.rows.values() if row.label == label])}


def bring_labels(
    session: Session, batch: str, column: str = "", encoding: str = "", complete: bool = True
) -> dict[str, Any]:
    """Bring in the files that were uploaded, or without any, the labels that lie beside the recordings."""
    from earmark.datasets import load_dataset

    if session.card.reading:
        raise InputError("The card is still being read. Try again in a moment.")
    durations = {name: entry.duration for name, entry in session.card.listing.entries.items()}
    read_as: dict[str, Any] = {"label_column": column or None, "encoding": encoding or None}
    with notices(session.project) as notes:
        if batch:
            with uploaded(session, batch) as path:
                given = read_named(path, **read_as)
        else:
            given = load_dataset(session.project.audio, **read_as).events
    if given.guessed:
        raise InputError(
            "These have scores and no verdicts, so they are a model's guesses. Bring them in as detections."
        )
    events = on_card(given, durations)
    with session.answers() as answers:
        spelt = {class_key(label): label for label in _classes(answers)}
        rows = [row for row in as_answers(events, durations, complete=complete) if key_of(row) not in answers.rows]
        rows = [replace(row, label=spelt.get(class_key(row.label), row.label)) for row in rows]
        counts = {
            "rows": sum(row.verdict != "checked" for row in rows),
            "elsewhere": len(given.rows) - len(events.rows),
        }
        return {"revision": answers.change(rows), "notes": notes, **counts}


def upload_of(session: Session, batch: str) -> Path:
    """Return the one file that was uploaded, or the folder of several."""
    folder = next((each for each in session.project.imports.glob("*") if each.name == batch), None)
    if folder is None:
        raise InputError("Choose a file first.")
    files = [*folder.iterdir()]
    return files[0] if len(files) == 1 else folder


@contextmanager
def uploaded(session: Session, batch: str) -> Iterator[Path]:
    """Yield an upload, and then remove it."""
    path = upload_of(session, batch)
    try:
        yield path
    finally:
        shutil.rmtree(session.project.imports / batch, ignore_errors=True)


def _classes(answers: AnswerTable) -> set[str]:
    return {label for (label, _), count in answers.counts.items() if count and label}
