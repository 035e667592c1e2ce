"""`levels`: the sound levels of files and folders, with all that it writes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from earmark.audio import AudioFile, find_audio
from earmark.errors import InputError
from earmark.jobs import Outcome, open_job
from earmark.labels import Event, Events
from earmark.labels.frames import is_frame
from earmark.labels.spreadsheet import check_table_name
from earmark.outputs import Output, RecordedFile
from earmark.review.judging import Verdicts, verdict_files
from earmark.review.recordings import sites_for
from earmark.sound_levels.calibration import calibrations, for_sites
from earmark.sound_levels.ledger import Wanted
from earmark.sound_levels.schedule import Schedule
from earmark.sound_levels.table import FLAGS, Levels, flags_in
from earmark.support.clock import Clock, Zone
from earmark.support.console import listed, notice
from earmark.support.files import PathLike, as_output, as_paths
from earmark.support.progress import OnProgress, reported_to
from earmark.survey.levels import choose_microphones, run_meter
from earmark.workflows.level_events import events_by_recording


def levels(
    audio: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    full_scale: float | None = None,
    calibrator: str | tuple[PathLike, float] | None = None,
    calibration: PathLike | Mapping[str, float] | None = None,
    events: PathLike | Events | None = None,
    verdicts: Verdicts = None,
    by: str = "recording",
    bands: bool = False,
    percentile: float | Sequence[float] | None = None,
    over: float | Sequence[float] | None = None,
    periods: str = "07:00,19:00,23:00",
    day_start: str = "00:00",
    timezone: Zone = None,
    clock: Zone = None,
    name_time: str | None = None,
    channel: int | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    plot: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: OnProgress = None,
) -> Outcome[Levels]:
    """Measure the sound levels of files and folders, in all and by source, on every core.

    With an output, a run that was stopped continues, and a rerun measures only the recordings that are new.

    Parameters
    ----------
    audio
        One or more files, or folders to search. The first folder below one is a site.
    output
        A .csv or .tsv table, or "-" for standard output. With `events`, NAME.events.csv has each event's own levels.
    full_scale
        The level of a sample of 1.0, in dB re 20 µPa. Without this or one of the next two, levels are relative to it.
    calibrator
        A recording of a calibrator and its tone's level, as "tone.wav=94" or ("tone.wav", 94).
    calibration
        Each site's full scale, or a table with the columns `site`, and `full_scale` or `calibrator` and `level`.
    events
        Labels or detections, among whose classes the level is shared out. Spans labelled `ignore` are left out.
    verdicts
        Tables of answers about those detections, and of further spans to `ignore`.
    by
        What a row covers: "recording", "period", "day", "site", "hour", or a part of an hour such as "15min" or "1s".
    bands
        Also give the level in each third-octave band.
    percentile
        Percentiles besides 10 and 90.
    over
        Levels in dB: the events whose own LAFmax passes each are counted.
    periods, day_start
        When day, evening and night begin, or day and night alone; and when a row of `by="day"` does.
    timezone, clock
        The zone to count days and periods in, such as "Europe/London"; and the zone of recorders that state none.
    name_time
        How file names state their start, such as "%d%m%y_%H%M", where earmark does not know the recorder.
    channel
        The microphone to measure, from 1. By default it is the first, unless only another has sound.
    label_column, encoding
        The column of `events` that holds the labels, and the tables' code page, where they are unusual.
    plot
        Also draw the table, as NAME.png beside it.
    jobs, scheduler
        How many local workers to use, by default one for each core; or the address of a Dask scheduler.
    overwrite
        Replace files that were edited, that earmark did not write, or that hold other recordings' results.
    progress
        Called with each `Progress`; it may raise `Cancelled`.

    Returns
    -------
    Outcome
        Its `results` are the `Levels`. Its `failures` name the files that were left out.

    Raises
    ------
    InputError
        Before any work, for a bad setting, calibration or output; after it, if no recording could be measured.

    Examples
    --------
    >>> import earmark
    >>> found = earmark.detect("detector.earmark", "card").results
    >>> [row["source"] for row in levels("card", full_scale=120, events=found).results]
    ['total', 'hum', 'whistle', 'residual']
    """
    schedule = Schedule(by, periods, day_start, Clock(timezone, clock))
    wanted, path = Wanted.of(events is not None, bands, percentile, over), as_output(output)
    if plot and path is None:
        raise InputError("--plot is written beside the output, so give one with -o")
    if events is None and (is_frame(verdicts) or verdicts):
        raise InputError("--verdicts are about detections, so give those with --events")
    stated, given = calibrations(full_scale, calibrator, calibration, channel, encoding), as_paths(audio)
    tones = [each.file for each in stated.values() if each.file]
    files = _without(find_audio(given), {tone.resolve() for tone in tones} - {each.resolve() for each in given})
    paths = {file.name: file.path for file in files}
    own_events, stated_sites = dict[str, list[Event]](), dict[str, str]()
    if events is not None:
        own_events, stated_sites = events_by_recording(events, verdicts, paths, label_column, encoding)
    sites = dict(zip(paths, sites_for([RecordedFile(*each) for each in paths.items()], stated_sites), strict=True))
    calibrated = for_sites(sites.values(), stated)
    full_scales = {site: each.full_scale for site, each in calibrated.items()}

    place, beside = None, {}
    if path is not None:
        check_table_name(path)
        beside = {"events": path.with_suffix(f".events{path.suffix}"), "plot": path.with_suffix(".png")}
        tables = [
            Path(each) for each in (events, calibration, *verdict_files(verdicts)) if isinstance(each, str | Path)
        ]
        settings = {
            "full_scale": full_scales,
            "inputs": [each.name for each in tones + tables],
            "by": by,
            "bands": bands,
        }
        settings |= {"percentile": wanted.percentiles, "over": wanted.over, "periods": periods, "day_start": day_start}
        settings |= {"timezone": timezone and str(timezone), "clock": clock and str(clock)}
        place = Output(
            path,
            "levels",
            recordings=files,
            files=[beside["events"]] * wanted.sources + [beside["plot"]] * plot,
            inputs=tones + tables,
            settings=settings | {"name_time": name_time, "channel": channel},
            overwrite=overwrite,
        )

    with (
        reported_to(progress),
        place or nullcontext(),
        open_job(files, "", place, jobs=jobs, scheduler=scheduler) as job,
    ):
        job.probe(channel, name_time=name_time)
        if channel is None:
            choose_microphones(job, sites, calibrated)
        table = run_meter(job, sites, full_scales, own_events, schedule, wanted)
        if output is not None:
            table.write(place.draft() if place else None)
        if place and table.events is not None:
            table.events.write(place.draft(beside["events"]))
        if place and plot:
            from earmark.reports.figures import save_figure
            from earmark.reports.levels import plot_levels

            save_figure(plot_levels(table), place.draft(beside["plot"]))
    if not table:
        notice("nothing was measured, as all the audio is ignored")
    if not full_scales:
        notice("uncalibrated: levels are relative to full scale; give --full-scale or --calibrator for dB re 20 µPa")
    for flag in flags_in(table):
        notice(f"some rows are marked '{flag}': {FLAGS[flag]}")
    return job.outcome(table)


def _without(files: list[AudioFile], tones: set[Path]) -> list[AudioFile]:
    """Leave out a calibrator's recording that lies in a folder, as its tone would outweigh days of the site's sound."""
    names = {tone.name for tone in tones}
    left_out = [file.name for file in files if file.path.name in names and file.path.resolve() in tones]
    if len(left_out) == len(files):
        raise InputError("the only audio is the calibrator's; to measure that, name its file")
    if left_out:
        notice(f"left out, as a calibrator's: {listed(left_out)}")
    return [file for file in files if file.name not in left_out]
