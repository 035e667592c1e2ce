"""A command's output: checked before the work, made out of sight, and moved into place with its record."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, Self

from earmark.errors import InputError
from earmark.outputs import drafts
from earmark.outputs.rule import check_files
from earmark.support.console import listed, notice
from earmark.support.files import DRAFT_PREFIX, PathLike, check_output, digests_remembered, file_digest, fingerprint
from earmark.support.names import safe_name
from earmark.support.progress import progress
from earmark.support.record import (
    RECORD,
    Contents,
    Record,
    RecordedFile,
    load_record,
    read_record,
    record_beside,
    record_paths,
    relative_name,
    written_by,
)
from earmark.support.searching import is_system_file


class NamedFile(Protocol):
    """A recording with its audio at hand, such as an `AudioFile` or a data set's `Recording`."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> Path: ...


class Output:
    """A file, with any that go beside it, or a folder. Entering it refuses a bad one; leaving it puts it in place.

    Whatever the earlier run wrote and this one does not is removed, so that nothing stale is left.

    Parameters
    ----------
    path
        What the user named.
    command
        The command that writes it.
    recordings
        What the result covers: names, or recordings whose audio is at hand, or the entries of another record.
    folder
        Whether `path` is a folder.
    bare
        Keep the folder's record beside it, for programs that take every file in it for a result.
    files
        The other files that may be written, beside `path` or within it, so that they are checked before the work.
        A folder without this list must hold nothing but an earlier result.
    inputs
        Files, besides the recordings, that are read and so never replaced.
    settings, model, contents
        For the record.
    overwrite
        Replace files that the rule in `outputs.rule` would keep.

    Attributes
    ----------
    record : Record
        What will be recorded. A job replaces it once it knows more of the recordings.

    Examples
    --------
    >>> with Output("counts.csv", "summary", recordings=["a.wav"]) as output:
    ...     _ = output.draft().write_text("3")
    >>> sorted(file.name for file in Path().glob("counts*"))
    ['counts.csv', 'counts.run.json']
    """

    def __init__(
        self,
        path: PathLike,
        command: str,
        *,
        recordings: Iterable[str | NamedFile | RecordedFile] = (),
        folder: bool = False,
        bare: bool = False,
        files: Iterable[Path] | None = None,
        inputs: Iterable[PathLike] = (),
        settings: Mapping[str, Any] | None = None,
        model: Mapping[str, Any] | None = None,
        contents: Contents = "results",
        overwrite: bool = False,
    ) -> None:
        self.path, self._overwrite = Path(path), overwrite
        if folder and self.path.is_file():
            raise InputError(f"{path}: is a file, and a folder is written here; choose another name")
        check_output(self.path / RECORD if folder else self.path)
        record_path = (record_beside(self.path) if bare else self.path / RECORD) if folder else _record_path(self.path)
        self.earlier, self._home = load_record(record_path), record_path.parent
        self._drafts = self._home / (DRAFT_PREFIX + safe_name(record_path.name.removesuffix(".json")))
        self._is_exclusive = folder and files is None
        self._planned = [*([] if folder else [self.path]), *(files or ())]
        self._ready: dict[Path, Path] = {}
        self.record = Record(
            record_path,
            command,
            "." if folder else self.path.name,
            contents,
            dict(settings or {}),
            dict(model) if model else None,
            _recorded(list(recordings)),
            failures={},
            files={},
        )
        self._inputs = [*map(Path, inputs), *(each.path for each in self.record.recordings if each.path)]
        self._context = self._written()

    def __enter__(self) -> Self:
        self._context.__enter__()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._context.__exit__(kind, error, at)

    def draft(self, target: Path | None = None) -> Path:
        """Return where to write what becomes `target`: by default the output itself, be it a file or a folder."""
        draft = self._drafts / drafts.FILES / relative_name(target or self.path, self._home)
        draft.parent.mkdir(parents=True, exist_ok=True)
        return draft

    def check(self, files: Iterable[Path]) -> None:
        """Refuse files that the rule keeps. Call it before the work for any that were not known at first."""
        check_files(self.record, self.earlier, files, self._inputs, self._overwrite)

    @property
    def work(self) -> Path:
        """A hidden folder that outlasts a run that is stopped, for what the next can continue from."""
        (self._drafts / drafts.WORK).mkdir(exist_ok=True)
        return self._drafts / drafts.WORK

    def adopt(self, target: Path, file: Path) -> None:
        """Let a file in `work` become `target`; or, given `target` itself, keep that as part of the result."""
        self._ready[target] = file

    @contextmanager
    def _written(self) -> Iterator[None]:
        with drafts.held(self._drafts, self.path), digests_remembered():
            self._stale_after(self._planned)
            yield
            made = self._drafts / drafts.FILES
            drafted = {self._home / file.relative_to(made): file for file in made.rglob("*") if file.is_file()}
            self._commit(dict(sorted((self._ready | drafted).items())))

    def _stale_after(self, targets: Iterable[Path]) -> list[Path]:
        """Return the earlier run's files that writing `targets` leaves stale, or refuse what the rule forbids."""
        earlier, targets = self.earlier, dict.fromkeys(targets)
        listing = earlier.paths() if earlier else []
        if self._is_exclusive:
            known = {*listing, *([earlier.path] if earlier else [])}
            if other := next((file for file in _visible_files(self.path) if file not in known), None):
                raise InputError(f"{self.path}: holds other files, such as {other.name}; choose a new or empty folder")
        # A file that another command has since replaced is no longer this output's.
        unused = (file for file in listing if file not in targets and file.exists())
        stale = [file for file in unused if (earlier and earlier.has_unchanged(file)) or not written_by(file)]
        foreign_record = [] if earlier else [self.record.path]
        self.check([*targets, *stale, *foreign_record])
        return stale

    def _commit(self, files: dict[Path, Path]) -> None:
        stale, earlier = self._stale_after(files), self.earlier
        record = replace(
            self.record, files={relative_name(to, self._home): file_digest(at) for to, at in files.items()}
        )
        # Recorded first, and beside the earlier files, so that a kill at any moment leaves every file accounted for.
        self._save(replace(record, replaced=earlier.replaced | earlier.files) if earlier else record)
        for target, file in files.items():
            if file != target:
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target.resolve())
        edited = [file for file in stale if earlier and not earlier.has_unchanged(file) and not self._is_exclusive]
        if edited:
            notice(f"kept, as they were edited, but no longer part of the result: {listed([*map(str, edited)])}")
        for file in set(stale) - set(edited):
            file.unlink()
            if file.parent != self._home:
                with suppress(OSError):
                    file.parent.rmdir()
        if earlier:
            self._save(record)

    def _save(self, record: Record) -> None:
        (draft := self._drafts / RECORD).write_bytes(record.to_json().encode())
        draft.replace(record.path)


def _record_path(file: Path) -> Path:
    if own := read_record(file):
        return own.path
    usual, spare = record_paths(file)
    return spare if (other := load_record(usual)) and any(map(Path.exists, other.paths())) else usual


def _recorded(recordings: list[str | NamedFile | RecordedFile]) -> list[RecordedFile]:
    entries = []
    with progress("Listing", len(recordings), "files") as advance:
        for each in recordings:
            if isinstance(each, str | RecordedFile):
                entries.append(RecordedFile(each) if isinstance(each, str) else each)
            else:
                entries.append(RecordedFile(each.name, each.path, fingerprint(each.path)))
                advance(1)
    return entries


def _visible_files(folder: Path) -> Iterator[Path]:
    for path in sorted(path for path in folder.iterdir() if not is_system_file(path)):
        yield from _visible_files(path) if path.is_dir() and not path.is_symlink() else [path]
