"""The tasks that make results. Each counts a table of detections, or without one the user's own labels."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import earmark
from earmark.app.project import RESULT_SUFFIXES
from earmark.audio import find_audio
from earmark.labels import BACKGROUND, Events, read_events
from earmark.labels.spreadsheet import write_table
from earmark.outputs import Output, written_by
from earmark.review import Summary, read_detections
from earmark.review.tallies import TOTALS_HEADER
from earmark.support.console import notice
from earmark.support.names import safe_name


def summary(folder: str, by: str, history: str | None, **options: Any) -> None:
    home, options = _emptied(folder), _counting(**options) | {"overwrite": True}
    counts = earmark.summary(output=home / "summary.csv", by=by, plots=home / "plots", **options)
    assert isinstance(counts, Summary)
    _write(home / "totals.csv", "summary", TOTALS_HEADER, counts.totals())
    earmark.summary(output=home / "events.csv", by="event", **options)
    if history:
        earmark.summary(output=home / f"history-{safe_name(history)}.csv", by=by, history=history, **options)
    if missed := sum(row.verdict == "yes" and row.label in counts.classes for row in counts.reviewed.unmatched):
        notice(f"sounds that you labelled but that were not detected ({missed:,}) are counted only under “My labels”")


def levels(folder: str, audio: str, events: str | None, verdicts: str, threshold: Any, **options: Any) -> None:
    from earmark.reports.figures import picture_output
    from earmark.reports.levels import level_figures

    home = _emptied(folder)
    if events is not None:
        kept = read_detections(events, threshold=threshold).events() if threshold else events
        options |= {"events": kept, "verdicts": verdicts}
    elif (own := _own_labels(verdicts, audio, None)).rows:
        options["events"] = own
    else:
        options["over"] = None
    table = earmark.levels(audio, home / "levels.csv", overwrite=True, **options).results
    assert table is not None
    overall = table.overall()
    _write(home / "totals.csv", "levels", overall.columns, ([*row.values()] for row in overall))
    for caption, figure in (level_figures(table) if table else {}).items():
        with picture_output(home / "plots" / f"{safe_name(caption)}.png", "levels", overwrite=True) as save:
            save(figure)


def report(folder: str, **options: Any) -> None:
    earmark.report(output=_emptied(folder) / "report.html", overwrite=True, **_counting(**options))


def set_aside(file: Path) -> None:
    """Keep a file that someone has edited, under another name."""
    if file.exists() and not written_by(file):
        kept = file.with_name(f"{file.name}.edited-{time.strftime('%Y%m%d-%H%M%S')}.txt")
        file.replace(kept)
        notice(f"{file.name} had been edited, so it is kept as {kept}")


def _counting(events: str | None, verdicts: str, channel: int | None, **options: Any) -> dict[str, Any]:
    """Return the options of `summary` and `report`."""
    if events is None:
        return options | {"events": _own_labels(verdicts, options["audio"], channel)}
    return options | {"events": events, "verdicts": verdicts}


def _own_labels(labels: str, audio: str, channel: int | None) -> Events:
    """Return the sounds that were answered yes, with every recording of the card."""
    names = dict.fromkeys(file.name for file in find_audio(audio))
    rows = (row for row in read_events(labels).rows if row.verdict == "yes" and row.label != BACKGROUND)
    plain = (replace(row, confidence=None, columns=None, channel=channel) for row in rows if row.filename in names)
    return Events(plain, names)


def _write(path: Path, command: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with Output(path, command, overwrite=True) as output:
        write_table(output.draft(), header, rows)


def _emptied(folder: str) -> Path:
    """Remove an earlier result, so that none of it is taken for part of the next."""
    for file in [file for file in Path(folder).rglob("[!.]*") if file.suffix in RESULT_SUFFIXES]:
        set_aside(file)
        file.unlink(missing_ok=True)
    return Path(folder)
