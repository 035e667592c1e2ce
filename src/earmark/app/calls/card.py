"""The card's sites, days and recordings."""

from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from earmark.app.card import CardEntry
from earmark.app.session import Session
from earmark.app.wording import worded
from earmark.errors import InputError
from earmark.support.clock import HOUR_S, Clock, day_of
from earmark.support.sites import coverage


def sites(session: Session) -> dict[str, Any]:
    listing, clock = session.card.listing, session.clock
    spans = [(listing.sites[name], _start_s(entry, clock), entry.duration) for name, entry in listing.entries.items()]
    hours: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for site, start_s, duration_s in spans:
        for day, share_s in _days(start_s, duration_s, clock).items():
            hours[site][day] += share_s / HOUR_S
    described = [
        {"site": site, "recordings": each.n_recordings, "hours": each.hours, "undated": each.n_undated}
        | {"days": hours[site], "gaps": [[time.isoformat() for time in gap] for gap in each.gaps]}
        for site, each in coverage(spans, clock).items()
    ]
    return {"sites": described, "failures": [worded(each, session.project) for each in listing.failures.values()]}


def recordings(
    session: Session, site: str | None = None, day: str = "", text: str = "", first: int = 0, count: int = 50
) -> dict[str, Any]:
    listing, clock = session.card.listing, session.clock
    names = [
        name
        for name, entry in listing.entries.items()
        if (site is None or listing.sites[name] == site)
        and text.casefold() in name.casefold()
        and (not day or day in _days(_start_s(entry, clock), entry.duration, clock))
    ]
    return {"total": len(names), "rows": [_describe(session, name, clock) for name in names[first : first + count]]}


def recording(session: Session, name: str) -> dict[str, Any]:
    """Describe a recording, or for "" the first, and name its neighbours."""
    names = [None, *session.card.listing.entries, None]
    described = _describe(session, name := name or names[1] or "", session.clock)
    return described | {"previous": names[names.index(name) - 1], "next": names[names.index(name) + 1]}


def read_card(session: Session) -> None:
    session.card.read()


def find_card(session: Session, path: str) -> None:
    audio = Path(path.strip().strip('"')).expanduser()
    if not (audio.is_absolute() and audio.exists()):
        raise InputError("There is no such folder. Give its whole path.")
    if not session.project.is_card(audio):
        example = next(iter(session.project.settings.fingerprints))
        raise InputError(f"This project's recordings, such as {example}, are not in that folder.")
    session.update(audio=str(audio))
    session.card.read()


def _describe(session: Session, name: str, clock: Clock) -> dict[str, Any]:
    entry = session.card.entry(name)
    start_s = _start_s(entry, clock)
    with session.answers() as answers:
        verdicts = Counter(row.verdict for row in answers.of_recording(name))
    start = None if start_s is None else datetime.isoformat(clock.local(start_s))
    return {"name": name, "duration": entry.duration, "rate": entry.rate, "start": start, "labels": verdicts["yes"]}


def _start_s(entry: CardEntry, clock: Clock) -> float | None:
    return None if (start := entry.start_time) is None else clock.seconds(start)


def _days(start_s: float | None, duration_s: float, clock: Clock) -> dict[str, float]:
    parts = () if start_s is None else clock.split(start_s, start_s + duration_s, day_of)
    return {str(day): end - start for day, start, end in parts}
