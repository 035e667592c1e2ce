from collections import Counter
from pathlib import Path

import pytest
from hypothesis import assume, given, strategies as st

from earmark.datasets import Dataset, Recording, split_groups
from earmark.errors import InputError


def clips(pairs):
    rows = (Recording(str(i), Path(), 8000, 1, str(group), label=str(label)) for i, (label, group) in enumerate(pairs))
    return Dataset("classify", tuple(rows))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 12)), max_size=60), st.integers(1, 5), st.integers(0, 9))
def test_parts_cover_the_data_and_keep_groups_whole(pairs, n_parts, seed):
    n_groups = len({group for _, group in pairs})
    assume(n_groups >= n_parts)
    parts = split_groups(clips(pairs), n_parts, seed=seed)
    assert sorted(int(each.name) for part in parts for each in part.recordings) == list(range(len(pairs)))
    assert sum(len({each.group for each in part.recordings}) for part in parts) == n_groups
    assert all(part.recordings for part in parts)


def test_rare_classes_are_spread_and_the_seed_decides():
    dataset = clips((label, index) for index, label in enumerate(["rare"] * 5 + ["some"] * 15 + ["common"] * 80))
    parts = split_groups(dataset, 5, seed=0)
    for part in parts:
        assert Counter(each.label for each in part.recordings) == {"rare": 1, "some": 3, "common": 16}
    assert parts == split_groups(dataset, 5, seed=0) != split_groups(dataset, 5, seed=1)


def test_too_few_groups():
    with pytest.raises(InputError, match="cannot split 1 independent recordings or groups into 2 parts"):
        split_groups(clips([("a", 1), ("b", 1)]), 2, seed=0)
