"""Which detections to check next."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from earmark.errors import InputError
from earmark.labels import Event
from earmark.metrics.verdicts import NO, UNREVIEWED, YES
from earmark.review.detections import SCHEME_COLUMN, Detections
from earmark.review.judging import Reviewed
from earmark.review.periods import Calendar
from earmark.review.precision import N_BANDS, bands_of, draw, scores_of
from earmark.review.recordings import CLOCK_COLUMN
from earmark.support.arrays import Ints, check_seed
from earmark.support.clock import Clock

SCHEMES = {"score": 150, "site-day": 1, "doubtful": 20, "all": None}
"""Each way to choose, with how many it takes unless told."""
PER_KIND = 10


def choose(
    reviewed: Reviewed,
    by: str = "score",
    n: int | None = None,
    *,
    clock: Clock | None = None,
    day_start: int = 0,
    seed: int = 0,
    days: Calendar | None = None,
) -> list[Event]:
    """Return detections that have no verdict yet, class by class, in the order to ask. See `earmark.sample`.

    One who asks again and again may keep the detections' calendar of `days`, and give that instead of the clock.
    """
    if by not in SCHEMES:
        raise InputError(f"--by takes {', '.join(SCHEMES)}, not {by!r}")
    if n is not None and (n < 1 or n % 1):
        raise InputError(f"-n must be a whole number from 1 up, not {n}")
    n, table = int(n or SCHEMES[by] or len(reviewed.detections)), reviewed.detections.table
    random, chosen = np.random.default_rng(check_seed(seed)), []
    calendar = (days or Calendar(reviewed.detections, "day", clock or Clock(), day_start)) if by == "site-day" else None
    for rows in filter(len, reviewed.detections.rows_by_class.values()):
        scores, verdict = scores_of(table.confidence[rows]), reviewed.verdict[rows]
        waiting = verdict == UNREVIEWED
        if by == "score":
            bands = bands_of(scores)
            earlier = np.bincount(bands[reviewed.drawn[rows] & np.isin(verdict, [YES, NO])], minlength=N_BANDS)
            picks = draw(bands, waiting, earlier, n, random)
        elif calendar is not None:
            own = calendar.period[rows]
            picks = np.flatnonzero(waiting & ~np.isin(own, own[verdict == YES]))
            picks = picks[np.lexsort((-scores[picks], own[picks]))]
            picks = picks[places_in_runs(own[picks]) < n]
        else:
            picks = np.flatnonzero(waiting)
            picks = picks[np.argsort(scores[picks] if by == "doubtful" else -scores[picks], kind="stable")[:n]]
        chosen += rows[picks].tolist()

    def asked(row: int) -> Event:
        event, columns = table.event(row), {}
        if start := reviewed.detections.recordings[table.recording[row]].start_time:
            columns[CLOCK_COLUMN] = (start + timedelta(seconds=event.onset)).isoformat(timespec="milliseconds")
        if calendar is not None:
            site, day, _ = calendar.periods[calendar.period[row]]
            columns |= {"site": site, "date": str(day or "")}
        return replace(event, verdict="", line=None, columns={**(event.columns or {}), **columns, SCHEME_COLUMN: by})

    return [*map(asked, chosen)]


def best_and_doubtful(detections: Detections) -> list[tuple[str, Event]]:
    """Return each class's highest and lowest scores, named. One with few gives its better half as the best."""
    named = []
    for rows in detections.rows_by_class.values():
        ranked = rows[np.argsort(-detections.table.confidence[rows], kind="stable")]
        half = (len(ranked) + 1) // 2
        for kind, picks in {"best": ranked[:half], "doubtful": ranked[half:][::-1]}.items():
            named += [
                (f"{kind}-{rank:02}", detections.table.event(row)) for rank, row in enumerate(picks[:PER_KIND], 1)
            ]
    return named


def places_in_runs(ordered: Ints) -> Ints:
    """Return how many equal numbers come before each of some sorted ones.

    Examples
    --------
    >>> places_in_runs(np.array([3, 3, 3, 7, 8, 8])).tolist()
    [0, 1, 2, 0, 0, 1]
    """
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
