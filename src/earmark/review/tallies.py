"""Detections and hours recorded, counted by site and period."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from earmark.errors import InputError
from earmark.labels.arrays import VERDICTS
from earmark.metrics.verdicts import NO, UNREVIEWED, YES
from earmark.review.detections import SAMPLE_GIVEN
from earmark.review.history import History, data_frame
from earmark.review.judging import Reviewed
from earmark.review.periods import Calendar, Period
from earmark.support.arrays import Bools, Floats, Ints
from earmark.support.clock import Clock
from earmark.support.console import listed

if TYPE_CHECKING:
    import pandas

EVENT_HEADER = ["filename", "onset", "offset", "event_label", "confidence", "verdict", "site", "date", "onset_clock"]
TOTALS_HEADER = ["site", "event_label", "events", "confirmed", "seconds", "days_present", "days_recorded"]


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """Each class's activity in every hour, day or week that a site was recorded.

    `header` and `rows()` give the table that `earmark summary` writes, and `to_pandas()` the same as a DataFrame.

    Attributes
    ----------
    periods, classes
        The (site, date, hour) of each row of the arrays below, and the class of each column.
    hours_recorded
        For each period; NaN where that is unknown.
    events, confirmed
        How many detections begin in each period, without the rejected; and how many of them were answered yes.
    seconds, top_confidence
        The time that they cover there, and their highest score, which is NaN if there is none.
    """

    reviewed: Reviewed
    calendar: Calendar
    only_confirmed: bool
    _others: dict[str, "Summary"] = field(default_factory=dict)

    def __repr__(self) -> str:
        counts = f"{self.events.sum():,} events of {len(self.classes)} classes at {len(self.sites)} sites"
        return f"<Summary by {self.calendar.by}: {counts}>"

    @property
    def periods(self) -> list[Period]:
        return self.calendar.periods

    @property
    def classes(self) -> list[str]:
        return self.reviewed.detections.classes

    @property
    def sites(self) -> list[str]:
        """The sites, in order of name."""
        return [*dict.fromkeys(period.site for period in self.periods)]

    @property
    def hours_recorded(self) -> Floats:
        return self.calendar.hours

    @cached_property
    def events(self) -> Ints:
        return self.count(self._counted)

    @cached_property
    def confirmed(self) -> Ints:
        return self.count(self.reviewed.verdict == YES)

    @cached_property
    def seconds(self) -> Floats:
        return self.calendar.seconds(self._counted)

    @cached_property
    def top_confidence(self) -> Floats:
        top = np.full(self.events.size, np.nan)
        np.fmax.at(top, self._cells[self._counted], self.reviewed.detections.table.confidence[self._counted])
        return top.reshape(self.events.shape)

    @property
    def header(self) -> list[str]:
        """The names of the columns."""
        when = ["date", "hour"] if self.calendar.by == "hour" else ["date"]
        return ["site", *when, "event_label", "events", "seconds", "hours_recorded", "top_confidence", "confirmed"]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Yield a row for each class in each period recorded."""
        for index, (site, day, hour) in enumerate(self.periods):
            when = (site, day) if hour is None else (site, day, hour)
            hours = None if math.isnan(hours := round(float(self.hours_recorded[index]), 7)) else hours
            arrays = self.events[index], self.seconds[index].round(3), self.top_confidence[index], self.confirmed[index]
            for label, events, seconds, top, confirmed in zip(self.classes, *(a.tolist() for a in arrays), strict=True):
                yield *when, label, events, seconds, hours, None if math.isnan(top) else top, confirmed

    def totals(self) -> Iterator[tuple[Any, ...]]:
        """Yield each class at each site over the whole survey, under `TOTALS_HEADER`. Without dates, days are None."""
        days = self.by("day")
        for site in days.sites:
            rows = days.rows_of(site)
            dated = np.array([period.date is not None for period in days.periods[rows]])
            sums = days.events[rows].sum(0), days.confirmed[rows].sum(0), days.seconds[rows].sum(0).round(3)
            columns = (each.tolist() for each in (*sums, (days.events[rows][dated] > 0).sum(0)))
            for label, *figures, n_present in zip(self.classes, *columns, strict=True):
                yield site, label, *figures, *((n_present, int(dated.sum())) if dated.any() else (None, None))

    def event_rows(self) -> Iterator[tuple[Any, ...]]:
        """Yield each detection that is counted, under `EVENT_HEADER`, with its local time."""
        detections, clock = self.reviewed.detections, self.calendar.clock
        table, days = detections.table, self.by("day").calendar
        for row in np.flatnonzero(self._counted).tolist():
            event, start_s = table.event(row), days.starts_s[table.recording[row]]
            time = None if start_s is None else clock.local(start_s + event.onset).isoformat(timespec="milliseconds")
            facts = event.filename, event.onset, event.offset, event.label, event.confidence
            yield *facts, VERDICTS[self.reviewed.verdict[row]], *days.periods[days.period[row]][:2], time

    def by(self, period: str) -> "Summary":
        """Return the same detections by "hour", "day" or "week"."""
        old = self.calendar
        if period != old.by and period not in self._others:
            calendar = Calendar(self.reviewed.detections, period, old.clock, old.day_start)
            self._others[period] = Summary(self.reviewed, calendar, self.only_confirmed)
        return self._others.get(period, self)

    def rows_of(self, site: str) -> slice:
        """Return where a site's periods are."""
        first, stop = (find(self.periods, site, key=lambda period: period.site) for find in (bisect_left, bisect_right))
        if first == stop:
            raise InputError(f"there is no site {site!r}; the sites are {listed(self.sites, 30)}")
        return slice(first, stop)

    def history(self, label: str) -> "History":
        """Return whether a class was detected at each site on each occasion."""
        if self.reviewed.detections.is_sample and not self.only_confirmed:
            raise InputError(f"{self.reviewed.detections.name}: {SAMPLE_GIVEN}")
        column, calendar = self.reviewed.detections.class_index(label), self.calendar
        return History(self.classes[column], calendar, self.events[:, column] > 0)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the rows as a DataFrame, with NaN for what is not known. It needs pandas."""
        return data_frame(self.rows(), self.header, unknown=["hours_recorded", "top_confidence"])

    def count(self, chosen: Bools) -> Ints:
        """Count some of the detections by period and class."""
        shape = len(self.periods), len(self.classes)
        return np.bincount(self._cells[chosen], minlength=math.prod(shape)).reshape(shape)

    @cached_property
    def _cells(self) -> Ints:
        return self.calendar.period * len(self.classes) + self.reviewed.detections.table.label

    @cached_property
    def _counted(self) -> Bools:
        counted: Bools = self.reviewed.verdict == YES if self.only_confirmed else self.reviewed.verdict != NO
        return counted


def tally(
    reviewed: Reviewed, by: str = "day", *, clock: Clock | None = None, day_start: int = 0, confirmed: bool = False
) -> Summary:
    """Count detections that were not rejected, or with `confirmed` those answered yes. See `earmark.summary`."""
    if confirmed and len(reviewed.detections) and (reviewed.verdict == UNREVIEWED).all():
        raise InputError("--confirmed counts only detections answered yes, and none has a verdict; add --verdicts")
    return Summary(reviewed, Calendar(reviewed.detections, by, clock or Clock(), day_start), confirmed)
