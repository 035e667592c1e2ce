"""Output files that appear whole or not at all, and never replace an input."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import InputError

PathLike = str | os.PathLike[str]

DRAFT_PREFIX = ".partial-"
"""How the name of an unfinished output begins. It is hidden, so no search of a folder finds it."""


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return one path or several as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def as_output(output: PathLike | None) -> Path | None:
    """Return the path to write to, or None if there is none or it is "-", for standard output."""
    return None if output is None or str(output) == "-" else Path(output)


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same suffix to write to; it becomes `path` if the block succeeds."""
    target = Path(path).resolve()
    check_output(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{DRAFT_PREFIX}{secrets.token_hex(6)}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any long work, an output file that cannot be written or is one of `inputs`."""
    target = Path(path)
    if target.exists():
        if not target.is_file():
            raise InputError(f"{path}: is a folder or a device; give the name of a file to write")
        if any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{path}: is also an input, which writing would destroy; choose another name")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written, because {folder} is not a writable folder")


def check_targets(
    targets: Iterable[Path], inputs: Iterable[PathLike], overwrite: bool, is_ours: Callable[[Path], bool] | None = None
) -> None:
    """Refuse outputs that cannot be written, are inputs, or without `overwrite` would replace another's file."""
    existing = {target: identity(target) for target in targets}
    # One look at each input, however many targets there are.
    sources = {identity(source): source for source in inputs} if any(existing.values()) else {}
    for target, same in existing.items():
        check_output(target, [sources[same]] if same and same in sources else [])
        if same and not (overwrite or (is_ours and is_ours(target))):
            raise InputError(f"{target}: is already there; choose another name, or replace it with --overwrite")


def identity(path: PathLike) -> tuple[int, int] | None:
    """Return what all the names of one file have in common, or None if there is no such file."""
    return ((status := Path(path).stat()).st_dev, status.st_ino) if Path(path).exists() else None
