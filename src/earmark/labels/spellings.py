"""Class names: their spellings, and how many there may be."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from earmark.errors import LabelError
from earmark.labels.events import BACKGROUND, IGNORE
from earmark.labels.text import quoted
from earmark.support.console import listed, notice

MAX_CLASSES = 20_000
"""More classes than there are species of bird."""


def merge_spellings(labels: Iterable[str], *, source: object = None) -> dict[str, str]:
    """Map each spelling to its class, with a notice where several differ only in case or spaces.

    The commonest spelling names the class, and of equally common ones the first. `source` names the labels in messages.

    Examples
    --------
    >>> merge_spellings(["Dog", "dog ", "dog", "dog", "IGNORE"])
    {'Dog': 'dog', 'dog ': 'dog', 'dog': 'dog', 'IGNORE': 'ignore'}
    """
    counts = Counter(labels)
    check_class_count(len(counts), source)
    classes: dict[str, list[str]] = {}
    for spelling in counts:
        classes.setdefault(_tidy(spelling).lower(), []).append(spelling)
    merged: dict[str, str] = {}
    changes = []
    for key, spellings in classes.items():
        name = key if key in {IGNORE, BACKGROUND} else _tidy(max(spellings, key=counts.__getitem__))
        merged |= dict.fromkeys(spellings, name)
        if len(spellings) > 1:
            changes += [f"{quoted(spelling)} as {quoted(name)}" for spelling in spellings if spelling != name]
    if changes:
        where = "" if source is None else f"{source}: "
        notice(f"{where}labels that differ only in case or spaces are one class: reading {listed(changes)}")
    return merged


def _tidy(spelling: str) -> str:
    return " ".join(unicodedata.normalize("NFC", spelling).replace("\u200b", "").split()) or spelling


def check_class_count(count: int, source: object) -> None:
    """Refuse more different labels than `MAX_CLASSES`."""
    if count > MAX_CLASSES:
        raise LabelError(
            f"{source or 'labels'}: past the limit of {MAX_CLASSES:,} classes; is this the right label column?"
        )
