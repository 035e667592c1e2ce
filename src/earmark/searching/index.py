"""An open index: the recordings, and the questions that can be put to them."""

import math
from collections.abc import Collection, Iterable
from functools import cached_property
from numbers import Integral

from earmark.audio import AudioInfo, check_name_time, find_audio
from earmark.errors import InputError
from earmark.features import Spec, parse_spec
from earmark.labels import Event, Events
from earmark.searching.blocks import Cells, extra_count
from earmark.searching.brief import BriefFinder
from earmark.searching.building import update
from earmark.searching.envelopes import rounded
from earmark.searching.examples import SearchExamples
from earmark.searching.groups import Exploration, explored
from earmark.searching.hits import Hit, HitFinder, best_hits, best_questions
from earmark.searching.lasting import LastingFinder, RecentLevels
from earmark.searching.lessons import Lesson, lessons_of
from earmark.searching.ranker import N_UNLABELLED, Ranker
from earmark.searching.space import Space
from earmark.searching.store import Store
from earmark.searching.table import CellTable
from earmark.support.arrays import Ints, check_seed
from earmark.support.files import PathLike
from earmark.support.progress import OnProgress, reported_to

DEFAULT_TOP = 100
MOST_GROUPS, MOST_ROWS = 500, 1_000_000
_SAMPLE_CELLS = 4000
_EVEN_SCORE, _SCORE_PER_LOGIT = 0.35, 0.12


class Index:
    """Recordings that are ready to be searched. `open_index` makes one, and it needs no closing.

    Attributes
    ----------
    recordings : dict
        The `AudioInfo` of each recording, by its name in tables.
    failures : dict
        The reason for each file that was left out.
    """

    def __init__(self, table: CellTable, failures: dict[str, str], features: Spec | None, channel: int | None) -> None:
        self.table, self.failures, self._features, self._channel = table, failures, features, channel
        self._recent = RecentLevels()
        self.recordings: dict[str, AudioInfo] = dict(
            sorted((each.file.name, each.file.info) for each in table.recordings)
        )

    def __repr__(self) -> str:
        return f"<Index of {len(self.recordings):,} recordings, {self.hours:,.2f} h>"

    @property
    def hours(self) -> float:
        """The length of all the recordings."""
        return sum(info.duration_s for info in self.recordings.values()) / 3600

    def search(
        self,
        examples: Iterable[Event],
        top: int = DEFAULT_TOP,
        *,
        classes: Collection[str] | None = None,
        answered: bool = True,
        progress: OnProgress = None,
    ) -> Events:
        """Return the likeliest matches of each class, best first, each with a confidence and an empty verdict.

        Parameters
        ----------
        examples
            Every answer so far. A `filename` is a name in `recordings`, or the path of any audio file. A `verdict`
            of "yes" or None makes an example, and "no" an example of what to pass over.
        top
            How many for each class.
        classes
            The classes to search for; by default all. The examples of the others still show what these are not.
        answered
            Whether sounds that already have a yes or an unsure are among the matches. Those with a no never are.
        progress
            Called with a `Progress`; it may raise `Cancelled`.

        Returns
        -------
        Events
            The matches, with the duration of every recording.

        Raises
        ------
        InputError
            If a class has no example, or only silent ones, or an example is not within its recording.

        Examples
        --------
        >>> len(open_index("card").search([Event(1.0, 1.5, "call", filename="dawn.flac")], top=2))
        2
        """
        check_count("top", top)
        with reported_to(progress):
            return self.events(
                self._event(lesson, hit)
                for lesson in lessons_of(examples, self._examples, classes)
                for hit in best_hits(*self._learnt(lesson), lesson, top, answered=answered)
            )

    def ask(
        self,
        examples: Iterable[Event],
        n: int = 20,
        *,
        classes: Collection[str] | None = None,
        progress: OnProgress = None,
    ) -> Events:
        """Return the `n` sounds of each class whose answers would teach most.

        Parameters
        ----------
        examples
            Every answer so far. A `filename` is a name in `recordings`, or the path of any audio file. A `verdict`
            of "yes" or None makes an example, and "no" an example of what to pass over.
        n
            How many for each class.
        classes
            The classes to ask about; by default all.
        progress
            Called with a `Progress`; it may raise `Cancelled`.

        Returns
        -------
        Events
            They are spread over the recordings, and none overlaps a row that has a verdict for its class.

        Raises
        ------
        InputError
            If a class has no example, or only silent ones, or an example is not within its recording.

        Examples
        --------
        >>> [each.verdict for each in open_index("card").ask([Event(1.0, 1.5, "call", filename="dawn.flac")], 1)]
        ['']
        """
        check_count("ask", n)
        with reported_to(progress):
            return self.events(
                self._event(lesson, hit)
                for lesson in lessons_of(examples, self._examples, classes)
                for hit in best_questions(*self._learnt(lesson), lesson, n, self._sample[0])
            )

    def explore(
        self, groups: int = 30, examples: int = 8, rare: int = 20, *, seed: int = 0, progress: OnProgress = None
    ) -> Exploration:
        """Sort the sounds into groups of like ones, and find the rarest.

        Parameters
        ----------
        groups, examples, rare
            The most groups to make, the examples of each, and the number of rare sounds.
        seed
            The same seed repeats the result.
        progress
            Called with a `Progress`; it may raise `Cancelled`.

        Returns
        -------
        Exploration
            The `groups` with their examples, and the `rare` sounds.

        Raises
        ------
        InputError
            If a number is out of range, or the recordings hold only digital silence.

        Examples
        --------
        >>> open_index("card").explore(groups=4).groups[0].name
        'group-01'
        """
        for name, count in {"groups": groups, "examples": examples, "rare": rare}.items():
            check_count(name, count)
        with reported_to(progress):
            return explored(self.table, groups, examples, rare, check_seed(seed))

    def events(self, events: Iterable[Event]) -> Events:
        """Return a model's guesses as a table that covers every recording."""
        table = Events(events, {name: info.duration_s for name, info in self.recordings.items()})
        table.partial, table.paths = True, {name: info.path for name, info in self.recordings.items()}
        return table

    @cached_property
    def _sample(self) -> tuple[Ints, Cells]:
        return self.table.sample(_SAMPLE_CELLS)

    @cached_property
    def _space(self) -> Space:
        return Space(self._sample[1])

    @cached_property
    def _examples(self) -> SearchExamples:
        return SearchExamples(self.table, self._sample, self._features, self._channel)

    def _learnt(self, lesson: Lesson) -> tuple[Ranker, HitFinder]:
        sample = self._sample[1]
        ranker = Ranker(lesson, self.table, self._space, sample[:: -(-len(sample) // N_UNLABELLED)])
        return ranker, BriefFinder(ranker, lesson) if lesson.is_brief else LastingFinder(ranker, lesson, self._recent)

    def _event(self, lesson: Lesson, hit: Hit) -> Event:
        confidence = 0.5 + 0.5 * math.tanh((hit.score - _EVEN_SCORE) / _SCORE_PER_LOGIT / 2)
        name = self.table.recordings[hit.place].file.name
        onset, offset = rounded(hit.onset, hit.offset)
        return Event(onset, offset, lesson.label, confidence, name, lesson.band_hz, verdict="")


def open_index(
    audio: PathLike | Iterable[PathLike],
    index: PathLike | None = None,
    *,
    features: str | Spec | None = None,
    channel: int | None = None,
    name_time: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: OnProgress = None,
) -> Index:
    """Index whichever of some recordings are new or changed, on every core, and return the open index.

    Parameters
    ----------
    audio
        One or more files, or folders to search.
    index
        The folder to keep the index in; by default the cache folder. Any number of cards may share one.
    features
        A spec such as `"encoder(yamnet.onnx)"`, whose features join the index's own.
    channel
        The channel to use, from 1, or 0 for the average; by default decided for each file.
    name_time
        How file names state their start, such as "%d%m%y_%H%M", where it is not found by itself.
    jobs, scheduler
        How many local workers to use, by default one for each core; or the address of a Dask scheduler.
    progress
        Called with a `Progress`. If it raises `Cancelled`, the next call continues from there.

    Returns
    -------
    Index
        Its `failures` name the files that were left out.

    Raises
    ------
    InputError
        If no recording can be read, or the index is damaged.

    Examples
    --------
    >>> index = open_index("card")
    >>> [*index.recordings]
    ['dawn.flac']
    >>> index.search([Event(1.0, 1.5, "call", filename="dawn.flac")], top=2)
    <Events: 2 in 1 recordings, call>
    """
    check_name_time(name_time)
    spec, store = None if features is None else parse_spec(features), Store(index)
    with reported_to(progress):
        recordings, failures = update(
            store, find_audio(audio), spec, channel, name_time, jobs=jobs, scheduler=scheduler
        )
    return Index(CellTable(store, recordings, extra_count(spec)), failures, spec, channel)


def check_count(option: str, count: int) -> None:
    """Refuse a number of results that cannot be given."""
    least, most = int(option != "rare"), MOST_GROUPS if option == "groups" else MOST_ROWS
    if not isinstance(count, Integral) or not least <= int(count) <= most:
        raise InputError(f"{option} must be a whole number from {least} to {most:,}, not {count}")
