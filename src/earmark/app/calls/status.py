"""How the project stands."""

import re
from functools import cache
from importlib.util import find_spec
from typing import Any

from earmark.app.calls.results import among, describe_results
from earmark.app.session import Session
from earmark.app.shelf import ShelvedTable
from earmark.app.tasks import BackgroundTask
from earmark.app.wording import worded
from earmark.labels.answers import AnswerTable

_VERDICTS = ("yes", "no", "unsure", "checked")
_SETTINGS = ("timezone", "clock", "name_time", "channel", "model", "detections", "calibration")
_ENOUGH_SAMPLED = 50
_MOST_NOTES = 20
# One table holds the answers to every search and model, so it is no news that some match no detection.
_SHOWN_ELSEWHERE = re.compile(
    "^(uncalibrated: |some rows are marked )|verdicts match no detection|has no time of the form"
)
_BEFORE_A_FAULT = re.compile("^(failed: |left out .*?, such as )")


def state(session: Session) -> dict[str, Any]:
    # Tasks are described first, so that what a finished one made is always in the same reply.
    indexed = session.index is not None
    tasks = [_describe_task(session, task) for task in [*session.tasks.values()]]
    project, found = session.project, session.card.is_found()
    reading, listing = session.card.reading, session.card.listing
    with session.answers() as answers:
        labels = _describe_answers(answers)
    return {
        "project": str(project.folder),
        "card": {
            "name": project.audio.name or str(project.audio),
            "path": str(project.audio),
            "found": found,
            "reading": reading and {"done": reading[0], "total": reading[1]},
            "recordings": len(listing.entries),
            "seconds": listing.seconds,
            "channels": listing.channels,
            "version": listing.version,
        },
        "answers": labels,
        "settings": {name: getattr(project.settings, name) for name in _SETTINGS},
        "thresholds": project.thresholds,
        "tasks": tasks,
        "can_train": _can_train(),
        "models": session.shelf.models(),
        "tables": session.shelf.tables(),
        **_describe_detections(session),
        **describe_results(session),
        "indexed": indexed or session.index is not None,
    }


def _describe_task(session: Session, task: BackgroundTask) -> dict[str, Any]:
    """Describe a task, and once it has ended, what it had to say that the page does not show anyway."""
    described, project = task.describe(), session.project
    said = [] if described["state"] == "running" else [*task.notices]
    faulty = {*session.card.listing.failures.values()}
    notes = [each for each in said if not _SHOWN_ELSEWHERE.search(each) and _BEFORE_A_FAULT.sub("", each) not in faulty]
    notes[_MOST_NOTES:] = [f"And {len(notes) - _MOST_NOTES:,} more."] * (len(notes) > _MOST_NOTES)
    return described | {"message": worded(task.message, project), "notices": [worded(each, project) for each in notes]}


def _describe_answers(answers: AnswerTable) -> dict[str, Any]:
    labels = sorted(
        {label for (label, verdict), n in answers.counts.items() if n and label and verdict}, key=str.casefold
    )
    return {
        "revision": answers.revision,
        "problem": answers.problem,
        "edited": max((at for at, entry in enumerate(answers.history.entries, 1) if entry.base is not None), default=0),
        "checked_for_all": answers.counts["", "checked"],
        "classes": [{"label": label} | {name: answers.counts[label, name] for name in _VERDICTS} for label in labels],
    }


def _describe_detections(session: Session) -> dict[str, Any]:
    table = session.shelf.table()
    if table is None or table.detections is None:
        problem = table and worded(table.problem, session.project)
        return {"detections": None, "opening": bool(table and not problem), "unopened": problem}
    counts = [{"label": label, "count": len(rows)} for label, rows in table.detections.rows_by_class.items()]
    described = {"version": table.version, "count": len(table.detections), "classes": counts}
    described |= {"recordings": len(table.detections.recordings), "needs_review": _needs_review(session, table)}
    return {"detections": described, "opening": False, "unopened": None}


def _needs_review(session: Session, table: ShelvedTable) -> bool:
    """Say whether too few of these detections have been checked, by any answer so far, to go on to the results."""
    from earmark.review import judge

    if table.needs_review and table.detections is not None:
        with session.answers() as answers:
            rows = [*answers.rows.values()] if table.judged_at != answers.revision else None
            table.judged_at = answers.revision
        if rows is not None:
            reviewed = judge(table.detections, rows)
            table.needs_review = bool(reviewed.drawn.sum() < _ENOUGH_SAMPLED and reviewed.n_unreviewed)
    return table.needs_review


@cache
def _can_train() -> bool:
    return find_spec("torch") is not None


def validation(session: Session, model: str) -> dict[str, Any]:
    """Return how a model did on the labels that were held back from it."""
    training = session.shelf.training_of(among(model, [each["name"] for each in session.shelf.models()]))
    found = training.get("validation") or {}
    return {
        "scores": (found.get("segment") or found.get("recording") or {}).get("classes", {}),
        "held_out": found.get("examples", {}),
        "scarce": training.get("too_few_examples", []),
    }


def agreement(session: Session, model: str) -> dict[str, Any]:
    """Return how a model's detections agree with the answers."""
    from earmark import review

    detections = session.shelf.detections_of(among(model, session.shelf.tables()))
    with session.answers() as answers:
        rows = [*answers.rows.values()]
    return {label: counts._asdict() for label, counts in review.agreement(detections, rows).items()}
