"""Labelled scenes of overlapping sounds, made from clips."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np

from earmark.audio import find_audio, probe, read_blocks, resampled, write_audio
from earmark.datasets.audible import audible_spans
from earmark.datasets.dataset import Dataset, Recording
from earmark.datasets.loading import load_dataset
from earmark.datasets.pools import Pool, make_pools
from earmark.datasets.scenes import LONGEST_SHARE, TRUE_LEVEL, Mixer, Sound
from earmark.errors import InputError
from earmark.labels import BACKGROUND, IGNORE, Columns, EventFiles, RecordingEvents, write_table
from earmark.outputs import Output
from earmark.support.arrays import check_seed, to_samples
from earmark.support.console import listed, notice
from earmark.support.files import PathLike
from earmark.support.progress import progress

MAX_SCENE_SAMPLES = 50_000_000
MAX_SCENES = 100_000
MAX_DECOYS = 600
_MIN_USES = 60  # of each class, by default
_MIN_DEFAULT_S, _MAX_DEFAULT_S = 600, 20 * 3600
_MIN_SPACING_S = 2
_MAX_CROWDING = 3
_SILENT = "is silent"
_UNCLEAR = "has several classes or none"
_README = """\
These scenes and their labels are synthetic. `earmark mix` laid clips over backgrounds, and labelled the spans in which
it measured each clip to be audible. Any other sounds are decoys. Nobody has listened to them, and scores on them do not
predict scores in the field.

events.tsv   the labels, and the true level of each; scenes of different groups share no clip, and no clip's source
sources.tsv  the clips and backgrounds in each scene, whose licences and credits still apply
"""


def mix(
    clips: PathLike | Dataset,
    output: PathLike,
    *,
    backgrounds: PathLike | None = None,
    scenes: int | None = None,
    duration: float = 30.0,
    decoys: float = 5.0,
    rate: int | None = None,
    channel: int | None = None,
    seed: int = 0,
    labels: PathLike | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Dataset:
    """Mix clips into scenes with timed labels, keeping folds and source groups apart.

    Parameters
    ----------
    clips : path or Dataset
        Clips with one label each: a folder with a subfolder for each class, or a table of them.
    labels, label_column, encoding : optional
        A table that labels the clips instead, the column that holds the labels, and the code page of text that is not
        Unicode.
    output : path
        A new or empty folder.
    backgrounds : path, optional
        Recordings that hold none of the classes. The clips of a class named `background` serve too.
        Without either, the background is noise.
    scenes : int, optional
        By default enough to use every clip and each class 60 times, from 10 minutes up to 20 hours.
    duration : float
        The length of a scene in seconds.
    decoys : float
        How many synthetic voices, calls, knocks and machines to add to each minute, without labels.
    rate : int, optional
        The scenes' sample rate; by default the highest that is usual for some class.
    channel : int, optional
        From 1, or 0 for the average; by default decided for each file.
    seed : int
        The same seed and clips give the same scenes.
    overwrite : bool
        Replace a mix in `output` that was edited, or made from other clips. Other files are never replaced.

    Returns
    -------
    Dataset
        The scenes. Its `left_out` names the clips that were silent or had not exactly one label.

    Raises
    ------
    InputError
        If the labels are timed events, no clip has one class, a number is out of range, or the output is refused.

    Examples
    --------
    >>> _ = Path("card/clips.csv").write_text("filename,label\\ndawn.flac,hum\\n")
    >>> scenes = mix("card/clips.csv", "scenes", scenes=2, duration=5)
    >>> scenes.task, scenes.classes, len(scenes.recordings)
    ('detect', ['hum'], 2)
    """
    if scenes is not None and not 1 <= scenes <= MAX_SCENES:
        raise InputError(f"scenes must be from 1 to {MAX_SCENES:,}, not {scenes}")
    if not 0 <= decoys <= MAX_DECOYS:
        raise InputError(f"decoys must be from 0 to {MAX_DECOYS} a minute, not {decoys}")
    for source in (clips, backgrounds):
        if not isinstance(source, Dataset | None) and Path(output).resolve().is_relative_to(Path(source).resolve()):
            raise InputError(f"{output}: is inside {source}, where scenes would be taken for input; choose another")
    dataset = load_dataset(clips, labels=labels, label_column=label_column, encoding=encoding)
    if dataset.task != "classify":
        raise InputError("mixing needs a label for each whole clip, and these labels are timed events")
    foreground = dataset.subset(each for each in dataset.recordings if each.label not in (None, BACKGROUND, IGNORE))
    if not foreground.recordings:
        raise InputError(f"there is nothing to mix: no clip has exactly one class, other than {BACKGROUND} or {IGNORE}")
    rate = foreground.model_rate(rate)
    if not 1 <= duration <= MAX_SCENE_SAMPLES / rate:
        raise InputError(f"a scene at {rate} Hz lasts from 1 to {MAX_SCENE_SAMPLES // rate:,} s, not {duration:g} s")
    beds = [each for each in dataset.recordings if each.label == BACKGROUND] + _backgrounds(backgrounds)
    seed = check_seed(seed)
    mixer = Mixer(to_samples(duration, rate), rate, channel, np.random.default_rng(seed), decoys)

    if unclear := [each.name for each in dataset.recordings if each.label is None]:
        notice(f"left out, as each {_UNCLEAR}: {listed(unclear)}")

    settings = {
        "scenes": scenes,
        "duration": duration,
        "decoys": decoys,
        "rate": rate,
        "channel": channel,
        "seed": seed,
    }
    heard = foreground.recordings
    with Output(
        output, "mix", recordings=heard, folder=True, settings=settings, contents="data", overwrite=overwrite
    ) as place:
        sounds, silent = _listen(foreground, mixer)
        uses, scenes = _choose_uses(sounds, scenes, mixer)
        pools = make_pools([sound.clip for sound in sounds], beds, scenes, seed)
        made = _write(list(_plan(pools, uses, scenes, mixer.random)), mixer, place.draft())
    recordings = tuple(replace(each, path=Path(output, each.name)) for each in made)
    left_out = [(name, reason) for names, reason in ((silent, _SILENT), (unclear, _UNCLEAR)) for name in names]
    return Dataset("detect", recordings, (*dataset.left_out, *left_out))


def _backgrounds(folder: PathLike | None) -> list[Recording]:
    found = [] if folder is None else [(file, probe(file.path)) for file in find_audio(folder)]
    return [
        Recording(file.name, file.path, info.sample_rate, info.duration_s, str(file.path), label=BACKGROUND)
        for file, info in found
    ]


def _listen(clips: Dataset, mixer: Mixer) -> tuple[list[Sound], list[str]]:
    """Return the clips that can be heard, and the names of the others."""
    sounds, silent = [], []
    with progress("Finding sounds", len(clips.recordings), "clips") as advance:
        for clip in clips.recordings:
            blocks = resampled(read_blocks(clip.path, channel=mixer.channel), clip.sample_rate, mixer.rate)
            if len(spans := audible_spans(blocks, mixer.rate)):
                sounds.append(Sound(clip, str(clip.label), spans))
            else:
                silent.append(clip.name)
            advance(1)
    if not sounds:
        raise InputError(f"there is nothing to mix, as every clip {_SILENT}: {listed(silent)}")
    if silent:
        notice(f"left out, as each {_SILENT}: {listed(silent)}")
    return sounds, silent


def _choose_uses(sounds: list[Sound], scenes: int | None, mixer: Mixer) -> tuple[list[Sound], int]:
    """Return each sound as often as it is to be heard, and the number of scenes."""
    classes: dict[str, list[Sound]] = {}
    for index in mixer.random.permutation(len(sounds)):
        classes.setdefault(sounds[index].label, []).append(sounds[index])
    duration = mixer.n_samples / mixer.rate
    # One use of every class takes this long, if one sound is to be heard at a time on average.
    round_s = sum(
        fmean(min(np.diff(each.spans).sum() / mixer.rate, duration * LONGEST_SHARE) for each in members)
        for members in classes.values()
    )
    round_s = max(round_s, len(classes) * min(_MIN_SPACING_S, duration))
    largest = max(map(len, classes.values()))
    if scenes is None:
        scenes = math.ceil(min(max(max(largest, _MIN_USES) * round_s, _MIN_DEFAULT_S), _MAX_DEFAULT_S) / duration)
    roomy = math.ceil(scenes * duration / round_s)
    count = min(max(roomy, largest), roomy * _MAX_CROWDING)
    if unused := sum(max(0, len(members) - count) for members in classes.values()):
        enough = math.ceil(largest * round_s / duration / _MAX_CROWDING)
        notice(f"{scenes:,} scenes have no room for {unused:,} of the clips; --scenes {enough} would use them all")
    return [sound for members in classes.values() for sound in islice(cycle(members), count)], scenes


def _plan(
    pools: list[Pool], uses: list[Sound], scenes: int, random: np.random.Generator
) -> Iterator[tuple[Pool, list[Sound]]]:
    """Yield each scene's pool and sounds. Chance makes some scenes crowded and some bare."""
    if scenes < len(pools):
        raise InputError(f"keeping these folds apart takes at least {len(pools)} scenes, not {scenes}")
    homes = {clip.name: index for index, pool in enumerate(pools) for clip in pool.clips}
    shares: list[list[Sound]] = [[] for _ in pools]
    for sound in uses:
        shares[homes[sound.clip.name]].append(sound)
    ends = np.cumsum([0, *map(len, shares)]) * (scenes - len(pools)) // len(uses)
    for pool, share, count in zip(pools, shares, 1 + np.diff(ends), strict=True):
        dealt: list[list[Sound]] = [[] for _ in range(count)]
        for sound in share:
            dealt[random.integers(count)].append(sound)
        yield from ((pool, sounds) for sounds in dealt)


def _write(plan: list[tuple[Pool, list[Sound]]], mixer: Mixer, folder: Path) -> list[Recording]:
    made, sources = [], []
    with progress("Mixing", len(plan), "scenes") as advance:
        for number, (pool, sounds) in enumerate(plan, 1):
            name = f"scene-{number:0{len(str(len(plan)))}}.wav"
            samples, events, used = mixer.scene(name, sounds, pool.backgrounds)
            write_audio(folder / name, samples, mixer.rate)
            length_s = len(samples) / mixer.rate
            made.append(Recording(name, folder / name, mixer.rate, length_s, pool.group, pool.fold, tuple(events)))
            sources += [(name, "clip", each) for each in sorted({sound.clip.name for sound in sounds})]
            sources += [(name, BACKGROUND, each) for each in sorted({background.name for background in used})]
            advance(1)
    results = (
        RecordingEvents(each.name, each.duration_s, each.events, extras={"fold": each.fold or "", "group": each.group})
        for each in made
    )
    columns = Columns(["fold"] * any(each.fold for each in made) + ["group"], [TRUE_LEVEL])
    EventFiles(folder / "events.tsv", (each.name for each in made)).write(results, columns=columns)
    write_table(folder / "sources.tsv", ["scene", "role", "made_from"], sources)
    (folder / "README.txt").write_text(_README, "utf-8")
    return made
