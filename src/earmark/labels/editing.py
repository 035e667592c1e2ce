"""The changes to a table of answers that take some thought: naming and merging classes, and bringing labels in."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from earmark.errors import LabelError
from earmark.labels.annotation import as_verdicts
from earmark.labels.answers import class_key
from earmark.labels.events import Event, Events
from earmark.labels.history import Change
from earmark.labels.joining import read_events
from earmark.labels.names import match_names, without_label_ending
from earmark.labels.spellings import classes_of
from earmark.labels.text import quoted


def class_name(typed: str, classes: Collection[str]) -> str:
    """Return the spelling of a class that is in use, or else a new name as a table will give it back.

    Examples
    --------
    >>> class_name("OWL ", ["owl"]), class_name(" Tawny  owl", ["owl"])
    ('owl', 'Tawny owl')
    """
    if known := [name for name in classes if class_key(name) == class_key(typed)]:
        return known[0]
    if not typed.strip() or re.search(r"[\x00-\x1f]", typed):
        raise LabelError("a class needs a name, on one line")
    first, *others = classes_of([typed, *classes], "the labels")[typed]
    if others:
        raise LabelError(f"{quoted(typed)} would be read as several classes; leave out the comma")
    return first


def renamed(rows: Iterable[Event], label: str, to: str) -> Change:
    """Rename a class. If the name is another's the two are merged, and a no gives way to a yes that it overlaps."""
    both = [row for row in rows if row.label in {label, to}]
    heard = defaultdict(list)
    for row in both:
        if row.verdict == "yes":
            heard[row.filename].append(row)

    def stands(row: Event) -> bool:
        rivals = (yes for yes in heard[row.filename] if yes.label != row.label)
        return row.verdict not in {"no", "unsure"} or not any(
            yes.onset < row.offset and row.onset < yes.offset for yes in rivals
        )

    return Change(both, [replace(row, label=to) for row in both if stands(row)])


def read_named(path: Path, label_column: str | None, encoding: str | None = None) -> Events:
    """Read labels. A file that does not name its recording is named after it, as it would be in a folder."""
    events = read_events(path, label_column=label_column, encoding=encoding)
    return events.named(without_label_ending(path.name)) if "" in events.durations else events


def on_card(events: Events, recordings: Iterable[str]) -> Events:
    """Return the rows that are about these recordings, under their names."""
    names = match_names(events.durations, recordings)
    if not names:
        raise LabelError(f"none of the files named there, such as {next(iter(events.durations), '')}, is on this card")
    rows = (replace(row, filename=names[row.filename]) for row in events.rows if row.filename in names)
    return Events(rows, {names[name]: seconds for name, seconds in events.durations.items() if name in names})


def as_answers(events: Events, durations: Mapping[str, float], *, complete: bool) -> list[Event]:
    """Return a person's labels as verdicts. Unless they are `complete`, they say nothing of the time between them."""
    whole = events.complete() if complete else set()
    rows = [
        row for name, own in events.by_recording(untimed=True).items() for row in as_verdicts(own, name, name in whole)
    ]
    # With an end, a checked stretch can be seen and changed like any other.
    return [
        replace(row, offset=durations[row.filename]) if row.verdict == "checked" and not row.timed else row
        for row in rows
        if row.verdict
    ]
