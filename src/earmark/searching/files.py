"""Searching and exploring from files to a table."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from earmark.audio import find_audio, probe
from earmark.datasets import Dataset
from earmark.errors import InputError
from earmark.features import Spec
from earmark.jobs import Outcome
from earmark.labels import Event, Events
from earmark.labels.frames import is_frame
from earmark.searching.answers import AnswerFile, merged, rows_in_memory, rows_of, with_earlier
from earmark.searching.examples import check_within
from earmark.searching.groups import Exploration
from earmark.searching.index import DEFAULT_TOP, Index, check_count, open_index
from earmark.searching.lessons import check_examples
from earmark.searching.writing import guesses_output, rows_of_groups
from earmark.support.files import PathLike, as_paths
from earmark.support.progress import OnProgress, reported_to

Paths = PathLike | Iterable[PathLike]
Result = TypeVar("Result")


def search(
    examples: PathLike | Dataset | Iterable[Event],
    audio: Paths,
    output: PathLike | None = None,
    *,
    top: int | None = None,
    ask: int | None = None,
    verdicts: Paths | Iterable[Event] | None = None,
    labels: Paths | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    index: PathLike | None = None,
    features: str | Spec | None = None,
    to: str | None = None,
    channel: int | None = None,
    name_time: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: OnProgress = None,
) -> Outcome[Events]:
    """Find the sounds that are like some examples, in files and folders. Whatever is not yet indexed is indexed first.

    Parameters
    ----------
    examples
        Anything that `train` takes; or one audio file that holds just the sound; or events or a DataFrame, whose
        `filename` is a path or a name within `audio`. An earlier search's output brings that search's examples with it.
    audio
        One or more files, or folders to search.
    output
        A table, a folder for Audacity or Raven files, or "-" for standard output. Without one, the hits are returned.
    to : {"dcase", "csv", "audacity", "raven"}, optional
        The format; by default the output's name decides.
    overwrite
        Replace a file that was edited, that earmark did not write, or that holds other recordings' results.
    top, ask
        How many of each class: the likeliest matches, by default 100, or else those whose answers would teach most.
    verdicts
        More answers: one or more tables, or events or a DataFrame.
    labels, label_column, encoding
        For reading `examples`: tables or folders of labels to use in place of their own, the column or tier that holds
        the labels, and the code page of text that is not Unicode.
    index, features
        The folder of the index, by default the cache's; and a spec, such as an encoder, whose features join its own.
    channel, name_time
        The channel, from 1 or 0 for the average, and how names state their start; by default found for each file.
    jobs, scheduler, progress
        How many cores to use, or the address of a Dask scheduler; and a function to call with each `Progress`.

    Returns
    -------
    Outcome
        Its `results` are the hits if there is no output. Each has a confidence and an empty verdict.

    Raises
    ------
    InputError
        For a bad output, a class without an audible example, or an example that is not within its recording.

    Examples
    --------
    >>> hits = search([Event(1.0, 1.5, "call", filename="dawn.flac")], "card", top=2).results
    >>> len(hits), hits[0].label, hits[0].verdict
    (2, 'call', '')
    """
    if top is not None and ask is not None:
        raise InputError("give --top for the likeliest matches or --ask for questions, not both")
    check_count("top" if ask is None else "ask", count := next(n for n in (ask, top, DEFAULT_TOP) if n is not None))
    files, sources, rows = find_audio(audio), list[AnswerFile](), list[Event]()
    if isinstance(examples, str | os.PathLike):
        sources.append(AnswerFile(Path(examples), tuple(as_paths(labels or [])), label_column, encoding))
    elif labels or label_column:
        raise InputError("these examples are already labelled, so labels and label_column have no effect")
    else:
        rows = rows_of(examples) if isinstance(examples, Dataset) else rows_in_memory(examples)
    paths, later = _paths_or_rows(verdicts)
    sources = with_earlier(sources + [AnswerFile(path, encoding=encoding) for path in paths])
    card = {file.name: file.path for file in files}
    answers = merged([*rows, *(row for source in sources for row in source.rows(card)), *later], card)
    check_examples(answers)
    for row in (row for row in answers if row.verdict in {None, "yes", "no"}):
        if (path := Path(row.filename)).is_file():
            check_within(row, path, probe(path).duration_s)

    folder = Path(output or "").parent
    settings = {"examples": [each.recorded(folder) for each in sources], "top": top, "ask": ask}
    inputs = [path for each in sources for path in (each.path, *each.labels)]
    options: dict[str, Any] = {"features": features, "channel": channel, "name_time": name_time}
    with (
        reported_to(progress),
        guesses_output("search", files, output, to, overwrite, settings | options, inputs) as write,
    ):
        opened = open_index(audio, index, **options, jobs=jobs, scheduler=scheduler)
        hits = opened.search(answers, count) if ask is None else opened.ask(answers, count)
        write(opened, hits)
    return _outcome(opened, hits if output is None else None)


def explore(
    audio: Paths,
    output: PathLike | None = None,
    *,
    groups: int = 30,
    examples: int = 8,
    rare: int = 20,
    seed: int = 0,
    index: PathLike | None = None,
    features: str | Spec | None = None,
    to: str | None = None,
    channel: int | None = None,
    name_time: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: OnProgress = None,
) -> Outcome[Exploration]:
    """Sort the sounds in files and folders into groups of like ones, and find the rarest, with no labels at all.

    Parameters
    ----------
    audio
        One or more files, or folders to search.
    output
        A table, a folder for Audacity or Raven files, or "-" for standard output. A table has a row for each example,
        and says how much of the time its group fills and where.
    to : {"dcase", "csv", "audacity", "raven"}, optional
        The format; by default the output's name decides.
    overwrite
        Replace a file that was edited, that earmark did not write, or that holds other recordings' results.
    groups, examples, rare
        The most groups to make, the examples of each, and the number of rare sounds.
    seed
        The same seed repeats the result.
    index, features
        The folder of the index, by default the cache's; and a spec, such as an encoder, whose features join its own.
    channel, name_time
        The channel, from 1 or 0 for the average, and how names state their start; by default found for each file.
    jobs, scheduler, progress
        How many cores to use, or the address of a Dask scheduler; and a function to call with each `Progress`.

    Returns
    -------
    Outcome
        Its `results` are an `Exploration`.

    Raises
    ------
    InputError
        For a bad output or number, or if the recordings hold only digital silence.

    Examples
    --------
    >>> found = explore("card", groups=4).results
    >>> found.groups[0].name, found.groups[0].named("whistle")[0].verdict
    ('group-01', 'yes')
    """
    counts = {"groups": groups, "examples": examples, "rare": rare}
    for name, count in counts.items():
        check_count(name, count)
    options: dict[str, Any] = {"features": features, "channel": channel, "name_time": name_time}
    settings = counts | {"seed": seed} | options
    with (
        reported_to(progress),
        guesses_output("explore", find_audio(audio), output, to, overwrite, settings, []) as write,
    ):
        opened = open_index(audio, index, **options, jobs=jobs, scheduler=scheduler)
        found = opened.explore(groups, examples, rare, seed=seed)
        write(opened, rows_of_groups(found, opened))
    return _outcome(opened, found)


def _paths_or_rows(verdicts: Any) -> tuple[list[Path], list[Event]]:
    if verdicts is None:
        return [], []
    if isinstance(verdicts, Events) or is_frame(verdicts):
        return [], rows_in_memory(verdicts)
    items: list[Any] = [verdicts] if isinstance(verdicts, str | os.PathLike) else list(verdicts)
    return ([], rows_in_memory(items)) if items and isinstance(items[0], Event) else (as_paths(items), [])


def _outcome(index: Index, results: Result | None) -> Outcome[Result]:
    return Outcome(results, len(index.recordings), index.hours, index.failures)
