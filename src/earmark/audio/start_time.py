"""When a recording began, from the recorder's notes or the file's name. A zone is never guessed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone

_YEARS = range(1900, 2100)
_OFFSET = r"(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?"
_AUDIOMOTH = re.compile(
    r"Recorded at (?P<H>\d\d):(?P<M>\d\d):(?P<S>\d\d)(?P<fraction>\.\d+)? (?P<d>\d\d)/(?P<m>\d\d)/(?P<Y>\d{4})"
    rf"(?: \((?P<zone>UTC(?:{_OFFSET})?)\))?"
)
_DATE = r"(?P<Y>\d{4})[-_.:/ ]?(?P<m>\d\d)[-_.:/ ]?(?P<d>\d\d)"
_TIME = r"(?P<H>\d\d)[-_.:h ]?(?P<M>\d\d)[-_.:m ]?(?P<S>\d\d)(?P<fraction>\.\d+)?"
_GUANO = re.compile(rf"^ *Timestamp *:[ \t]*{_DATE}[T ]{_TIME} ?(?P<zone>Z|{_OFFSET})?", re.MULTILINE)
_BROADCAST = re.compile(_DATE + _TIME)
# In a name, "-0500" may be a zone or a counter. It is a zone only after ISO's "T", or after "UTC".
_NAME = re.compile(
    rf"(?<!\d)(?={_DATE}(?:(?P<iso>T)|[-_ $.]| at |_-_)?{_TIME}(?:(?:\d{{3}})?(?!\d))"
    r"(?P<zone>Z(?![A-Za-z])|(?:[_ ]?(?P<utc>UTC)(?![A-Za-z]))?"
    rf"(?:(?(utc)|(?=(?(iso)[+-]|\+)(?:0\d|1[0-4]):?(?:00|30|45)(?!\d))){_OFFSET})?))"
)


def start_time(stem: str, notes: Mapping[bytes, bytes], comment: str) -> datetime | None:
    """Return the first valid time that states its zone, or else the first valid time.

    They are sought in GUANO, an AudioMoth comment, the file's name and Broadcast WAV, in that order. The name comes
    before Broadcast WAV because editors put the time of export there.

    Examples
    --------
    >>> str(start_time("SMA01234_20240528_100000", {}, ""))
    '2024-05-28 10:00:00'
    """
    times = []
    for match in _matches(stem, notes, comment):
        with suppress(ValueError):
            times.append(_to_time(match.groupdict()))
    valid = [time for time in times if time.year in _YEARS]
    return min(valid, key=lambda time: time.tzinfo is None, default=None)


def _matches(stem: str, notes: Mapping[bytes, bytes], comment: str) -> Iterator[re.Match[str]]:
    yield from _GUANO.finditer(notes.get(b"guan", b"").decode("latin-1"))
    yield from _AUDIOMOTH.finditer(notes.get(b"LIST", b"").decode("latin-1") + comment)
    yield from _NAME.finditer(stem)
    yield from _BROADCAST.finditer(notes.get(b"bext", b"")[320:338].decode("latin-1"))


def _to_time(fields: Mapping[str, str | None]) -> datetime:
    year, month, day, hour, minute, second = (int(fields[key] or 0) for key in "YmdHMS")
    zone = None
    if fields.get("zone"):
        offset = timedelta(hours=int(fields["hours"] or 0), minutes=int(fields["minutes"] or 0))
        zone = timezone(-offset if fields["sign"] == "-" else offset)
    microsecond = int((fields["fraction"] or ".")[1:7].ljust(6, "0"))
    return datetime(year, month, day, hour, minute, second, microsecond, zone)
