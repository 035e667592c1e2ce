"""Summaries, levels and the report: what each is made from, and what the page shows of it."""

import csv
import json
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from earmark.app.project import RESULT_SUFFIXES
from earmark.app.session import Session
from earmark.errors import InputError
from earmark.labels.spreadsheet import unescaped
from earmark.support.files import stamp_of

GROUPS, KINDS = "groups.json", ["summary", "levels", "report"]
_MADE_FROM, _CHOICES = ".made-from", ".choices"
_PREVIEW_ROWS = 200


def make_result(
    session: Session,
    kind: str,
    source: str,
    by: str = "day",
    day_start: int = 0,
    confirmed: bool = False,
    history: str = "",
    title: str = "",
    with_audio: bool = False,
    periods: str = "07:00,19:00,23:00",
    over: float | None = None,
    bands: bool = False,
) -> None:
    """Start to make a result from a `source` of sounds: "detections" or "labels"."""
    project, settings, is_found = session.project, session.project.settings, session.card.is_found()
    table = project.table_file(settings.detections) if source == "detections" else None
    if table and not table.exists():
        raise InputError("There are no detections yet.")
    if kind == "levels" or not table:
        session.card.check_found()
    confirmed = confirmed and table is not None
    counting = {"confirmed": confirmed, "day_start": day_start}
    forms: dict[str, dict[str, Any]] = {
        "summary": counting | {"by": by, "history": history},
        "levels": {"by": by, "periods": periods, "over": over, "bands": bands},
        "report": counting | {"title": title, "with_audio": with_audio},
    }
    choices = forms[among(kind, KINDS)]
    arguments = choices | project.reading | {"timezone": settings.timezone or None, "clock": settings.clock or None}
    arguments |= {"folder": (folder := project.results / kind), "audio": project.audio if is_found else None}
    # A detection that was confirmed counts whatever its score.
    thresholds = project.thresholds if table and not confirmed else {}
    arguments |= {"events": table, "verdicts": session.labels_file(), "threshold": thresholds or None}
    if kind == "levels":
        by_site = {site: each["full_scale"] for site, each in settings.calibration.items()}
        arguments |= {"full_scale": by_site.pop("", None), "calibration": by_site or None}
        arguments["day_start"] = periods.partition(",")[0].strip()
    elif kind == "report":
        arguments["levels"] = _current_levels(session)
    inputs = _inputs(session, kind)

    def record() -> None:
        (folder / _CHOICES).write_text(json.dumps(choices | {"source": source}), "ascii")
        (folder / _MADE_FROM).write_text(inputs, "ascii")

    session.start(kind, arguments, record)


def describe_results(session: Session) -> dict[str, Any]:
    """Return when each file was written, which kinds are out of date, and the choices that each was made with."""
    folder, written = session.project.results, {}
    for file in sorted(folder.rglob("[!.]*"), key=lambda file: str(file).casefold()):
        name = file.relative_to(folder).as_posix()
        if (file.suffix in RESULT_SUFFIXES or name == GROUPS) and "/." not in name:
            with suppress(OSError):  # A task is replacing it.
                written[name] = file.stat().st_mtime
    choices = {kind: _choices(session, kind) for kind in KINDS}
    return {"results": written, "choices": choices, "outdated": [kind for kind in KINDS if _is_outdated(session, kind)]}


def result(session: Session, name: str) -> dict[str, Any]:
    """Return the start of a table among the results, and what the flags there mean."""
    from earmark.sound_levels.table import FLAGS, flags_in

    file = session.project.results / among(name, [*describe_results(session)["results"]])
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        reader = csv.reader(text)
        header, *rows = [[*map(unescaped, row)] for row in islice(reader, _PREVIEW_ROWS + 1)] or [[]]
        more = sum(1 for _ in reader)
    flags = flags_in(dict(zip(header, row, strict=False)) for row in rows)
    return {"header": header, "rows": rows, "more": more, "flags": {flag: FLAGS[flag] for flag in flags}}


def among(name: str, names: list[str]) -> str:
    if name not in names:
        raise InputError(f"The project has nothing called {name}.")
    return name


def _choices(session: Session, kind: str) -> Any:
    with suppress(OSError, ValueError):
        return json.loads((session.project.results / kind / _CHOICES).read_bytes())
    return {}


def _current_levels(session: Session) -> Path | None:
    file = session.project.results / "levels" / "levels.csv"
    return file if file.exists() and not _is_outdated(session, "levels") else None


def _is_outdated(session: Session, kind: str) -> bool:
    with suppress(OSError):
        return (session.project.results / kind / _MADE_FROM).read_text("ascii") != _inputs(session, kind)
    return False


def _inputs(session: Session, kind: str) -> str:
    """Return all that a result depends on, but for the choices in its own form."""
    project, settings, listing = session.project, session.project.settings, session.card.listing
    size = stamp_of(project.table_file(settings.detections)).partition(b" ")[0].decode()
    with session.answers() as answers:
        facts: list[object] = [answers.revision, settings.detections, size, project.thresholds, project.reading]
    facts += [settings.timezone, settings.clock, len(listing.entries), round(listing.seconds)]
    if kind == "levels":
        facts.append(settings.calibration)
    elif kind == "report" and _current_levels(session):
        facts += [settings.calibration, _choices(session, "levels")]
    return json.dumps(facts)
