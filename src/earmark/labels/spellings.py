"""Class names: their spellings, and how many there may be."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from earmark.errors import LabelError
from earmark.labels.events import BACKGROUND, IGNORE
from earmark.labels.text import quoted
from earmark.support.console import notice

MAX_CLASSES = 20_000
"""More classes than there are species of bird."""


def merge_spellings(labels: Iterable[str], *, source: object = None) -> dict[str, str]:
    """Map each spelling to its class, with a notice where several differ only in case or outer spaces.

    The commonest spelling names the class, and of equally common ones the first. `source` names the labels in messages.

    Examples
    --------
    >>> merge_spellings(["Dog", "dog ", "dog", "IGNORE"])
    {'Dog': 'dog', 'dog ': 'dog', 'dog': 'dog', 'IGNORE': 'ignore'}
    """
    where = "" if source is None else f"{source}: "
    counts = Counter(labels)
    tidy = {spelling: unicodedata.normalize("NFC", spelling.strip()) for spelling in counts}
    classes: dict[str, Counter[str]] = {}
    for spelling, name in tidy.items():
        classes.setdefault(name.lower(), Counter())[name] += counts[spelling]
        if len(classes) > MAX_CLASSES:
            raise LabelError(f"{where}past the limit of {MAX_CLASSES:,} classes; is this the right label column?")
    names = {
        key: key if key in {IGNORE, BACKGROUND} else max(seen, key=seen.__getitem__) for key, seen in classes.items()
    }
    merged = {spelling: names[name.lower()] for spelling, name in tidy.items()}
    changes = [f"{quoted(old)} as {quoted(new)}" for old, new in merged.items() if old != new]
    if changes:
        notice(f"{where}labels that differ only in case or outer spaces are one class: reading {listed(changes)}")
    return merged


def listed(items: list[str], most: int = 5) -> str:
    """Return the first few items for a message, and how many more there are."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
