"""Starting and stopping long work. The page chooses a few options; every path is the project's own."""

import shutil

from earmark.app.calls.labels import upload_of, uploaded
from earmark.app.calls.results import GROUPS
from earmark.app.session import Session


def index(session: Session) -> None:
    session.card.check_found()
    session.start("index", {"audio": session.project.audio, **session.project.reading}, session.open_index)


def explore(session: Session) -> None:
    session.card.check_found()
    project = session.project
    session.start("explore", {"audio": project.audio, "output": project.results / GROUPS, **project.reading})


def train(session: Session, effort: float) -> None:
    session.card.check_found()
    project, name = session.project, session.project.new_name("model")
    files = {"audio": project.audio, "labels": session.labels_file(), "output": project.model_file(name)}
    session.start(
        "train", {"effort": effort, "channel": project.settings.channel, **files}, lambda: session.use_model(name)
    )


def detect(session: Session, threshold: float | None = None) -> None:
    session.card.check_found()
    project, name = session.project, session.project.settings.model
    files = {"model": project.model_file(name), "audio": project.audio, "output": project.table_file(name)}
    arguments = {"threshold": threshold, **files, **project.reading}
    session.start("detect", arguments, lambda: session.use_model(project.settings.model))


def bring_detections(session: Session, batch: str, column: str = "", encoding: str = "") -> None:
    session.card.check_found()
    path, folder = upload_of(session, batch), session.project.imports / batch
    session.bring_detections(path, column, encoding, lambda: shutil.rmtree(folder, ignore_errors=True))


def cancel(session: Session, kind: str) -> None:
    if task := session.tasks.get(kind):
        task.cancel()


def dismiss(session: Session, kind: str) -> None:
    with session.lock:
        if not session.is_running(kind):
            session.tasks.pop(kind, None)


def bring_model(session: Session, batch: str) -> None:
    with uploaded(session, batch) as file:
        session.bring_model(file)
