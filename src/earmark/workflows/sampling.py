"""`sample`: a table of detections to check, with their clips."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from earmark.errors import InputError
from earmark.labels import Events, write_rows
from earmark.labels.spreadsheet import check_table_name
from earmark.outputs import Output
from earmark.reports.clips import write_clips
from earmark.review import Verdicts, choose, judge_by_tables, read_detections
from earmark.review.judging import verdict_files
from earmark.review.recordings import file_of
from earmark.support.clock import Clock, Zone
from earmark.support.console import notice
from earmark.support.files import PathLike, as_output
from earmark.support.progress import OnProgress, reported_to
from earmark.support.record import relative_name
from earmark.survey.models import Setting
from earmark.workflows.summaries import tell_of_time


def sample(
    events: PathLike | Events,
    output: PathLike | None = None,
    *,
    by: str = "score",
    n: int | None = None,
    verdicts: Verdicts = None,
    clips: PathLike | None = None,
    threshold: Setting = None,
    timezone: Zone = None,
    clock: Zone = None,
    day_start: int = 0,
    audio: PathLike | Iterable[PathLike] | None = None,
    name_time: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: OnProgress = None,
) -> Events:
    """Choose detections to check, and write them with an empty `verdict` column for yes, no or unsure.

    Parameters
    ----------
    events
        A table of detections from earmark or another program, a folder of them, `Events` or a DataFrame.
    output
        A .tsv or .csv table, or "-" for standard output.
    by : {"score", "site-day", "doubtful", "all"}
        At random across the scores, which is what `calibrate` needs; the best at each site on each day that has no
        yes yet, to show presence; the lowest scores first; or the highest first.
    n
        How many of each class: by default 150, 1 for each site and day, 20, or all.
    verdicts
        Tables of earlier answers, `Events` or a DataFrame. What they answer is not asked again.
    clips
        A folder for each detection as audio and as a spectrogram.
    threshold
        Choose among the detections above this score: a number, or numbers by class. Below the run's own, it uses
        the scores that `detect` kept.
    timezone, clock, day_start
        For "site-day": the zone that days are counted in, that of recorders which state none, and their first hour.
    audio, name_time
        The recordings, if they have moved or the table has no run record; and how their names state their start.
    label_column, encoding
        The column of labels and the code page, where a table leaves them in doubt.
    seed
        The same seed repeats the sample.
    overwrite
        Replace files that were edited or that earmark did not write.
    progress
        Called with each `Progress`; it may raise `Cancelled`.

    Returns
    -------
    Events
        The rows, class by class. Within a class, a sample by score stays random if you stop part of the way down.

    Raises
    ------
    InputError
        For a table that cannot be read, a bad setting or output, or clips without the audio.

    Examples
    --------
    >>> import earmark
    >>> _ = earmark.detect("detector.earmark", "card", "events.tsv")
    >>> [row.label for row in sample("events.tsv", "to-review.tsv", n=1, clips="clips")]
    ['hum', 'whistle']
    """
    zones, path = Clock(timezone, clock), as_output(output)
    if path is not None:
        check_table_name(path)
    with reported_to(progress), ExitStack() as stack:
        detections = read_detections(
            events,
            audio=audio,
            threshold=threshold,
            all_columns=True,
            name_time=name_time,
            label_column=label_column,
            encoding=encoding,
        )
        if clips is not None and len(detections) and not any(map(file_of, detections.recordings)):
            raise InputError(f"{detections.name}: --clips needs the recordings; give their folder with --audio")
        place = partial(
            Output,
            command="sample",
            recordings=detections.recordings,
            inputs=[*detections.files, *verdict_files(verdicts)],
            settings={"by": by, "n": n, "threshold": threshold, "seed": seed, "day_start": day_start} | zones.settings,
            overwrite=overwrite,
        )
        table = None if path is None else stack.enter_context(place(path, contents="guesses"))
        folder = None if clips is None else stack.enter_context(place(clips, folder=True))
        rows = choose(
            judge_by_tables(detections, verdicts, encoding), by, n, clock=zones, day_start=day_start, seed=seed
        )
        if by == "site-day":
            tell_of_time(detections, zones)
        if not rows:
            notice("nothing is left to check")
        if folder is not None:
            numbered = [(f"{number:04}", row) for number, row in enumerate(rows, 1)]
            names = write_clips(folder.draft(), detections, numbered, pictures=True)
            files = (name and relative_name(folder.path / name, path.parent if path else Path()) for name in names)
            rows = [
                replace(row, columns={**(row.columns or {}), "clip_file": file})
                for row, file in zip(rows, files, strict=True)
            ]
        chosen = Events(rows)
        chosen.partial = True
        if output is not None:
            write_rows(chosen, table.draft() if table else "-")
        return chosen
