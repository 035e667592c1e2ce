"""Where a job's files go, and how they are put together."""

import io
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from earmark.labels.names import path_parts, without_audio_suffix
from earmark.labels.spreadsheet import row_writer
from earmark.support.files import check_output

_UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)
_MAX_NAME_BYTES = 240


def state_file(output: Path | None, *, is_folder: bool = False) -> Path | None:
    """Return where a job keeps its progress: hidden beside its output, or in it if that is a folder."""
    if output is None:
        return None
    state = output / ".earmark-resume" if is_folder else output.with_name(f".{output.name}.resume")
    check_output(state if is_folder else output)
    return state


def safe_name(text: str) -> str:
    """Return text as one visible part of a path, on any system.

    Examples
    --------
    >>> safe_name("../dog: bark"), safe_name("nul")
    ('_._dog_ bark', '_nul')
    """
    return _UNSAFE.sub("_", text.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")) or "_"


def distinct(names: Iterable[str]) -> list[str]:
    """Number the names that a file system could take for an earlier one.

    Examples
    --------
    >>> distinct(["Dog", "dog", "cat"])
    ['Dog', 'dog~2', 'cat']
    """
    taken: dict[str, str] = {}
    for name in names:
        candidate, number = name, 1
        while _folded(candidate) in taken:
            number += 1
            candidate = f"{name}~{number}"
        taken[_folded(candidate)] = candidate
    return [*taken.values()]


def files_for(names: Sequence[str], folder: Path, suffix: str) -> dict[str, Path]:
    """Return a file inside `folder` for each recording. Its audio suffix stays only where two would share a name."""
    safe = ["/".join(map(safe_name, path_parts(name))) for name in names]
    uses = Counter(_folded(without_audio_suffix(name)) for name in safe)
    stems = distinct(stem if uses[_folded(stem := without_audio_suffix(name))] == 1 else name for name in safe)
    return {name: folder / (stem + suffix) for name, stem in zip(names, stems, strict=True)}


def opens_with(opening: bytes, path: Path) -> bool:
    """Say whether a file begins with these bytes."""
    with path.open("rb") as file:
        return file.read(len(opening)) == opening


def header_line(names: Iterable[str], delimiter: str) -> bytes:
    """Return the first line of a table."""
    line = io.StringIO()
    row_writer(line, delimiter)(names)
    return line.getvalue().encode()


def append_parts(parts: Iterable[Path], file: IO[bytes]) -> None:
    """Copy files, one after another, into an open one."""
    for part in parts:
        with part.open("rb") as source:
            shutil.copyfileobj(source, file)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
