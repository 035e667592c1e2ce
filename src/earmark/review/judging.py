"""Detections together with a person's verdicts on them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from earmark.errors import InputError
from earmark.labels import Event, Events, read_events
from earmark.labels.columns import column_key
from earmark.labels.frames import as_events, is_frame
from earmark.metrics.verdicts import NO, UNREVIEWED, UNSURE, YES
from earmark.review.detections import SCHEME_COLUMN, SITE_COLUMN, Detections
from earmark.support.arrays import Bools, Ints
from earmark.support.console import listed, notice
from earmark.support.files import PathLike, as_paths

Verdicts = PathLike | Iterable[PathLike] | Events | None


@dataclass(frozen=True, repr=False, eq=False)
class Reviewed:
    """What is known of each of some `detections`.

    Attributes
    ----------
    verdict
        As in `metrics.verdicts.Answers`, as is `unmatched`.
    drawn, own_choice
        Which were answered in a sample by score, and which in a row that no sample asked for.
    """

    detections: Detections
    verdict: Ints
    drawn: Bools
    own_choice: Bools
    unmatched: list[Event]

    def __repr__(self) -> str:
        yes, no, unsure = (np.count_nonzero(self.verdict == code) for code in (YES, NO, UNSURE))
        return f"<{len(self.detections):,} detections: {yes:,} yes, {no:,} no, {unsure:,} unsure>"

    @property
    def n_unreviewed(self) -> int:
        """How many have no verdict."""
        return int(np.count_nonzero(self.verdict == UNREVIEWED))

    @property
    def are_labels(self) -> bool:
        """Whether the table is a person's own labels: with no scores or run record, and all yes or without verdicts."""
        detections = self.detections
        is_plain = detections.record is None and np.isnan(detections.table.confidence).all()
        has_column = detections.table.verdict.any()
        is_undoubted = (self.verdict == YES).all() or (not has_column and self.n_unreviewed == len(detections))
        return bool(is_plain and is_undoubted and (len(detections) or detections.source is None))


def judge(detections: Detections, verdicts: Iterable[Event] = ()) -> Reviewed:
    """Apply verdicts from anywhere, and those in the detections' own table."""
    names = set(detections.table.names)
    answers = detections.finder.answers([*detections.verdicts, *(_at_its_site(row, names) for row in verdicts)])
    drawn, own_choice = np.zeros((2, len(detections)), bool)
    for index, row in answers.own:
        scheme = column_key(unicodedata.normalize("NFKC", _cell(row, SCHEME_COLUMN)))
        drawn[index] |= scheme == "score"
        own_choice[index] |= not scheme
    return Reviewed(detections, answers.verdict, drawn, own_choice, answers.unmatched)


def _at_its_site(row: Event, names: set[str]) -> Event:
    """Name a row's recording as the detections do, where several sites have one of that name."""
    name = f"{_cell(row, SITE_COLUMN)}/{row.filename}"
    return replace(row, filename=name) if row.filename not in names and name in names else row


def _cell(row: Event, column: str) -> str:
    return next(
        (cell.strip() for name, cell in (row.columns or {}).items() if column_key(name) == column_key(column)), ""
    )


def verdict_files(verdicts: Verdicts) -> list[Path]:
    """Return the files that verdicts were given as, if any."""
    return [] if verdicts is None or isinstance(verdicts, Events) or is_frame(verdicts) else as_paths(verdicts)


def verdict_tables(verdicts: Verdicts, encoding: str | None) -> list[tuple[object, Events]]:
    """Read the files or the DataFrame that verdicts were given as, each with what messages call it."""
    if is_frame(verdicts):
        return [("DataFrame", as_events(verdicts))]
    return [(path, read_events(path, encoding=encoding)) for path in verdict_files(verdicts)]


def judge_by_tables(detections: Detections, verdicts: Verdicts, encoding: str | None = None) -> Reviewed:
    """Read and apply tables of verdicts, and tell the user of any that could not be used."""
    rows = [*verdicts.rows] if isinstance(verdicts, Events) else []
    for path, table in verdict_tables(verdicts, encoding):
        if not table.partial:
            raise InputError(
                f"{path}: has no verdict column; add one, with yes, no or unsure in the rows that you checked"
            )
        if not any(row.verdict for row in table.rows):
            notice(f"{path}: its verdict column is empty")
        rows += table.rows
    reviewed = judge(detections, rows)
    given = {id(row) for row in rows}
    unmatched = [row for row in reviewed.unmatched if id(row) in given]
    if unmatched := [row for row in unmatched if (row.confidence or 1) > detections.thresholds.get(row.label, 0)]:
        cause = f"match no detection in {detections.name}, and were not used"
        notice(f"{len(unmatched):,} verdicts {cause}: {listed([*map(_place, unmatched)], 2)}")
    return reviewed


def _place(event: Event) -> str:
    return f"{event.label} at {event.onset:g} s in {event.filename}"
