"""`reproduce`: one paper's tables, on any data set."""

from collections import Counter
from dataclasses import replace

from earmark.datasets import Dataset, load_dataset
from earmark.errors import InputError
from earmark.experiments.apgd_paper import as_timed, reproduce_apgd
from earmark.experiments.folds import plan_folds
from earmark.experiments.ins_paper import paper_clips, reproduce_ins
from earmark.experiments.results import Result, output_folder
from earmark.support.files import PathLike

QUICK_GROUPS_PER_CLASS = 10
_QUICK = "This is the quick setting, which only shows that the protocol runs: do not quote its figures."


def reproduce(
    paper: str,
    data: PathLike | Dataset,
    output: PathLike | None = None,
    *,
    quick: bool = False,
    labels: PathLike | None = None,
    label_column: str | None = None,
    seed: int = 0,
    rate: int | None = None,
    channel: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Run a paper's experiments on the data's own folds, or else on five, and judge its claims.

    Parameters
    ----------
    paper : {"apgd", "ins"}
        All-pole group delay for detection (Diment et al. 2015), which takes a clip as one event; or the index of
        non-stationarity for clips (Zucatelli et al. 2023), which takes only the paper's clips from UrbanSound8K.
    data, labels, label_column, seed, rate, channel, jobs
        As for `evaluate`.
    output : path, optional
        A folder for the results. A run that was stopped resumes from it.
    quick : bool
        Try the protocol with fewer settings: `apgd` trains briefly on one fold, and `ins` takes few clips.
    """
    if paper not in ("apgd", "ins"):
        raise InputError(f"unknown paper {paper!r}: the papers are apgd and ins")
    folder = output_folder(output)
    if paper == "apgd":
        dataset = as_timed(load_dataset(data, labels=labels, label_column=label_column))
        plan = plan_folds(dataset, seed=seed, channel=channel, jobs=jobs)
        plan = replace(plan, folds=plan.folds[:1]) if quick else plan
        result = reproduce_apgd(plan, folder, quick, seed, rate, jobs)
    else:
        dataset, paper_rate = paper_clips(data, labels, label_column)
        plan = plan_folds(_few(dataset) if quick else dataset, seed=seed, channel=channel, jobs=jobs)
        result = reproduce_ins(plan, folder, quick, seed, paper_rate if rate is None else rate, jobs)
    return replace(result, verdict=[_QUICK] * quick + result.verdict).saved()


def _few(clips: Dataset) -> Dataset:
    """Keep a clip from each of a few groups of every class, spread over the folds."""
    kept, taken = [], Counter[tuple[str | None, str | None]]()
    per_fold = -(-QUICK_GROUPS_PER_CLASS // len({each.fold for each in clips.recordings}))
    for clip in {(each.label, each.group): each for each in clips.recordings}.values():
        taken[clip.label, clip.fold] += 1
        if taken[clip.label, clip.fold] <= per_fold:
            kept.append(clip)
    return clips.subset(kept)
