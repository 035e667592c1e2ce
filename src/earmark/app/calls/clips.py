"""Pages of clips to answer, and what the answers say. `skip` holds clips that the user has passed over."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from earmark.app.calls.labels import Rows, rows_from
from earmark.app.calls.results import GROUPS
from earmark.app.session import Session
from earmark.app.wording import review_advice
from earmark.errors import InputError
from earmark.labels import Event
from earmark.labels.answers import key_of
from earmark.labels.history import as_json
from earmark.support.clock import Clock

if TYPE_CHECKING:
    from earmark.review import Detections
    from earmark.review.periods import Calendar

_ESTIMATE = ("detections", "yes", "no", "unsure", "precision", "low", "high", "threshold", "kept")


def labelled(session: Session, label: str, skip: Rows, count: int) -> Rows:
    seen = {*map(key_of, rows_from(skip))}
    rows = [row for row in session.rows_about(label) if row.label == label and row.verdict == "yes" and row.timed]
    return [as_json(row) for row in reversed(rows) if key_of(row) not in seen][:count]


def search(session: Session, label: str, teach: bool, skip: Rows, count: int) -> Rows:
    if (index := session.index) is None:
        raise InputError("The card is not ready to search yet.")
    with session.answers() as answers:
        rows = [row for row in _with_skipped(answers.rows.values(), skip) if row.filename in index.recordings]
    # On one core and giving way, since the user goes on answering while the next page is ranked.
    with session.searching, threadpool_limits(1):
        find = index.ask if teach else partial(index.search, answered=False)
        return [*map(as_json, find(rows, count, classes=[label], progress=lambda _: session.precedence.give_way()))]


def groups(session: Session) -> Any:
    return json.loads((session.project.results / GROUPS).read_bytes())


def queue(session: Session, label: str, by: str, skip: Rows, count: int) -> Rows:
    from earmark.review import choose, judge
    from earmark.review.detections import SCHEME_COLUMN

    reviewed = judge(session.shelf.of_class(label), _with_skipped(session.rows_about(label), skip))
    days = _days_of(reviewed.detections, session.clock) if by == "site-day" else None
    chosen = choose(reviewed, by, None if days else count, days=days)
    return [as_json(replace(row, columns={SCHEME_COLUMN: by})) for row in chosen[:count]]


def precision(session: Session, label: str, precision: float) -> dict[str, Any]:
    from earmark.review import estimate, judge

    found = estimate(judge(session.shelf.of_class(label), session.rows_about(label)), precision).classes[label]
    return {name: getattr(found, name) for name in _ESTIMATE} | {"advice": review_advice(found.advice)}


def set_threshold(session: Session, label: str, threshold: float | None) -> None:
    """Set the score that a class's detections must pass to count in the results, or with None let them all count."""
    with session.lock:
        settings, own = session.project.settings, session.project.thresholds | {label: threshold}
        kept = {name: value for name, value in own.items() if value is not None}
        session.update(thresholds=settings.thresholds | {settings.detections: kept})


@lru_cache(maxsize=1)
def _days_of(detections: "Detections", clock: Clock) -> "Calendar":
    from earmark.review.periods import Calendar

    return Calendar(detections, "day", clock, 0)


def _with_skipped(rows: Iterable[Event], skip: Rows) -> list[Event]:
    """Return the answers, and what was passed over as unsure, so that it is not asked again."""
    answers = {key_of(row): row for row in rows}
    skipped = {key_of(row): replace(row, verdict="unsure", columns=None) for row in rows_from(skip)}
    return [*(skipped | answers).values()]
