"""Recorders' times on one timeline, and the hours, days and weeks that it falls into."""

import math
import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta, timezone as fixed_zone, tzinfo
from functools import cache
from typing import TypeVar
from zoneinfo import ZoneInfo, available_timezones

from earmark.errors import InputError
from earmark.support.console import notice

HOUR_S = 3600
DAY_S = 24 * HOUR_S
QUARTER_S = 900
"""Every zone in use is whole quarters of an hour from UTC, and changes its clocks on one."""

Zone = str | tzinfo | None
Period = TypeVar("Period")

_EPOCH, _EPOCH_UTC = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?(00|15|30|45))?", re.IGNORECASE)


def as_zone(zone: Zone, option: str = "--timezone") -> tzinfo | None:
    """Return the zone that a name such as Europe/London, or an offset such as UTC+10, stands for.

    Examples
    --------
    >>> str(as_zone("europe/london")), str(as_zone("UTC-3:30"))
    ('Europe/London', 'UTC-03:30')
    """
    if zone is None or isinstance(zone, tzinfo):
        return zone
    text = zone.strip().replace("\N{MINUS SIGN}", "-")
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return fixed_zone(-offset if match[1] == "-" else offset)
    if name := _zone_names().get(text.lower().replace(" ", "_")):
        return ZoneInfo(name)
    raise InputError(f"{option} takes a zone such as Europe/London, UTC or UTC+10, not {zone!r}")


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


class Clock:
    """Puts times on one timeline, in seconds, and reads that in the zone that days and hours are counted in.

    Parameters
    ----------
    timezone
        The zone to count in; by default `clock`. With neither, every time is taken as its recorder showed it.
    clock
        The zone of times that state none. It is never guessed.

    Examples
    --------
    >>> clock = Clock("Europe/London", "UTC")
    >>> str(clock.local(clock.seconds(datetime(2024, 6, 1, 23, 30))))
    '2024-06-02 00:30:00+01:00'
    """

    def __init__(self, timezone: Zone = None, clock: Zone = None) -> None:
        self.recorders = as_zone(clock, "--clock")
        self.zone = as_zone(timezone) or self.recorders
        self._doubted = False

    @property
    def settings(self) -> dict[str, str | None]:
        """The two zones by name, for a run record."""
        zones = {"timezone": self.zone, "clock": self.recorders}
        return {option: None if zone is None else str(zone) for option, zone in zones.items()}

    def seconds(self, time: datetime, name: str = "a recording") -> float:
        """Return a time's place on the timeline. `name` says whose time it is, should it lack a zone that it needs."""
        if self.zone is None:
            return time.replace(tzinfo=UTC).timestamp()
        if time.tzinfo is None and self.recorders is None:
            raise InputError(
                f"{name}: its start, {time:%Y-%m-%d %H:%M}, states no zone; say what the recorder's clock was set to,"
                f" with --clock UTC or --clock {self.zone}"
            )
        placed = time.replace(tzinfo=time.tzinfo or self.recorders)
        if not (time.tzinfo or self._doubted) and placed.utcoffset() != placed.replace(fold=1).utcoffset():
            self._doubted = True
            notice(
                f"{name}: starts at {time:%Y-%m-%d %H:%M}, as the clocks change in {self.recorders}, so it may be an"
                " hour out; if the recorder kept one time all year, give that, as in --clock UTC+1"
            )
        return placed.timestamp()

    def local(self, seconds: float) -> datetime:
        """Return what the clock on the wall shows. Its offset is fixed, so an hour that comes twice is two hours."""
        if self.zone is None:
            return _EPOCH + timedelta(0, seconds)
        time = _EPOCH_UTC + timedelta(0, seconds)
        return time.astimezone(fixed_zone(time.astimezone(self.zone).utcoffset() or timedelta()))

    def split(
        self, first_s: float, last_s: float, period_of: Callable[[datetime], Period], step_s: int = QUARTER_S
    ) -> Iterator[tuple[Period, float, float]]:
        """Cut a span of the timeline into periods, and yield each with the start and end of its part.

        `period_of` names the period that a local time is in. It may change only at multiples of `step_s`, which must
        divide a quarter of an hour. A span of no length gives its one period.

        Examples
        --------
        >>> clock = Clock("Europe/London", "UTC")
        >>> noon = clock.seconds(datetime(2024, 3, 30, 12))
        >>> [(day.day, (end - start) / HOUR_S) for day, start, end in clock.split(noon, noon + 2 * DAY_S, day_of)]
        [(30, 12.0), (31, 23.0), (1, 13.0)]
        """
        first_step = math.floor(first_s / step_s)
        period, start_s = period_of(self.local(first_step * step_s)), first_s
        for edge_s in range((first_step + 1) * step_s, math.ceil(last_s), step_s):
            if (following := period_of(self.local(edge_s))) != period:
                yield period, start_s, edge_s
                period, start_s = following, edge_s
        yield period, start_s, last_s


def day_of(time: datetime, day_start: int = 0) -> date:
    """Return the date on which a time's day began, where days begin at the hour `day_start`.

    Examples
    --------
    >>> str(day_of(datetime(2024, 6, 2, 3), day_start=12))
    '2024-06-01'
    """
    return time.date() - timedelta(1) if time.hour < day_start else time.date()


def week_of(day: date) -> date:
    """Return the Monday of a day's week."""
    return day - timedelta(days=day.weekday())
