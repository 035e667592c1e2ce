"""The one way to run many files: probe them, share out their stretches, and keep each result as it arrives."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

from earmark import __version__
from earmark.audio import AudioFile, check_name_time
from earmark.errors import AudioError, EarmarkError, InputError
from earmark.jobs.journal import FOUND, Journal, found_file, open_journal
from earmark.jobs.recordings import Stretch, SurveyedFile, are_few, batched, is_brief, probed
from earmark.jobs.tasks import Outcome, OwnFiles, Task
from earmark.jobs.workers import Workers, naming
from earmark.model import Model
from earmark.outputs import Output, RecordedFile
from earmark.support.console import notice
from earmark.support.files import file_digest, stamp_of, written_whole
from earmark.support.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


class Job:
    """Files on their way through tasks. `recordings` holds those that have not failed, in order of name."""

    def __init__(
        self, files: Sequence[AudioFile], settings: str, output: Output | None, journal: Journal, workers: Workers
    ) -> None:
        self.files, self.journal, self._workers, self._settings = files, journal, workers, settings
        self.recordings: dict[str, SurveyedFile] = {}
        self.failures: dict[str, str] = {}
        self._has_analysed = False
        self._work = {output.work} if output else set()
        self._recorded = {each.name: each for each in output.record.recordings} if output else {}
        # A file that has failed, or that the last run stopped at, may crash whatever process reads it.
        self._may_work_here = not journal.is_resumed and not (output and output.earlier and output.earlier.failures)

    def probe(self, channel: int | None, *, name_time: str | None = None, model: Model | None = None) -> None:
        """Find each file's length, start time and channel, and say if it lacks frequencies that the model uses."""
        check_name_time(name_time)
        known: dict[str, SurveyedFile] = {}
        keys, new = {}, []
        for file in (AudioFile(file.name, self._workers.locate(file.path)) for file in self.files):
            stamp = stamp_of(file.path)
            keys[file.name] = _digest(file.name, stamp, self._fingerprint(file.name), channel, name_time)
            if (stored := self.journal.get(keys[file.name])) is None:
                new.append(file)
            else:
                known[file.name] = SurveyedFile.from_json(stored, file, stamp)
        with progress("Examining", len(new), "files") as advance:
            for file, recording in self.map(partial(probed, channel, name_time), new, here=are_few(new)):
                advance(1)
                if isinstance(recording, EarmarkError):
                    self.fail(file.name, file.path, recording)
                else:
                    known[file.name] = recording
                    self.journal.put(keys[file.name], recording.to_json())
        self.recordings = {file.name: known[file.name] for file in self.files if file.name in known}
        if model is not None:
            for name, recording in self.recordings.items():
                model.frontend.check_bandwidth(name, recording.info.sample_rate)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        seconds: Callable[[Item], float] | None = None,
        *,
        here: bool = False,
    ) -> Iterator[tuple[Item, Result | EarmarkError]]:
        """Apply a function on the workers: in order, or as results come if the items' `seconds` of audio are given.

        Work that is quicker than starting a worker is done `here`, unless that may have crashed an earlier run.
        """
        batches = batched(items, seconds or (lambda item: 0), self._workers.count)
        return self._workers.map(function, batches, ordered=seconds is None, here=here and self._may_work_here)

    def run(self, task: Task, recordings: Sequence[SurveyedFile] | None = None) -> None:
        """Do what is left of a task, by default for every recording."""
        recordings = [*self.recordings.values()] if recordings is None else recordings
        self._work |= {task.files.output.work} if task.files else set()
        todo = [(each, self._part(task, each)) for recording in recordings for each in self._left(task, recording)]
        left = Counter(stretch.recording.name for stretch, _ in todo)
        seconds = sum(stretch.duration_s for stretch, _ in todo)
        if sum(each.info.duration_s for each in recordings) - seconds > 1e-3:
            rest = f"{len(left):,} of {len(recordings):,} recordings are left" if left else "nothing is left"
            notice(f"{task.name}: keeping what was done by an earlier run; {rest}")
        here = is_brief([stretch for stretch, _ in todo], task.light)
        with progress(task.name, seconds / 3600, "h of audio") as advance:
            results = self.map(partial(_do, task.analyse), todo, lambda item: item[0].duration_s, here=here)
            for (stretch, part), found in results:
                recording = stretch.recording
                if isinstance(found, EarmarkError):
                    self.fail(recording.name, recording.info.path, found)
                elif part is not None and not part.exists():
                    raise EarmarkError(f"{part.parent}: the workers write here, so they must all share it")
                else:
                    self.journal.put(self._key(task, stretch), found)
                    self._has_analysed = True
                    left[recording.name] -= 1
                    if task.files and not left[recording.name]:
                        self._assemble(task, task.files, recording)
                advance(stretch.duration_s / 3600)
        if not self.recordings:
            raise AudioError(f"none of the {len(self.files):,} recordings could be analysed, so nothing was written")

    def pieces(self, task: Task, recording: SurveyedFile) -> list[bytes]:
        """Return what a task found in each stretch of a recording."""
        return [self.journal.get(self._key(task, stretch)) or b"" for stretch in task.stretches(recording)]

    def found(self, task: Task, recording: SurveyedFile) -> bytes:
        """Return what a task found in all the stretches of a recording, end to end."""
        return b"".join(self.pieces(task, recording))

    def fail(self, name: str, path: Path, error: EarmarkError) -> None:
        """Name a bad file and leave it out; if it is the only one, refuse it."""
        error = naming(path, error)
        if len(self.files) == 1:
            raise error
        self.recordings.pop(name, None)
        if name not in self.failures:
            self.failures[name] = str(error)
            notice(f"failed: {error}")

    def outcome(self, results: Result | None) -> Outcome[Result]:
        """Sum the job up."""
        hours = sum(recording.info.duration_s for recording in self.recordings.values()) / 3600
        return Outcome(results, len(self.recordings), hours, dict(sorted(self.failures.items())))

    def record_in(self, output: Output) -> None:
        """Let an output's record say which recordings it covers, and which failed."""
        recordings = [
            replace(
                self._recorded.get(name) or RecordedFile(name, each.info.path),
                duration_s=each.info.duration_s,
                sample_rate=each.info.sample_rate,
                start_time=each.info.start_time,
                channel=each.channel,
                flaw=each.info.flaw,
                key=self._recording_key(each),
            )
            for name, each in self.recordings.items()
        ]
        output.record = replace(output.record, recordings=recordings, failures=dict(sorted(self.failures.items())))

    def useless_work(self, error: InputError) -> set[Path]:
        """Return the folders of work in which, after this refusal, nothing is worth continuing from."""
        is_only_file = len(self.files) == 1 and isinstance(error, AudioError)
        return self._work if is_only_file or not (self.journal.is_resumed or self._has_analysed) else set()

    def _left(self, task: Task, recording: SurveyedFile) -> list[Stretch]:
        """Return the stretches still to do, and write the recording's own file if that is all that remains."""
        stretches = task.stretches(recording)
        left = [each for each in stretches if self.journal.get(self._key(task, each)) is None]
        if task.files is None:
            return left
        target, whole = task.files.targets[recording.name], self._whole(task, task.files, recording)
        if not left and (digest := self.journal.get(whole.name)):
            for file in filter(Path.is_file, [whole, target]):
                if file_digest(file) == digest.decode():
                    task.files.output.adopt(target, file)
                    return []
        left = [each for each in stretches if each in left or not Path(self._part(task, each) or "").is_file()]
        if not left:
            self._assemble(task, task.files, recording)
        return left

    def _assemble(self, task: Task, files: OwnFiles, recording: SurveyedFile) -> None:
        parts = [part for stretch in task.stretches(recording) if (part := self._part(task, stretch))]
        with (whole := self._whole(task, files, recording)).open("wb") as file:
            files.assemble(recording, self.found(task, recording), parts, file)
        self.journal.put(whole.name, file_digest(whole).encode())
        files.output.adopt(files.targets[recording.name], whole)
        for part in parts:
            part.unlink()

    def _fingerprint(self, name: str) -> str | None:
        return self._recorded[name].fingerprint if name in self._recorded else None

    def _recording_key(self, recording: SurveyedFile) -> str:
        facts = recording.name, recording.stamp, self._fingerprint(recording.name), recording.channel
        return _digest(self._settings, *facts)

    def _key(self, task: Task, stretch: Stretch) -> str:
        details = "" if stretch.details is None else _digest(stretch.details)
        return f"{task_prefix(self._recording_key(stretch.recording), task.name)}{stretch.start_s:09}{details}"

    def _part(self, task: Task, stretch: Stretch) -> Path | None:
        return task.files.output.work.absolute() / self._key(task, stretch) if task.files else None

    def _whole(self, task: Task, files: OwnFiles, recording: SurveyedFile) -> Path:
        return files.output.work / _digest(self._key(task, task.stretches(recording)[0]), "whole")


def task_prefix(recording_key: str, task_name: str) -> str:
    """Return how the journal's keys begin for what one task found in one recording. They sort by time."""
    return f"{recording_key}-{task_name}-"


@contextmanager
def open_job(
    files: Sequence[AudioFile],
    settings: str,
    output: Output | None,
    *,
    jobs: int | None,
    scheduler: str | None,
    keep: bool = True,
) -> Iterator[Job]:
    """Yield a job that continues from whatever earlier runs onto `output`, with the same `settings`, have done.

    Afterwards the output's record has the recordings, and with `keep` the findings stay beside it for the next run.
    """
    path, earlier = (output.work / "journal.db", found_file(output.earlier)) if output else (None, None)
    if output is not None and keep:
        output.check([output.record.beside(FOUND)])
    job = None
    try:
        with Workers(jobs, scheduler) as workers, open_journal(path, earlier) as journal:
            yield (job := Job(files, settings, output, journal, workers))
            if output is not None:
                job.record_in(output)
                if keep:
                    journal.save(output.draft(output.record.beside(FOUND)))
    except InputError as error:
        for folder in job.useless_work(error) if job else ():
            shutil.rmtree(folder)
        raise


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii((__version__, facts)).encode()).hexdigest()[:32]


def _do(analyse: Callable[[Stretch, BinaryIO | None], bytes], item: tuple[Stretch, Path | None]) -> bytes:
    stretch, part = item
    with ExitStack() as stack:
        file = None if part is None else stack.enter_context(stack.enter_context(written_whole(part)).open("wb"))
        found = analyse(stretch, file)
        stretch.recording.check_unchanged()
    return found
