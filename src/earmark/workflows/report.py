"""`report`: a survey's results as one page."""

import os
from collections.abc import Iterable
from pathlib import Path

from earmark.errors import InputError
from earmark.labels import Events
from earmark.outputs import Output
from earmark.reports.survey import survey_page
from earmark.review import Verdicts, estimate, judge_by_tables, read_detections, tally
from earmark.review.judging import verdict_files
from earmark.sound_levels.table import Levels, as_levels
from earmark.support.clock import Clock, Zone
from earmark.support.files import PathLike
from earmark.support.progress import OnProgress, reported_to
from earmark.survey.models import Setting
from earmark.workflows.summaries import tell_of_effort, tell_of_time


def report(
    events: PathLike | Events,
    output: PathLike,
    *,
    verdicts: Verdicts = None,
    confirmed: bool = False,
    levels: PathLike | Levels | None = None,
    title: str = "Acoustic survey",
    with_audio: bool = False,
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
) -> None:
    """Write one page that needs no other file: effort, activity, precision, examples, levels and methods.

    Parameters
    ----------
    events
        All the detections: a table from earmark or another program, a folder of them, `Events` or a DataFrame.
    output
        The .html file. Print it from a browser for a PDF.
    verdicts, confirmed
        Tables with a `verdict` column, `Events` or a DataFrame; and whether to count only those answered yes.
    levels
        A table that `levels` wrote, `Levels` or a DataFrame.
    title
        The page's heading.
    with_audio
        Let the examples be played. They are silent by default, because recordings can hold speech.
    threshold
        Report the detections above this score: a number, or numbers by class such as `Calibration.thresholds`.
    timezone, clock, day_start
        The zone that days and hours are counted in, that of recorders which state none, and a day's first hour.
    audio, name_time
        The recordings, if they have moved or the table has no run record; and how their names state their start.
    label_column, encoding
        The column of labels and the code page, where a table leaves them in doubt.
    overwrite
        Replace a file that was edited or that earmark did not write.
    progress
        Called with each `Progress`; it may raise `Cancelled`.

    Raises
    ------
    InputError
        For a table that cannot be read, or a bad setting or output.

    Examples
    --------
    >>> import earmark
    >>> _ = earmark.detect("detector.earmark", "card", "events.tsv")
    >>> report("events.tsv", "report.html", title="Dawn at the pond")
    """
    zones = Clock(timezone, clock)
    if Path(output).suffix.lower() not in {".html", ".htm"}:
        raise InputError(f"{output}: a report is a web page, so end its name with .html; print that for a PDF")
    sound = None if levels is None else as_levels(levels)
    with reported_to(progress):
        detections = read_detections(
            events, audio=audio, threshold=threshold, name_time=name_time, label_column=label_column, encoding=encoding
        )
        inputs = [
            *detections.files,
            *verdict_files(verdicts),
            *([levels] if isinstance(levels, str | os.PathLike) else []),
        ]
        settings = {"confirmed": confirmed, "title": title, "with_audio": with_audio, "threshold": threshold}
        settings |= {"day_start": day_start} | zones.settings
        with Output(
            output, "report", recordings=detections.recordings, inputs=inputs, settings=settings, overwrite=overwrite
        ) as page:
            reviewed = judge_by_tables(detections, verdicts, encoding)
            calibration = estimate(reviewed)
            counts = tally(reviewed, clock=zones, day_start=day_start, confirmed=confirmed)
            tell_of_time(detections, zones)
            tell_of_effort(detections)
            text = survey_page(counts, calibration, title=title, with_audio=with_audio, levels=sound)
            page.draft().write_text(text, encoding="utf-8", errors="replace")
