"""Sound levels as a task of the shared job."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from earmark.audio import AudioInfo
from earmark.errors import InputError
from earmark.jobs import Job, Stretch, Task
from earmark.labels import Event
from earmark.sound_levels.calibration import FullScale
from earmark.sound_levels.ledger import Ledger, Wanted
from earmark.sound_levels.measuring import Measured, MeasuringPlan, measure
from earmark.sound_levels.meter import is_unlimited
from earmark.sound_levels.schedule import Schedule, Span
from earmark.sound_levels.table import Levels
from earmark.support.console import listed, notice

_OVERLAP_S = 2  # Recorders state their starts to the second.
_LATE_S = 1


def choose_microphones(job: Job, sites: Mapping[str, str], calibrations: Mapping[str, FullScale]) -> None:
    """Take the first channel where earmark would take the average, which of two microphones is up to 3 dB low."""
    several = [name for name, each in job.recordings.items() if each.info.channels > 1]
    if averaged := [name for name in several if not job.recordings[name].channel]:
        notice(f"measuring channel 1 of {listed(averaged, 3)}; --channel chooses another")
    for name in averaged:
        job.recordings[name] = replace(job.recordings[name], channel=1)
    for name in several:
        calibration, channel = calibrations.get(sites[name]), job.recordings[name].channel
        if calibration and calibration.channel not in (None, channel):
            raise InputError(
                f"{calibration.file}: calibrates channel {calibration.channel}, but channel {channel} of {name} would"
                " be measured; choose one with --channel"
            )


def run_meter(
    job: Job,
    sites: Mapping[str, str],
    full_scales: Mapping[str, float],
    events: Mapping[str, Sequence[Event]],
    schedule: Schedule,
    wanted: Wanted,
) -> Levels:
    """Measure a job's recordings. Each has its site, and its `events` if the table of them speaks of it."""
    spans = {name: _span(sites[name], name, each.info, schedule) for name, each in job.recordings.items()}
    _check_times(job, spans, schedule)
    by_site = defaultdict(list)
    for span in spans.values():
        by_site[span.site].append(span)
    wholes = {site: schedule.whole_site(some) for site, some in by_site.items()}
    cells = {name: schedule.cells(span, wholes[span.site]) for name, span in spans.items()}
    plans = {}
    for name, recording in job.recordings.items():
        own, info = events.get(name, ()), recording.info
        if (latest := max((event.onset for event in own), default=0)) > info.duration_s + _LATE_S:
            raise InputError(
                f"an event begins {latest:g} s into {name}, which lasts {info.duration_s:g} s; are these its events?"
            )
        cuts, unlimited = [cell.onset for cell in cells[name][1:]], is_unlimited(info.format)
        plans[name] = MeasuringPlan.of(cuts, own if wanted.sources else None, bands=wanted.bands, unlimited=unlimited)
    task = Task("Measuring", _measure, light=True, details=plans)
    job.run(task)

    spans = {name: spans[name] for name in job.recordings}
    overlapping = set() if schedule.by == "recording" else _overlapping(list(spans.values()))
    ledger = Ledger(schedule, {name: cells[name] for name in spans}, wanted, full_scales)
    for name, span in sorted(spans.items(), key=lambda item: (item[1].site, item[1].start_s)):
        recording = job.recordings[name]
        pieces = (Measured.from_bytes(piece, plans[name]) for piece in job.pieces(task, recording))
        flags = {
            "triggered": recording.info.silences and recording.info.seekable,  # Otherwise they are damage.
            "overlap": name in overlapping,
            "not in events": wanted.sources and name not in events,
        }
        ledger.add(span, recording.info.sample_rate, pieces, events.get(name, ()), [*filter(flags.get, flags)])
    return ledger.table()


def _measure(stretch: Stretch, _: object) -> bytes:
    return measure(stretch.recording.source(), stretch.details, stretch.start_s, stretch.stop_s).to_bytes()


def _span(site: str, name: str, info: AudioInfo, schedule: Schedule) -> Span:
    start_s = 0 if info.start_time is None else schedule.clock.seconds(info.start_time, name)
    return Span(site, name, start_s, start_s + info.duration_s, info.start_time is not None)


def _check_times(job: Job, spans: Mapping[str, Span], schedule: Schedule) -> None:
    """Say where days and periods cannot be what the user expects."""
    if schedule.by not in ("period", "day", "site"):
        return
    undated = [name for name, span in spans.items() if not span.dated]
    if len(undated) == len(spans) and schedule.by != "site":
        raise InputError(f"--by {schedule.by} needs start times, and no recording states one; try --name-time")
    if undated:
        notice(f"in no day or period, as they state no start: {listed(undated, 3)}")
    zones = {start.tzname() for each in job.recordings.values() if (start := each.info.start_time) and start.tzinfo}
    if zones and schedule.clock.zone is None:
        notice(
            f"days and periods are in the recorders' time, {listed(sorted(map(str, zones)))}; --timezone gives yours"
        )


def _overlapping(spans: list[Span]) -> set[str]:
    """Return the recordings that share time with another at their site."""
    names, longest = set[str](), None
    for span in sorted((span for span in spans if span.dated), key=lambda span: (span.site, span.start_s)):
        if longest and longest.site == span.site and longest.stop_s - span.start_s > _OVERLAP_S:
            names |= {longest.filename, span.filename}
        if not longest or longest.site != span.site or span.stop_s > longest.stop_s:
            longest = span
    return names
