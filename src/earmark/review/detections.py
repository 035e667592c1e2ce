"""A table of detections, from any program, together with the recordings that were analysed for it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from earmark.errors import InputError
from earmark.labels import BACKGROUND, IGNORE, Event, Events, RecordingEvents
from earmark.labels.arrays import EventColumns, read_columns
from earmark.labels.columns import column_key
from earmark.labels.dcase import durations_path
from earmark.metrics.verdicts import CHECKED, UNREVIEWED, Finder
from earmark.outputs import Record, RecordedFile, read_record
from earmark.review.recordings import CLOCK_COLUMN, Audio, recordings_of, sites_for
from earmark.support.arrays import Bools, Floats, Ints
from earmark.support.console import listed
from earmark.support.files import PathLike
from earmark.survey.detection import stored_detections
from earmark.survey.models import Setting, by_class

SITE_COLUMN, SCHEME_COLUMN = "site", "sampled_by"
SAMPLE_GIVEN = "is a sample; give the table that it was drawn from, and this as --verdicts"
_LATE_S = 1.0


@dataclass(frozen=True, repr=False, eq=False)
class Detections:
    """Detections as arrays, with what is known of how they were made.

    Attributes
    ----------
    recordings, sites
        Every recording that is known to have been analysed, in the order of the table's `names`, and its site.
    failures
        Why each recording that was left out could not be analysed.
    verdicts
        The rows that had a verdict in the table itself.
    thresholds
        Each class's threshold, where it is known.
    """

    table: EventColumns
    recordings: list[RecordedFile]
    sites: list[str]
    source: Path | None = None
    record: Record | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    verdicts: list[Event] = field(default_factory=list)
    thresholds: Mapping[str, float] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<{len(self):,} detections of {len(self.classes)} classes in {len(self.recordings):,} recordings>"

    @property
    def name(self) -> str:
        """What messages call the table."""
        return str(self.source or "the events")

    @property
    def classes(self) -> list[str]:
        """Every class that was sought, in order of name."""
        return list(self.table.classes)

    @property
    def files(self) -> list[Path]:
        """The files that were read, which no output may replace."""
        return [self.source, durations_path(self.source)] if self.source and self.source.is_file() else []

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.table)

    @cached_property
    def lengths_s(self) -> Floats:
        """Each recording's length; where that is unknown, the end of its last detection."""
        reached = np.zeros(len(self.recordings))
        np.maximum.at(reached, self.table.recording, self.table.offset)
        stated = np.array([each.duration_s for each in self.recordings], float)
        return np.where(np.isnan(stated), reached, stated)

    @cached_property
    def rows_by_class(self) -> dict[str, Ints]:
        """The indices of each class's detections."""
        order = np.argsort(self.table.label, kind="stable")
        ends = np.bincount(self.table.label, minlength=len(self.classes)).cumsum()
        return dict(zip(self.classes, np.split(order, ends[:-1]), strict=False))

    @property
    def is_sample(self) -> bool:
        """Whether the table is one that `sample` wrote, and so holds only some of the detections."""
        schemes = self.table.columns.get(SCHEME_COLUMN, ())
        return len(schemes) > 0 and {*schemes}.isdisjoint({"", "all"})

    def class_index(self, label: str) -> int:
        """Return a class's place in `classes`, whatever the case of its letters."""
        for spellings in (self.classes, [name.casefold() for name in self.classes]):
            for spelling in (label, label.strip().casefold()):
                if spelling in spellings:
                    return spellings.index(spelling)
        raise InputError(f"{self.name}: has no class {label!r}; its classes are {listed(self.classes, 30) or 'none'}")

    def of_class(self, label: str) -> "Detections":
        """Return one class's detections."""
        name = self.classes[self.class_index(label)]
        table = self.table.take(self.rows_by_class[name])
        return replace(self, table=replace(table, classes=[name], label=np.zeros_like(table.label)))

    def during(self, name: str, start_s: float, stop_s: float) -> Ints:
        """Return the indices of the detections that reach into a stretch of a recording, the surest first."""
        table = self.table
        rows = np.flatnonzero(table.recording == (table.names.index(name) if name in table.names else -1))
        rows = rows[(table.offset[rows] > start_s) & (table.onset[rows] < stop_s)]
        return rows[np.argsort(-table.confidence[rows])]

    def events(self) -> Events:
        """Return every detection, with the recordings that were analysed."""
        durations = {each.name: each.duration_s for each in self.recordings}
        return Events(map(self.table.event, range(len(self))), durations)


def read_detections(
    events: PathLike | Events | Detections,
    *,
    audio: Audio = None,
    threshold: Setting = None,
    name_time: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    all_columns: bool = False,
) -> Detections:
    """Read a table, or a folder of them, with its run record if it has one. See `earmark.summary` for the options.

    `all_columns` keeps the columns that earmark has no use for, which takes more memory.
    """
    if isinstance(events, Detections):
        return events
    source = Path(events) if isinstance(events, str | os.PathLike) else None
    record = read_record(source) if source else None
    if record and (record.command == "sample" or any(each.duration_s is None for each in record.recordings)):
        record = None
    used = [SITE_COLUMN, SCHEME_COLUMN, *[CLOCK_COLUMN] * (not record)]
    has_others = all_columns and not (source and record and record.has_unchanged(source))
    table = read_columns(
        events,
        columns=None if has_others else used,
        once=[CLOCK_COLUMN] * (not has_others),
        label_column=label_column,
        encoding=encoding,
    )
    spelt = {column_key(name): name for name in used}
    table = replace(table, columns={spelt.get(column_key(name), name): cells for name, cells in table.columns.items()})
    table, stated_sites = _with_sites(table)
    verdicts = [*map(table.event, np.flatnonzero(table.verdict > UNREVIEWED).tolist())]
    verdicts += [row for row in table.rest.untimed if row.verdict]
    recordings, sites, failures = recordings_of(table, stated_sites, record, audio, name_time)
    model = (record.model if record else None) or {}
    thresholds = {name: each["threshold"] for name, each in model.get("decisions", {}).items()}
    classes = sorted({*table.classes, *model.get("classes", ())} - {"", IGNORE, BACKGROUND})

    asked = by_class(threshold, classes)
    if unknown := [name for name in asked if name not in classes]:
        raise InputError(f"--threshold: there is no class {unknown[0]!r}; the classes are {listed(classes, 30)}")
    if source and (lower := {name: value for name, value in asked.items() if value < thresholds.get(name, -np.inf)}):
        table = read_columns(stored_detections(source, lower), columns=[])
    table = _arranged(table, [each.name for each in recordings], classes)
    if asked:
        table = table.take(
            _passing(table, {name: at for name, at in asked.items() if at > thresholds.get(name, -np.inf)})
        )
    detections = Detections(table, recordings, sites, source, record, failures, verdicts, thresholds | asked)
    _check_lengths(detections)
    return detections


def gather_detections(results: Iterable[RecordingEvents], record: Record, classes: list[str]) -> Detections:
    """Return a running job's detections, without holding more than one recording's as objects."""
    names, classes = [each.name for each in record.recordings], sorted(classes)
    recording_of, label_of = ({name: number for number, name in enumerate(each)} for each in (names, classes))
    rows = (
        (event.onset, event.offset, event.confidence, recording_of[result.name], label_of[event.label])
        for result in results
        for event in result.events
    )
    onset, offset, confidence, *codes = np.fromiter(rows, np.dtype((float, 5))).T
    recording, label = (each.astype(np.int32) for each in codes)
    verdict, unknown = np.zeros(len(onset), np.int8), np.broadcast_to(np.nan, (len(onset), 2))
    arrays = onset, offset, confidence, recording, label, verdict, unknown, unknown[:, 0]
    table = EventColumns(*arrays, {}, names, classes, Events())
    return Detections(table, record.recordings, sites_for(record.recordings, {}), record=record)


def _with_sites(table: EventColumns) -> tuple[EventColumns, dict[str, str]]:
    """Return the site that a table states for each recording. A name used at several becomes one under each."""
    if SITE_COLUMN not in table.columns:
        return table, {}
    pairs: dict[tuple[int, str], int] = {}
    rows = zip(table.recording.tolist(), table.columns[SITE_COLUMN], strict=True)
    pair_of_row = np.array([pairs.setdefault(pair, len(pairs)) for pair in rows], int)
    n_sites = np.bincount([recording for recording, site in pairs if site], minlength=len(table.names))
    names = [f"{site}/" * int(n_sites[recording] > 1) + table.names[recording] for recording, site in pairs]
    stated = {name: site for name, (_, site) in zip(names, pairs, strict=True) if site}
    if n_sites.max(initial=0) < 2:
        return table, stated
    shared = {name for name, count in zip(table.names, n_sites, strict=True) if count > 1}
    durations = {name: seconds for name, seconds in table.durations.items() if name not in shared}
    durations |= {name: table.durations.get(table.names[each]) for name, (each, _) in zip(names, pairs, strict=True)}
    numbers = {name: number for number, name in enumerate(durations)}
    recording = np.array([numbers[name] for name in names], int)[pair_of_row]
    return replace(table, names=[*durations], recording=recording, rest=Events((), durations)), stated


def _arranged(table: EventColumns, names: list[str], classes: list[str]) -> EventColumns:
    """Return the rows that are detections, numbered by these recordings and classes."""

    def renumbered(codes: Ints, old: list[str], new: list[str]) -> Ints:
        numbers = {name: number for number, name in enumerate(new)}
        return np.array([numbers.get(name, -1) for name in old], np.int32)[codes]

    recording, label = renumbered(table.recording, table.names, names), renumbered(table.label, table.classes, classes)
    table = replace(table, names=names, recording=recording, classes=classes, label=label)
    kept = (recording >= 0) & (label >= 0) & (table.verdict != CHECKED)
    return table if kept.all() else table.take(kept)


def _passing(table: EventColumns, thresholds: Mapping[str, float]) -> Bools:
    if thresholds and len(table) and np.isnan(table.confidence).all():
        raise InputError("--threshold needs a table with a confidence column")
    passing: Bools = ~(
        table.confidence <= np.array([thresholds.get(name, -np.inf) for name in table.classes])[table.label]
    )
    return passing


def _check_lengths(detections: Detections) -> None:
    table = detections.table
    if (late := np.flatnonzero(table.onset > detections.lengths_s[table.recording] + _LATE_S)).size:
        event, length_s = table.event(late[0]), detections.lengths_s[table.recording[late[0]]]
        raise InputError(
            f"{detections.name}: an event begins {event.onset:g} s into {event.filename}, which lasts {length_s:g} s;"
            " are these the right recordings?"
        )
