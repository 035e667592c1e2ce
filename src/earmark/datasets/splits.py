"""Splitting a data set so that no source is on two sides."""

from collections import Counter

import numpy as np

from earmark.datasets.dataset import Dataset
from earmark.errors import InputError
from earmark.support.arrays import check_seed


def split_groups(dataset: Dataset, n_parts: int, *, seed: int) -> list[Dataset]:
    """Split a data set into parts of like size and like mix of classes, each group whole in one part.

    Groups with the rarest classes are placed first, each in the part that has least of what it holds. No part is empty.
    """
    contents: dict[str, Counter[str | None]] = {}
    for recording in dataset.recordings:
        # None counts the recordings themselves, which evens out the parts' sizes.
        contents.setdefault(recording.group, Counter()).update([None, *sorted(recording.labels)])
    if not 1 <= n_parts <= len(contents):
        raise InputError(f"cannot split {len(contents)} independent recordings or groups into {n_parts} parts")
    totals: Counter[str | None] = Counter()
    for counts in contents.values():
        totals.update(counts)

    random = np.random.default_rng(check_seed(seed))
    names = sorted(contents)
    groups = [names[index] for index in random.permutation(len(names))]
    groups.sort(key=lambda group: -max(count / totals[label] for label, count in contents[group].items()))
    shares = {label: np.zeros(n_parts) for label in totals}
    # Without this, the first part would hold the largest group of the rarest class whatever the seed.
    order = random.permutation(n_parts)
    part_of = {}
    for group in groups:
        added = {label: count / totals[label] for label, count in contents[group].items()}
        crowding = np.sum([shares[label] * share for label, share in added.items()], axis=0)
        part = int(np.argmin(crowding))
        for label, share in added.items():
            shares[label][part] += share
        part_of[group] = order[part]
    return [
        dataset.subset(each for each in dataset.recordings if part_of[each.group] == part) for part in range(n_parts)
    ]
