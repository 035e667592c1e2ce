"""Dividing clips and backgrounds into pools that share no source. A scene draws on one pool."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median_high

from earmark.datasets.dataset import Dataset, Recording
from earmark.datasets.splits import split_groups
from earmark.labels import BACKGROUND
from earmark.support.console import listed, notice

MAX_PARTS = 8
ACROSS_FOLDS = "across-folds"


@dataclass
class Pool:
    """What the scenes of one `fold` and `group` are made of."""

    fold: str | None
    group: str
    clips: list[Recording] = field(default_factory=list)
    backgrounds: list[Recording] = field(default_factory=list)


def make_pools(clips: Sequence[Recording], backgrounds: Sequence[Recording], scenes: int, seed: int) -> list[Pool]:
    """Split each fold by source group, into no more pools than there are `scenes` if the folds allow it.

    A background with a fold, or from the source of a clip, stays with it. The others are dealt out.
    """
    sources = {clip.group for clip in clips}
    tied = [each for each in backgrounds if each.fold is not None or each.group in sources]
    folds: dict[str | None, list[Recording]] = {}
    for recording in (*clips, *tied):
        folds.setdefault(recording.fold, []).append(recording)
    n_folds = Counter(group for members in folds.values() for group in {each.group for each in members})
    if shared := sorted(group for group, count in n_folds.items() if count > 1):
        notice(f"these sources are in several folds, so their scenes form the group {ACROSS_FOLDS}: {listed(shared)}")
    # Two parts to a fold leave a model that trains on only one fold something to validate on.
    most = min(max(2, math.ceil(MAX_PARTS / len(folds))), max(1, scenes // len(folds) - bool(shared)))
    pools: list[Pool] = []
    for fold, members in folds.items():
        if own := [each for each in members if n_folds[each.group] == 1]:
            for part in split_groups(Dataset("classify", tuple(own)), min(most, _n_parts(own)), seed=seed):
                pools.append(_pool(fold, f"part-{len(pools) + 1}", part.recordings))
        if across := [each for each in members if n_folds[each.group] > 1]:
            pools.append(_pool(fold, ACROSS_FOLDS, across))
    _deal([each for each in backgrounds if each.fold is None and each.group not in sources], pools)
    return pools


def _n_parts(clips: list[Recording]) -> int:
    """Return as many parts as can each hold the typical class, and two if there are two sources."""
    sources = Counter(label for label, _ in {(clip.label, clip.group) for clip in clips})
    return min(len({clip.group for clip in clips}), max(2, median_high(sources.values())))


def _pool(fold: str | None, group: str, members: Iterable[Recording]) -> Pool:
    pool = Pool(fold, group)
    for each in members:
        (pool.backgrounds if each.label == BACKGROUND else pool.clips).append(each)
    return pool


def _deal(backgrounds: list[Recording], pools: list[Pool]) -> None:
    by_source: dict[str, list[Recording]] = {}
    for each in backgrounds:
        by_source.setdefault(each.group, []).append(each)
    if not (sources := list(by_source.values())):
        return
    pools = sorted(pools, key=lambda pool: len(pool.backgrounds))
    if (bare := sum(not pool.backgrounds for pool in pools)) > len(sources):
        notice(f"groups of scenes share their backgrounds: keeping them apart takes {bare} separate recordings")
    for turn in range(max(bare, len(sources))):
        pools[turn % len(pools)].backgrounds += sources[turn % len(sources)]
