"""Bringing the index up to date with some recordings.

Cells are stored under the digest of their recording's whole content, so no name or place matters to them. Two smaller
kinds of entry save reading a file for that digest: one for a file that has not been touched, and one for a file that
has only been moved.
"""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from earmark.audio import AudioFile
from earmark.errors import AudioError, EarmarkError
from earmark.features import Spec
from earmark.jobs import Job, Stretch, SurveyedFile, open_job
from earmark.jobs.recordings import are_few, cut, is_brief, probed
from earmark.searching.blocks import Block, blocks_of, cell_count, describe
from earmark.searching.cells import cell_seconds
from earmark.searching.store import Store, key_of
from earmark.support.files import file_digest, fingerprint, stamp_of
from earmark.support.progress import progress

_SAVE_EVERY_S = 2.0
_KEY_BYTES = len(key_of())


@dataclass(frozen=True, slots=True)
class Indexed:
    """A recording whose blocks are in the index under `key`."""

    file: SurveyedFile
    key: bytes

    @property
    def n_cells(self) -> int:
        """How many cells it has."""
        return cell_count(self.file.info.n_samples, self.file.info.sample_rate)

    def block_key(self, block: Block) -> bytes:
        """Return what one of its blocks is stored under."""
        return self.key + block[0].to_bytes(4)


def update(
    store: Store,
    files: Sequence[AudioFile],
    features: Spec | None,
    channel: int | None,
    name_time: str | None,
    *,
    jobs: int | None,
    scheduler: str | None,
) -> tuple[list[Indexed], dict[str, str]]:
    """Index whatever is missing. Return the recordings, and the reason for each that failed."""
    settings = features and (str(features), features.versions())
    with open_job(files, "", None, jobs=jobs, scheduler=scheduler) as job, _saving(store) as save:
        recordings = [
            Indexed(file, key_of(content, file.channel, settings))
            for file, content in _identified(job, store, save, channel, name_time)
        ]
        todo = _missing(store, recordings)
        seconds = sum(stretch.duration_s for stretch in todo)
        here = is_brief(todo, light=features is None)
        with progress("Indexing", seconds / 3600, "h of audio") as advance:
            for stretch, found in job.map(partial(_index, features), todo, lambda each: each.duration_s, here=here):
                if isinstance(found, EarmarkError):
                    job.fail(stretch.recording.name, stretch.recording.info.path, found)
                else:
                    save(found)
                advance(stretch.duration_s / 3600)
    # Copies of one file are indexed once, so they fail together.
    failed = {each.key: job.failures[each.file.name] for each in recordings if each.file.name in job.failures}
    failures = {each.file.name: failed[each.key] for each in recordings if each.key in failed} | job.failures
    if len(failures) == len(files):
        raise AudioError(f"none of the {len(files):,} recordings could be indexed")
    return [each for each in recordings if each.key not in failed], dict(sorted(failures.items()))


Entries = list[tuple[bytes, bytes]]


@contextmanager
def _saving(store: Store) -> Iterator[Callable[[Entries], None]]:
    """Yield a function that stores entries every few seconds, and at the end however that comes."""
    waiting, saved_at = Entries(), time.monotonic()

    def save(entries: Entries) -> None:
        nonlocal waiting, saved_at
        waiting += entries
        if time.monotonic() > saved_at + _SAVE_EVERY_S:
            batch, waiting = waiting, []
            store.put(batch)
            saved_at = time.monotonic()

    try:
        yield save
    finally:
        if waiting:
            store.put(waiting)


def _identified(
    job: Job, store: Store, save: Callable[[Entries], None], channel: int | None, name_time: str | None
) -> list[tuple[SurveyedFile, bytes]]:
    """Return each recording that can be read, with the key of its content."""
    files = [AudioFile(file.name, file.path.absolute()) for file in job.files]
    places = {file.name: key_of("place", str(file.path), channel, name_time) for file in files}
    found, new = {}, []
    for file, stored in zip(files, store.get(places.values()), strict=True):
        stamp = stamp_of(file.path)
        if stored and stored.startswith(key_of(stamp)):
            content, facts = stored[_KEY_BYTES : 2 * _KEY_BYTES], stored[2 * _KEY_BYTES :]
            found[file.name] = SurveyedFile.from_json(facts, file, stamp), content
        else:
            new.append((file, stored is None, _likeness(file, stamp)))
    # A file that was here before and has been touched is always read again.
    moved = store.get(likeness for _, _, likeness in new)
    todo = [(file, content if is_new else None) for (file, is_new, _), content in zip(new, moved, strict=True)]
    likenesses = {file.name: likeness for file, _, likeness in new}
    here = are_few([file for file, _ in todo])
    with progress("Examining", len(todo), "files") as advance:
        for (file, _), result in job.map(partial(_identify, channel, name_time), todo, here=here):
            if isinstance(result, EarmarkError):
                job.fail(file.name, file.path, result)
            else:
                found[file.name] = recording, content = result
                place = places[file.name], key_of(recording.stamp) + content + recording.to_json()
                save([place, (likenesses[file.name], content)])
            advance(1)
    return [found[file.name] for file in files if file.name in found]


def _likeness(file: AudioFile, stamp: bytes) -> bytes:
    """Return a key for what a move leaves alone: the name, size, time of writing and samples of the content."""
    return key_of("moved", file.path.name, stamp.split()[:2], fingerprint(file.path))


def _identify(
    channel: int | None, name_time: str | None, item: tuple[AudioFile, bytes | None]
) -> tuple[SurveyedFile, bytes]:
    file, content = item
    recording = probed(channel, name_time, file)
    content = content or key_of(file_digest(file.path))
    recording.check_unchanged()
    return recording, content


def _missing(store: Store, recordings: list[Indexed]) -> list[Stretch]:
    """Return the stretches that lack blocks. The `details` of each are those blocks, by their keys."""
    todo = []
    distinct = {each.key: (each, blocks_of(each.n_cells)) for each in recordings}.values()
    stored = iter(store.has(each.block_key(block) for each, blocks in distinct for block in blocks))
    for each, blocks in distinct:
        left = [block for block in blocks if not next(stored)]
        onsets = [first * cell_seconds(each.file.info.sample_rate) for first, _ in left]
        for stretch in cut(each.file) if left else ():
            stop = None if stretch.stop_s is None else bisect_left(onsets, stretch.stop_s)
            if own := {each.block_key(block): block for block in left[bisect_left(onsets, stretch.start_s) : stop]}:
                todo.append(Stretch(each.file, stretch.start_s, stretch.stop_s, own))
    return todo


def _index(features: Spec | None, stretch: Stretch) -> Entries:
    blocks = describe(stretch.recording.source(), [*stretch.details.values()], features)
    entries = list(zip(stretch.details, blocks, strict=True))
    stretch.recording.check_unchanged()
    return entries
