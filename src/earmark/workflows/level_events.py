"""The events that levels are shared among, each with its recording."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark.errors import InputError
from earmark.labels import IGNORE, Event, Events, match_names
from earmark.labels.arrays import VERDICTS, read_columns
from earmark.metrics.verdicts import CHECKED, Finder
from earmark.review.detections import SITE_COLUMN
from earmark.review.judging import Verdicts, verdict_tables
from earmark.support.console import notice
from earmark.support.files import PathLike


def events_by_recording(
    events: PathLike | Events,
    verdicts: Verdicts,
    paths: Mapping[str, Path],
    label_column: str | None,
    encoding: str | None,
) -> tuple[dict[str, list[Event]], dict[str, str]]:
    """Return the rows of each recording that a table speaks of, with their verdicts; and the sites that it states."""
    table = read_columns(events, columns=[SITE_COLUMN], label_column=label_column, encoding=encoding)
    names = match_names(table.durations, paths, (table.rest.place, paths.get))
    if table.durations and not names:
        raise InputError(f"the events are from other recordings, such as {next(iter(table.durations))}")
    if tags := [row for row in table.rest.untimed if row.label not in ("", IGNORE) and row.verdict in (None, "yes")]:
        notice(f"labels without times cannot be given a level, such as {tags[0].label} in {tags[0].filename}")

    answers = _answers(verdicts, encoding)
    own = [table.event(row) for row in np.flatnonzero(table.verdict == CHECKED).tolist()]
    judged = Finder(table).answers([*own, *table.rest.untimed, *answers]).verdict
    if IGNORE in table.classes:  # which is no detection, for a verdict to reject
        judged = np.where(table.label == table.classes.index(IGNORE), table.verdict, judged)
    found: dict[str, list[Event]] = {name: [] for name in names.values()}
    sites = {}
    for index, verdict in enumerate(judged.tolist()):
        if (name := names.get((event := table.event(index)).filename)) is not None:
            found[name].append(replace(event, verdict=VERDICTS[verdict], columns=None))
            if site := (event.columns or {}).get(SITE_COLUMN):
                sites[name] = site
    for rows in (table.rest.untimed, answers):
        ignored = [row for row in rows if row.label == IGNORE]
        matches = match_names((row.filename for row in ignored), paths)
        for row in (row for row in ignored if row.filename in matches):
            found.setdefault(matches[row.filename], []).append(row)
    return found, sites


def _answers(verdicts: Verdicts, encoding: str | None) -> list[Event]:
    rows = list(verdicts.rows) if isinstance(verdicts, Events) else []
    for path, table in verdict_tables(verdicts, encoding):
        if not table.partial and any(row.label != IGNORE for row in table.rows):
            raise InputError(f"{path}: has no verdict column, so every row must be labelled {IGNORE}")
        rows += table.rows
    return rows
