"""What the user says of the card and its recorders, and which model and detections are in use."""

import filecmp
from pathlib import Path
from typing import Any

from earmark.app.calls.labels import uploaded
from earmark.app.calls.results import among
from earmark.app.project import path_in
from earmark.app.session import Session
from earmark.audio import check_name_time
from earmark.audio.name_time import time_in_name
from earmark.errors import InputError
from earmark.labels import IGNORE, Event
from earmark.support.clock import Clock


def configure(session: Session, model: str | None = None, detections: str | None = None) -> None:
    if model is not None:
        session.use_model(among(model, [each["name"] for each in session.shelf.models()]))
    if detections is not None:
        session.update(detections=among(detections, session.shelf.tables()))


def configure_card(session: Session, timezone: str, clock: str, name_time: str, channel: int | None) -> None:
    """Check and keep the card's settings. A calibration belongs to one microphone, and goes with its channel."""
    timezone, clock, name_time, listing = timezone.strip(), clock.strip(), name_time.strip(), session.card.listing
    starts = [entry.start_time for entry in listing.entries.values()]
    if name_time:
        check_name_time(name_time)
        named = [time_in_name(path_in(listing.audio, name), name_time, None) for name in listing.entries]
        if named and not any(named):
            raise InputError(f"That pattern fits no recording's name, such as {next(iter(listing.entries))}.")
        starts = [time or start for time, start in zip(named, starts, strict=True)]
    zones = Clock(timezone or None, clock or None)
    if zones.zone and not zones.recorders and any(start and not start.tzinfo for start in starts):
        raise InputError("These recordings state no zone, so say what the recorders' clocks were set to.")
    if channel is not None and not 1 <= channel <= listing.channels:
        raise InputError(f"No recording has a channel {channel}.")
    before = session.project.settings
    calibration = before.calibration if channel == before.channel else {}
    session.update(timezone=timezone, clock=clock, name_time=name_time, channel=channel, calibration=calibration)
    if (name_time, channel) != (before.name_time, before.channel):
        session.card.read()


def calibrate(session: Session, site: str, level: float | None, batch: str = "") -> dict[str, Any]:
    """Keep the full scale of a site, or for "" of every other: the `level` itself, or that of an uploaded tone.

    No level removes it. A recording of the card that is the tone is labelled to be ignored, as it would outweigh days.
    """
    from earmark.sound_levels.calibration import checked_level, from_calibrator

    found: dict[str, Any] = {}
    copies: list[Event] = []
    if batch:
        channel = session.project.settings.channel
        with uploaded(session, batch) as file:
            tone, copies = from_calibrator(file, level, channel), _copies_on_card(session, file)
        if tone.channel not in (None, channel or 1):
            raise InputError(f"The tone is on channel {tone.channel}. Choose that in the card's settings first.")
        found = {"full_scale": round(tone.full_scale, 3), "calibrator": file.name, "level": level}
    elif level is not None:
        found = {"full_scale": checked_level(level, "Full scale")}
    with session.answers() as answers:
        revision, sites = answers.change(copies), session.project.settings.calibration | {site: found}
        session.update(calibration={name: each for name, each in sorted(sites.items()) if each})
    return {"revision": revision, "ignored": [row.filename for row in copies]}


def _copies_on_card(session: Session, file: Path) -> list[Event]:
    listing, size = session.card.listing, f"{file.stat().st_size} "
    return [
        Event(0, entry.duration, IGNORE, filename=name, verdict="yes")
        for name, entry in listing.entries.items()
        if entry.stamp.startswith(size) and filecmp.cmp(session.card.path(name), file, shallow=False)
    ]
