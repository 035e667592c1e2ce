"""An open project, with everything that is held in memory to keep the page quick."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.app.card import Card
from earmark.app.overviews import Overviews
from earmark.app.precedence import Precedence
from earmark.app.project import Project
from earmark.app.shelf import Shelf
from earmark.app.tasks import BackgroundTask
from earmark.errors import InputError
from earmark.labels import Event
from earmark.labels.answers import AnswerTable, class_key
from earmark.support.clock import Clock
from earmark.support.files import PathLike

if TYPE_CHECKING:
    from earmark.searching import Index

_FIRST_SCREEN_S = 1.5
_clock = lru_cache(maxsize=1)(Clock)


class Session:
    """Requests come on several threads. They hold the `lock` while they use the answers, settings or tasks."""

    def __init__(self, project: Project) -> None:
        self.project, self.lock = project, threading.RLock()
        self._answers = AnswerTable(project.labels, project.history)
        self.precedence = Precedence()
        self.card, self.shelf = Card(project, self.lock, self.precedence), Shelf(project, self.precedence)
        self.overviews = Overviews(project.cache / "overviews")
        self.tasks: dict[str, BackgroundTask] = {}
        self.searching = threading.Lock()
        self._index: tuple[int, Index] | None = None

    @contextmanager
    def answers(self) -> Iterator[AnswerTable]:
        """Hold the answers, with whatever a spreadsheet has just saved."""
        with self.lock:
            self._answers.refresh()
            yield self._answers

    def rows_about(self, label: str) -> list[Event]:
        """Return the answers about a class, with those about every class."""
        wanted = {class_key(label), "", "ignore", "background"}
        with self.answers() as answers:
            return [row for key, row in answers.rows.items() if key[3] in wanted]

    def labels_file(self) -> Path:
        """Return the table, which a task must not read while it lacks answers."""
        with self.answers() as answers:
            if answers.problem:
                raise InputError(f"labels.tsv is behind your answers. {answers.problem}")
            return answers.table

    @property
    def clock(self) -> Clock:
        return _clock(self.project.settings.timezone or None, self.project.settings.clock or None)

    def update(self, **settings: Any) -> None:
        """Change the project's settings."""
        with self.lock:
            self.project.update(**settings)

    def start(self, kind: str, arguments: dict[str, Any], then: Callable[[], object] = lambda: None) -> None:
        """Start a task, unless one of its kind is running. It waits while the card is read, not to slow that."""
        with self.lock:
            if not self.is_running(kind):
                self.tasks[kind] = BackgroundTask(kind, arguments, then, lambda: not self.card.reading)

    def is_running(self, kind: str) -> bool:
        return kind in self.tasks and self.tasks[kind].state == "running"

    @property
    def index(self) -> "Index | None":
        """The index, if it is open and the card has not changed since."""
        with self.lock:
            if self._index and self._index[0] != self.card.listing.version:
                self._index = None
                if (task := self.tasks.get("index")) and task.state == "done":
                    del self.tasks["index"]
            return self._index[1] if self._index else None

    def open_index(self) -> None:
        """Open the index that a task has built."""
        from earmark.searching import open_index

        self._index = self.card.listing.version, open_index(self.project.audio, jobs=1, **self.project.reading)

    def bring_model(self, file: Path) -> None:
        """Copy a detector into the project, unless it is there already, and use it."""
        self.use_model(self.shelf.add_model(file))

    def use_model(self, name: str) -> None:
        """Use a model, with its detections if it has been run."""
        self.update(model=name, **{"detections": name} if self.project.table_file(name).exists() else {})

    def bring_detections(
        self, path: Path, column: str = "", encoding: str = "", tidy: Callable[[], object] = lambda: None
    ) -> None:
        """Start to copy a table of detections, or a folder of them, into the project; then use it."""
        if self.is_running("detections"):
            raise InputError("Other detections are still being read. Try again when they are ready.")
        read_as = {"label_column": column or None, "encoding": encoding or None}
        name = self.shelf.name_for_table(path, read_as)

        def use() -> None:
            self.update(detections=name)
            tidy()

        if self.project.table_file(name).exists():
            use()
        else:
            arguments = {"source": path.absolute(), "read_as": read_as, "table": self.project.table_file(name)}
            card = {"audio": self.project.audio, "channel": self.project.settings.channel}
            self.start("detections", card | arguments, use)


@contextmanager
def opened(project: Project, model: PathLike | None, events: PathLike | None) -> Iterator[Session]:
    """Hold a project, with what is brought into it, and end its tasks afterwards."""
    if missing := [path for path in (model, events) if path is not None and not Path(path).exists()]:
        raise InputError(f"{missing[0]}: no such file")
    with project.held():
        project.update()
        shutil.rmtree(project.imports, ignore_errors=True)
        session, warm_up = Session(project), threading.Timer(_FIRST_SCREEN_S, _warm_up)
        try:
            session.card.is_found()
            if model is not None:
                session.bring_model(Path(model))
            if events is not None:
                session.bring_detections(Path(events))
            warm_up.start()
            yield session
        finally:
            warm_up.cancel()
            for task in session.tasks.values():
                task.kill()


def _warm_up() -> None:
    """Import now what the first picture and sound would otherwise wait for."""
    import scipy.fft  # noqa: F401
