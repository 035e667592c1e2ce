"""A large table of events as arrays, without an object for each row."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.labels.columns import column_key
from earmark.labels.dcase import EventCells, cells_of, events_of
from earmark.labels.events import Event, Events
from earmark.labels.formats.birdnet import tidied
from earmark.labels.frames import as_events
from earmark.labels.joining import class_names, read_events
from earmark.labels.lines import table_parts
from earmark.labels.reading import Reader, is_plain
from earmark.labels.text import decoded
from earmark.support.arrays import Floats, Ints
from earmark.support.files import PathLike

VERDICTS = (None, "", "yes", "no", "unsure", "checked")
_HELD = {"filename", "onset", "offset", "label", "confidence", "low", "high", "channel", "verdict"}


@dataclass(frozen=True, repr=False)
class EventColumns:
    """The timed rows of a table, as an array for each column.

    Attributes
    ----------
    onset, offset, confidence : ndarray
        A confidence that is not known is NaN.
    recording, label, verdict : ndarray
        Indices into `names`, `classes` and `VERDICTS`.
    band_hz, channel : ndarray, shapes (n, 2) and (n,)
        NaN where they are not known.
    columns : dict
        The text of each other column that was asked for and is there.
    rest : Events
        All else that is known of the table: its untimed rows, durations, paths, and whether it is partial or guessed.
    """

    onset: Floats
    offset: Floats
    confidence: Floats
    recording: Ints
    label: Ints
    verdict: Ints
    band_hz: Floats
    channel: Floats
    columns: dict[str, NDArray[Any]]
    names: list[str]
    classes: list[str]
    rest: Events

    def __len__(self) -> int:
        return len(self.onset)

    def __repr__(self) -> str:
        return f"<EventColumns: {len(self):,} in {len(self.durations):,} recordings>"

    @property
    def durations(self) -> dict[str, float | None]:
        """Every recording examined, with events or without, and its length in seconds or None."""
        return self.rest.durations

    def take(self, rows: NDArray[Any]) -> "EventColumns":
        """Return the rows that a mask or some indices pick."""
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, columns={name: cells[rows] for name, cells in self.columns.items()}, **arrays)

    def event(self, row: int) -> Event:
        """Return one row."""
        numbers = self.confidence[row], self.channel[row], *self.band_hz[row]
        confidence, channel, low, high = (None if np.isnan(number) else float(number) for number in numbers)
        return Event(
            float(self.onset[row]),
            float(self.offset[row]),
            self.classes[self.label[row]],
            confidence,
            self.names[self.recording[row]],
            None if low is None or high is None else (low, high),
            verdict=VERDICTS[self.verdict[row]],
            channel=None if channel is None else int(channel),
            columns={name: cells[row] for name, cells in self.columns.items()} or None,
        )


def read_columns(
    labels: PathLike | Events,
    *,
    columns: Sequence[str] | None = (),
    once: Sequence[str] = (),
    label_column: str | None = None,
    encoding: str | None = None,
) -> EventColumns:
    """Return what `read_events` does as arrays, with those other `columns` that are asked for, or all for None.

    A plain CSV or TSV table is read a thousand rows at a time, which takes far less time and memory. Those of `columns`
    that are wanted only `once` for each recording are empty in most of its rows, but never in its first.
    """
    if isinstance(labels, str | os.PathLike):
        is_table = label_column is None and Path(labels).suffix.lower() in {".tsv", ".csv"} and Path(labels).is_file()
        if is_table and (found := _streamed(Path(labels), columns, once, encoding)) is not None:
            return found
        labels = read_events(labels, label_column=label_column, encoding=encoding)
    labels = as_events(labels, Reader(label_column))
    cells = EventCells(*([*map(attrgetter(name), labels)] for name in EventCells._fields))
    wanted = _wanted(columns, {name: None for row in labels for name in row.columns or ()})
    other = {name: [(row.columns or {}).get(own, "") for row in labels] for name, own in wanted.items()}
    return _gathered([(cells, other)], labels.with_rows(labels.untimed))


def _wanted(columns: Sequence[str] | None, present: Iterable[str]) -> dict[str, str]:
    """Return how each column that was asked for, and is there, is spelt."""
    spelt = {column_key(name): name for name in present}
    asked = spelt.values() if columns is None else columns
    return {name: spelt[column_key(name)] for name in asked if column_key(name) in spelt}


def _streamed(
    path: Path, columns: Sequence[str] | None, once: Sequence[str], encoding: str | None
) -> EventColumns | None:
    """Read a table in parts, or return None if there is anything in it that can only be judged from the whole."""
    text, code_page = decoded(path, encoding)
    untimed: list[Events] = []

    def parts() -> Iterator[tuple[EventCells, dict[str, list[str]]]]:
        chosen = None
        for table in map(tidied, table_parts(path, text, None) or ()):
            roles = [table.index(role) for role in ("filename", "onset", "label")]
            if None in roles or roles != (chosen or roles) or not (chosen or is_plain(table)):
                raise _NotInPartsError
            chosen = roles
            cells = cells_of(table)
            if not untimed or sum(cells.offset) == np.inf:
                timed = np.isfinite(cells.offset)
                untimed.append(events_of(table.rows(np.flatnonzero(~timed).tolist())))
                cells = cells_of(table := table.rows(np.flatnonzero(timed).tolist()))
            held = {table.index(role) for role in _HELD}
            other = [name for index, name in enumerate(table.header) if name and index not in held]
            yield cells, {name: table.cells(table.header.index(own)) for name, own in _wanted(columns, other).items()}

    try:
        found = _gathered(parts(), Events(), once)
    except _NotInPartsError:
        return None
    names = [*found.names, *(name for events in untimed for name in events.durations)]
    rest = Events((row for events in untimed for row in events.untimed), dict.fromkeys(names))
    if not untimed or "" in found.classes or any(row.label for row in rest.untimed):
        return None
    rest.partial = untimed[0].partial
    rest.guessed = not rest.partial and not np.isnan(found.confidence).all()
    reader = Reader(code_pages={path: code_page})
    reader.records.add_facts(rest, path, encoding)
    uses = dict(zip(found.classes, np.bincount(found.label).tolist(), strict=True))
    classes = class_names(uses, path, divide=not rest.guessed)
    if any(len(each) > 1 for each in classes.values()):
        return None
    reader.finish(path)
    merged = _numbering()
    label = _codes([classes[name][0] for name in found.classes], merged)[found.label]
    return replace(found, label=label, classes=[*merged], rest=rest)


class _NotInPartsError(Exception):
    pass


def _gathered(
    blocks: Iterable[tuple[EventCells, dict[str, list[str]]]], rest: Events, once: Sequence[str] = ()
) -> EventColumns:
    names, classes, verdicts = _numbering(), _numbering(), _numbering(VERDICTS)
    texts = _numbering([""])  # so that a million rows of one site share one string
    parts: list[list[NDArray[Any]]] = []
    columns: dict[str, list[Ints]] = defaultdict(list)
    for cells, other in chain(blocks, [(EventCells(*([] for _ in EventCells._fields)), {})]):
        recording = _codes(cells.filename, names)
        bands = [band or (None, None) for band in cells.band_hz] if any(cells.band_hz) else None
        parts.append(
            [
                *map(_floats, (cells.onset, cells.offset, cells.confidence)),
                recording,
                _codes(cells.label, classes),
                _codes(cells.verdict, verdicts).astype(np.int8),
                np.array(bands, np.float64) if bands else np.full((len(recording), 2), np.nan),
                _floats(cells.channel).astype(np.float32),
            ]
        )
        for name, column in other.items():
            if name in once:
                rows = np.unique(recording, return_index=True)[1]
                columns[name].append(np.zeros_like(recording))
                columns[name][-1][rows] = _codes([column[row] for row in rows], texts)
            else:
                columns[name].append(_codes(column, texts))
    arrays = [np.concatenate(column) for column in zip(*parts, strict=True)]
    onset, offset, confidence, recording, label, verdict, band_hz, channel = arrays
    text = {name: np.array([*texts], object)[np.concatenate(codes)] for name, codes in columns.items()}
    return EventColumns(
        onset, offset, confidence, recording, label, verdict, band_hz, channel, text, [*names], [*classes], rest
    )


def _numbering(first: Sequence[Any] = ()) -> dict[Any, int]:
    """Return a dict that gives the next number to each key that it lacks."""
    return defaultdict(count(len(first)).__next__, zip(first, count()))


def _is_constant(values: Sequence[Any]) -> bool:
    return bool(values) and values[0] == values[-1] and values.count(values[0]) == len(values)


def _codes(values: Sequence[Any], numbering: dict[Any, int]) -> Ints:
    if _is_constant(values):
        return np.full(len(values), numbering[values[0]])
    return np.fromiter(map(numbering.__getitem__, values), np.int64, len(values))


def _floats(values: Sequence[float | None]) -> Floats:
    if _is_constant(values):
        return np.full(len(values), values[0], np.float64)
    return np.fromiter(values, np.float64, len(values))
