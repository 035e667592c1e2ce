"""Output files that appear whole or not at all, and never replace an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same suffix to write to; it becomes `path` if the block succeeds."""
    target = Path(path).resolve()
    check_output(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".partial-{secrets.token_hex(6)}{target.suffix}")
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
