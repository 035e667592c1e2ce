import pytest
import soundfile
from experiments.examples import RATE, relabel, write_clips

from earmark.datasets import load_dataset
from earmark.errors import InputError
from earmark.experiments.folds import plan_folds


def names(side):
    return {each.name for each in side.recordings}


def add_copy(folder, rows, source, name, *rest):
    """The same samples in other bytes."""
    soundfile.write(folder / name, soundfile.read(folder / source, dtype="int16")[0], RATE)
    rows.append([name, *rest])
    relabel(folder, rows)


@pytest.mark.parametrize("seed", range(3))
def test_made_folds_test_each_clip_once_and_part_no_group_or_copy(tmp_path, seed):
    rows = write_clips(tmp_path)
    add_copy(tmp_path, rows, "0-0.wav", "a.flac", "low", "g2", "")
    add_copy(tmp_path, rows, "4-0.wav", "b.flac", "low", "g2", "")
    dataset = load_dataset(tmp_path)
    plan = plan_folds(dataset, seed=seed)
    assert sorted(each.name for each in plan.tested.recordings) == sorted(names(dataset))
    assert (len(plan.folds), plan.own) == (5, False)
    linked = {"a.flac", "b.flac", *(f"{group}-{number}.wav" for group in (0, 2, 4) for number in (0, 1))}
    for fold in plan.folds:
        assert names(fold.training) == names(dataset) - names(fold.test)
        assert linked <= names(fold.test) or linked <= names(fold.training)
        assert fold.test.classes == ["high", "low"]
    assert plan.warnings == ["identical audio, never used on both sides of a fold: 0-0.wav = a.flac; 4-0.wav = b.flac"]


def test_leaks_in_the_datas_own_folds_are_named_and_closed(tmp_path, caplog):
    rows = write_clips(tmp_path, n_folds=3)
    rows[3][3] = 3
    add_copy(tmp_path, rows, "0-0.wav", "copy.flac", "low", "other", 2)
    plan = plan_folds(load_dataset(tmp_path))
    assert "0-0.wav = copy.flac" in caplog.text
    assert "g1 (folds 1, 3)" in caplog.text
    one, two, three = plan.folds
    assert {"copy.flac", "1-1.wav"}.isdisjoint(names(one.training))
    assert ("0-0.wav" in names(two.training), "1-0.wav" in names(three.training)) == (False, False)
    assert {"1-0.wav", "1-1.wav"} <= names(two.training)


def test_missing_classes_and_clips_without_a_fold_are_named(tmp_path):
    rows = write_clips(tmp_path, n_folds=2)
    rows[0][1], rows[-1][2:] = "owl", ["alone", ""]
    relabel(tmp_path, rows)
    assert plan_folds(load_dataset(tmp_path)).warnings == [
        "in no fold, so trained on but never tested: 23-1.wav",
        "fold 1: missing from the training side, so always missed: owl",
        "fold 2: missing from the test side: owl",
    ]


def test_folds_can_be_set_aside_or_kept_for_testing(tmp_path):
    write_clips(tmp_path, n_folds=12)
    dataset = load_dataset(tmp_path)

    def sides(**options):
        folds = plan_folds(dataset, **options).folds
        return [(fold.name, {int(each.fold) for each in fold.training.recordings}) for fold in folds]

    assert sides(use_folds="10, 2") == [("2", {10}), ("10", {2})]
    assert sides(test_folds=[12]) == [("12", set(range(1, 12)))]
    assert sides(folds=2) == [("1", {2}), ("2", {1})]


@pytest.mark.parametrize(
    ("group", "options", "message"),
    [
        (None, {"folds": 1}, "folds must be at least 2, not 1"),
        (None, {"folds": 99}, "cannot split 24 independent recordings or groups into 99"),
        (None, {"use_folds": "1,7"}, "there is no fold '7': the folds are 1, 2"),
        (None, {"use_folds": "1"}, "at least two folds"),
        ("site", {}, r"the fold 1 has part of every group \(site\)"),
        ("site", {"folds": 2}, "at least two independent recordings or groups"),
    ],
)
def test_refusals(tmp_path, group, options, message):
    relabel(
        tmp_path, [[name, label, group or own, fold] for name, label, own, fold in write_clips(tmp_path, n_folds=2)]
    )
    with pytest.raises(InputError, match=message):
        plan_folds(load_dataset(tmp_path), **options)


def test_one_of_two_classes_in_a_single_group_is_refused(tmp_path):
    write_clips(tmp_path, n_groups=3)
    with pytest.raises(InputError, match="holds every example of high, which leaves too few classes"):
        plan_folds(load_dataset(tmp_path))
