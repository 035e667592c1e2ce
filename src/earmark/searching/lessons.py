"""What the answers teach about each class."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from statistics import median

from earmark.errors import InputError
from earmark.labels import BACKGROUND, IGNORE, Annotation, Event
from earmark.labels.annotation import gaps
from earmark.labels.frames import as_events, is_frame
from earmark.searching.envelopes import Span
from earmark.searching.examples import Example, SearchExamples
from earmark.support.console import listed, notice
from earmark.support.progress import progress

_SHORTEST_S, _LONGEST_BRIEF_S = 0.002, 1.0
_SHORTEST_GAP_S = 1.0
_MOST_OTHERS = 200


@dataclass
class Lesson:
    """The examples of a class, and the spans of the indexed recordings that have been answered for it.

    Attributes
    ----------
    yes, no, others
        Examples of it, of what it is not, and of the other classes.
    bands
        The frequencies of each box among `yes`.
    answered, rejected
        By a recording's place in the table: all its answered spans, and those in which the class is not heard.
    """

    label: str
    yes: list[Example] = field(default_factory=list)
    no: list[Example] = field(default_factory=list)
    others: list[Example] = field(default_factory=list)
    bands: list[tuple[float, float]] = field(default_factory=list)
    answered: dict[int, list[Span]] = field(default_factory=lambda: defaultdict(list))
    rejected: dict[int, list[Span]] = field(default_factory=lambda: defaultdict(list))

    @property
    def seconds(self) -> float:
        """The usual length of the sound."""
        return max(_SHORTEST_S, median(each.offset - each.onset for each in self.yes))

    @property
    def is_brief(self) -> bool:
        """Whether the sound is too short to be told by runs of cells, or to be part of the background."""
        return self.seconds <= _LONGEST_BRIEF_S

    @property
    def band_hz(self) -> tuple[float, float] | None:
        """The frequencies that the boxes cover between them, if any example is a box."""
        return (min(low for low, _ in self.bands), max(high for _, high in self.bands)) if self.bands else None


def lessons_of(rows: Iterable[Event], examples: SearchExamples, classes: Collection[str] | None) -> list[Lesson]:
    """Return a lesson for each of `classes`, by default for every class that has an example."""
    by_recording = defaultdict(list)
    for row in as_events(rows).rows if is_frame(rows) else rows:
        if row.verdict != "":
            by_recording[row.filename].append(row)
    check_examples(row for own in by_recording.values() for row in own)
    sounds = {name: [row for row in own if _is_example(row)] for name, own in by_recording.items()}
    lessons = {label: Lesson(label) for label in sorted({row.label for own in sounds.values() for row in own})}
    if unknown := sorted(set(classes or ()) - lessons.keys()):
        raise InputError(f"there is no example of {listed(unknown)}; the examples are of {listed([*lessons])}")
    wanted = [lesson for lesson in lessons.values() if classes is None or lesson.label in classes]
    silent = []
    with progress("Reading the examples", len(by_recording), "files") as advance:
        for name, own in by_recording.items():
            # A row without times adds nothing where another says when the class is heard.
            timed = {row.label for row in sounds[name] if row.timed}
            heard = [row for row in sounds[name] if row.timed or row.label not in timed]
            annotation, place, end = Annotation.of(own), examples.place_of(name), examples.duration_of(name)
            absent = [row for lesson in wanted for row in _absences(lesson.label, annotation, end)]
            for row, example in zip(heard + absent, examples.of(name, heard + absent), strict=True):
                lesson = lessons[row.label]
                if row.verdict == "no":
                    lesson.no += [example] * bool(len(example.cells))
                elif len(example.cells):
                    lesson.yes.append(example)
                    lesson.bands += [row.band_hz] if row.band_hz else []
                else:
                    silent.append(f"{name} at {row.onset:g} s")
                if place is not None:
                    lesson.answered[place].append((example.onset, example.offset))
                    lesson.rejected[place] += [(row.onset, row.offset)] * (row.verdict == "no")
            for lesson, row in product(wanted, annotation.unsure + annotation.checked):
                if place is not None and row.label in {lesson.label, ""}:
                    lesson.answered[place].append((row.onset, row.offset))
            advance(1)
    if empty := [lesson.label for lesson in wanted if not lesson.yes]:
        raise InputError(f"every example of {listed(empty)} is digital silence ({listed(silent)}); check the times")
    if silent:
        notice(f"left out, as each example is digital silence: {listed(silent)}")
    for lesson in wanted:
        others = [each for other in lessons.values() if other is not lesson for each in other.yes]
        lesson.others = thinned(others, _MOST_OTHERS)
    return wanted


def check_examples(rows: Iterable[Event]) -> None:
    """Refuse answers among which there is nothing to search for."""
    if not any(map(_is_example, rows)):
        raise InputError("there is no example to search for; label a sound, and put yes in any verdict column")


def thinned(examples: list[Example], most: int) -> list[Example]:
    """Return at most `most` examples, evenly spread."""
    return examples if len(examples) <= most else [examples[index * len(examples) // most] for index in range(most)]


def overlaps(span: Span, others: Iterable[Span], share: float) -> bool:
    """Say whether another span has more than `share` of the shorter of the two in common with this one."""
    return any(
        min(span[1], offset) - max(span[0], onset) > share * min(span[1] - span[0], offset - onset)
        for onset, offset in others
    )


def _is_example(row: Event) -> bool:
    return row.verdict in {None, "yes"} and row.label not in {"", IGNORE, BACKGROUND}


def _absences(label: str, annotation: Annotation, duration_s: float) -> list[Event]:
    """Return the rows that say no to a class, and one for each checked stretch that is free of it."""
    rows = [row for row in annotation.rejected if row.label == label]
    if label in annotation.tags:
        return rows
    taken = [(row.onset, row.offset) for row in annotation.events + annotation.unsure if row.label in {label, ""}]
    for row in (row for row in annotation.checked if row.label in {label, ""}):
        free = gaps([(0, row.onset), *taken], min(row.offset, duration_s))
        long = ((onset, offset) for onset, offset in free if offset - onset >= _SHORTEST_GAP_S)
        rows += [replace(row, onset=onset, offset=offset, label=label, verdict="no") for onset, offset in long]
    return rows
