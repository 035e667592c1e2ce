"""Files: telling whether they have changed, and writing them whole or not at all."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from earmark.errors import InputError

PathLike = str | os.PathLike[str]

DRAFT_PREFIX = ".partial-"
"""How the name of an unfinished output begins. It is hidden, so no search of a folder finds it."""

_FINGERPRINT_PIECES, _PIECE_BYTES = 8, 2048
_digests: ContextVar[dict[tuple[Path, bytes], str]] = ContextVar("digests")


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return one path or several as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def as_output(output: PathLike | None) -> Path | None:
    """Return the path to write to, or None if there is none or it is "-", for standard output."""
    return None if output is None or str(output) == "-" else Path(output)


def file_digest(path: PathLike) -> str:
    """Return the SHA-256 of a file's content."""
    known, key = _digests.get({}), (Path(path).absolute(), stamp_of(Path(path)))
    if key not in known:
        with Path(path).open("rb") as file:
            known[key] = hashlib.file_digest(file, "sha256").hexdigest()
    return known[key]


@contextmanager
def digests_remembered() -> Iterator[None]:
    """Within this, `file_digest` reads a file again only if its size or times have changed."""
    token = _digests.set(_digests.get({}))
    try:
        yield
    finally:
        _digests.reset(token)


def fingerprint(path: PathLike, size: int | None = None) -> str | None:
    """Return "SIZE:DIGEST", which tells recordings apart wherever they lie, or None if the file cannot be read.

    Only a few pieces are read, so it does not show every edit. With a `size`, the file is taken as it was when that
    long: the header, which a recorder rewrites at the end, is not among the pieces of any but a tiny file.
    """
    try:
        with Path(path).open("rb", buffering=0) as file:
            size, digest = file.seek(0, os.SEEK_END) if size is None else size, hashlib.sha256()
            for piece in range(1, _FINGERPRINT_PIECES + 1):
                stop = size * piece // _FINGERPRINT_PIECES
                digest.update(file.read(stop - file.seek(max(0, stop - _PIECE_BYTES))))
    except OSError:
        return None
    return f"{size}:{digest.hexdigest()[:24]}"


def stamp_of(path: Path) -> bytes:
    """Return a file's size and times, or nothing if it is missing. Tools can restore mtime, but not ctime.

    On Windows, ctime is when the file was made, so there an edit that keeps the size and restores mtime is not seen.
    """
    try:
        status = path.stat()
    except OSError:
        return b""
    return b"%d %d %d" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same suffix to write to; it becomes `path` if the block succeeds."""
    target = Path(path).resolve()
    _check_kind(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{DRAFT_PREFIX}{secrets.token_hex(6)}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_output(path: PathLike) -> None:
    """Refuse, before any long work, a file that cannot be written. Only trying tells, on Windows."""
    target = Path(path)
    if target.exists():
        check_replaceable(target)
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    try:
        (trial := folder / f"{DRAFT_PREFIX}{secrets.token_hex(6)}").touch()
        trial.unlink()
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written, as {folder} is not a writable folder ({error.strerror})"
        ) from None


def check_replaceable(file: Path) -> None:
    """Refuse a file that is read-only or, like a table in Excel on Windows, held open by another program."""
    _check_kind(file)
    try:
        if not file.stat().st_mode & 0o222:
            raise PermissionError
        file.open("r+b").close()
    except OSError:
        raise InputError(f"{file}: is open in another program or read-only; close it, or choose another name") from None


def _check_kind(target: Path) -> None:
    if target.exists() and not target.is_file():
        raise InputError(f"{target}: is a folder or a device; give the name of a file to write")


def check_not_inputs(files: Iterable[Path], inputs: Iterable[PathLike]) -> None:
    """Refuse to write a file that is also read, under whatever name."""
    present = {same: file for file in files if (same := identity(file))}
    for same in present.keys() & map(identity, inputs if present else ()):
        raise InputError(f"{present[same]}: is also an input, which writing would destroy; choose another name")


def identity(path: PathLike) -> tuple[int, int] | None:
    """Return what all the names of one file have in common, or None if there is no such file."""
    return ((status := Path(path).stat()).st_dev, status.st_ino) if Path(path).exists() else None
