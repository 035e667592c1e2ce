"""`summary`: activity by site and time, or a detection history, with pictures."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from earmark.errors import InputError
from earmark.labels import Events, write_table
from earmark.labels.spreadsheet import check_table_name
from earmark.metrics.verdicts import UNREVIEWED
from earmark.outputs import Output
from earmark.review import Detections, History, Summary, Verdicts, judge_by_tables, read_detections, tally
from earmark.review.detections import SAMPLE_GIVEN
from earmark.review.judging import verdict_files
from earmark.review.periods import PERIODS
from earmark.review.tallies import EVENT_HEADER
from earmark.support.clock import Clock, Zone
from earmark.support.console import listed, notice
from earmark.support.files import PathLike, as_output
from earmark.support.names import distinct, safe_name
from earmark.support.progress import OnProgress, progress as stage, reported_to
from earmark.survey.models import Setting

NA = "NA"


def summary(
    events: PathLike | Events,
    output: PathLike | None = None,
    *,
    by: str = "day",
    verdicts: Verdicts = None,
    confirmed: bool = False,
    history: str | None = None,
    plots: PathLike | None = None,
    threshold: Setting = None,
    timezone: Zone = None,
    clock: Zone = None,
    day_start: int = 0,
    audio: PathLike | Iterable[PathLike] | None = None,
    name_time: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    progress: OnProgress = None,
) -> Summary | History:
    """Count each class's detections at each site by hour, day or week, beside the hours that were recorded.

    A detection counts where it begins, and its seconds are split between periods. Time that was not recorded has no
    row, and is NA in a history. Hours that are unknown are NA too.

    Parameters
    ----------
    events
        A table of detections or labels from earmark or another program, a folder of them, `Events` or a DataFrame.
    output
        A .csv or .tsv table, or "-" for standard output.
    by : {"day", "hour", "week", "event"}
        A week is dated by its Monday. "event" writes each detection that counts, with its verdict, site and local
        time, and returns the summary by day.
    verdicts
        One or more tables with a `verdict` column, `Events` or a DataFrame. Detections answered no are left out.
    confirmed
        Count only the detections that were answered yes.
    history
        A class, to give its detection history instead: a row for each site, and 1, 0 or NA for each period. The hours
        recorded go in NAME.effort.csv, in the same shape.
    plots
        A folder for a picture of each site's calendar and daily pattern.
    threshold
        Count the detections above this score: a number, or numbers by class such as `Calibration.thresholds`. Below
        the run's own, it uses the scores that `detect` kept.
    timezone, clock
        The zone that days and hours are counted in, such as "Europe/London", and that of recorders which state none.
        With neither, times are as the recorders showed them.
    day_start
        The hour at which days begin: 12 keeps each night whole, under the date of its evening.
    audio
        The recordings that were analysed, for a table without a run record: they give the starts and the effort.
    name_time
        How file names state their start, such as "%d%m%y_%H%M", where earmark does not know the recorder.
    label_column, encoding
        The column of labels and the code page, where a table leaves them in doubt.
    overwrite
        Replace files that were edited or that earmark did not write.
    progress
        Called with each `Progress`; it may raise `Cancelled`.

    Returns
    -------
    Summary or History
        Either has `to_pandas()`. A summary's `history(label)` gives any class's history.

    Raises
    ------
    InputError
        For a table that cannot be read, a bad setting or output, or a history of recordings without dates.

    Examples
    --------
    >>> from earmark import Event, Events
    >>> night = Events([Event(60, 62, "owl", 0.9, "wood/20240601_230000.wav")], {"wood/20240601_230000.wav": 1800})
    >>> next(summary(night, timezone="Europe/London", clock="UTC").rows())
    ('wood', datetime.date(2024, 6, 2), 'owl', 1, 2.0, 0.5, 0.9, 0)
    """
    zones, path = Clock(timezone, clock), as_output(output)
    if by not in (periods := [*PERIODS, *["event"] * (history is None)]):
        raise InputError(f"--by takes {', '.join(periods)}, not {by!r}")
    if path is not None:
        check_table_name(path)
    effort = None if path is None or history is None else path.with_suffix(f".effort{path.suffix}")
    with reported_to(progress), ExitStack() as stack:
        detections = read_detections(
            events, audio=audio, threshold=threshold, name_time=name_time, label_column=label_column, encoding=encoding
        )
        settings = {
            "by": by,
            "confirmed": confirmed,
            "history": history,
            "threshold": threshold,
            "day_start": day_start,
        }
        place = partial(
            Output,
            command="summary",
            recordings=detections.recordings,
            inputs=[*detections.files, *verdict_files(verdicts)],
            settings=settings | zones.settings,
            overwrite=overwrite,
        )
        table = None if path is None else stack.enter_context(place(path, files=[effort] if effort else []))
        pictures = {} if plots is None else _picture_files(detections, Path(plots))
        folder = None if plots is None else stack.enter_context(place(plots, folder=True, files=pictures.values()))
        reviewed = judge_by_tables(detections, verdicts, encoding)
        counts = tally(reviewed, "day" if by == "event" else by, clock=zones, day_start=day_start, confirmed=confirmed)
        result = counts if history is None else counts.history(history)
        tell_of_time(detections, zones)
        tell_of_effort(detections)
        if confirmed and history is not None:
            _tell_of_unchecked(counts, history)
        if isinstance(result, History) and output is not None:
            _write_matrix(table.draft() if table else None, result.header, result.rows())
            if table is not None:
                _write_matrix(table.draft(effort), result.header, result.effort_rows())
        elif by == "event" and output is not None:
            write_table(table.draft() if table else None, EVENT_HEADER, counts.event_rows())
        elif output is not None:
            write_counts(table.draft() if table else None, counts)
        if folder is not None:
            _write_plots(counts, {site: folder.draft(file) for site, file in pictures.items()})
        return result


def write_counts(path: Path | None, counts: Summary) -> None:
    """Write a summary, with NA for hours that are unknown."""
    at = counts.header.index("hours_recorded")
    rows = (row if row[at] is not None else (*row[:at], NA, *row[at + 1 :]) for row in counts.rows())
    write_table(path, counts.header, rows)


def _write_matrix(path: Path | None, header: list[str], rows: Iterable[tuple[object, ...]]) -> None:
    write_table(path, header, ([NA if cell is None else cell for cell in row] for row in rows))


def tell_of_time(detections: Detections, clock: Clock) -> None:
    """Say which recordings have no date, and when days are those of recorders that were set to UTC."""
    if undated := [each.name or "the recording" for each in detections.recordings if each.start_time is None]:
        notice(
            f"no start time is known for {listed(undated, 3)}, which can be in no history or calendar;"
            " --name-time can read one from a name"
        )
    if clock.zone is None and any(
        each.start_time and each.start_time.tzname() == "UTC" for each in detections.recordings
    ):
        notice("days and hours are those of the recorders' UTC; for local ones, add --timezone, such as Europe/London")


def tell_of_effort(detections: Detections) -> None:
    """Say when the table does not show all that was recorded, or holds only some of the detections."""
    if detections.is_sample:
        notice(f"{detections.name}: {SAMPLE_GIVEN}, to count every detection")
    elif detections.record and detections.record.command in {"search", "explore"}:
        notice(
            f"{detections.name}: holds only the examples that {detections.record.command} chose, so counts are too low"
        )
    elif any(each.duration_s is None for each in detections.recordings):
        notice(
            f"{detections.name}: does not say how long its recordings are, so hours recorded are NA, as are days on"
            " which it names no recording; give the folder that was analysed with --audio"
        )


def _tell_of_unchecked(counts: Summary, label: str) -> None:
    column = counts.reviewed.detections.class_index(label)
    waiting = counts.count(counts.reviewed.verdict == UNREVIEWED)[:, column]
    if n_open := np.count_nonzero(waiting[counts.confirmed[:, column] == 0]):
        notice(f"{n_open:,} of the zeros have detections that nobody has checked; sample --by site-day gives the next")


def _picture_files(detections: Detections, folder: Path) -> dict[str, Path]:
    sites = sorted(set(detections.sites))
    names = distinct(safe_name(site or "no site") for site in sites)
    return {site: folder / f"{name}.png" for site, name in zip(sites, names, strict=True)}


def _write_plots(counts: Summary, files: dict[str, Path]) -> None:
    from earmark.reports.figures import save_figure
    from earmark.reports.sites import plot_site

    with stage("Plotting", len(files), "sites") as advance:
        for site, file in files.items():
            save_figure(plot_site(counts, site), file)
            advance(1)
