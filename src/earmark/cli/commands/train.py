"""`earmark train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from earmark.cli.options import (
    Channel,
    Data,
    Effort,
    Jobs,
    LabelColumn,
    Labels,
    Rate,
    Scheduler,
    Seed,
    features_option,
    model_option,
    output_option,
)


def command(
    data: Data,
    output: Annotated[Path, output_option("The model file to write, such as birds.earmark.", "FILE")],
    labels: Labels = None,
    label_column: LabelColumn = None,
    features: Annotated[str | None, features_option("Such as logmel+apgd. Default: the model's own.")] = None,
    model: Annotated[str | None, model_option("conv (default) or maxout; for clips, linear (default) or svm.")] = None,
    task: Annotated[
        Literal["detect", "classify"] | None, Option("--task", help="detect makes a detector from clips too.")
    ] = None,
    seed: Seed = 0,
    rate: Rate = None,
    channel: Channel = None,
    effort: Effort = 1.0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn your sounds from labelled recordings or clips.

    Timed labels give a detector, and whole-clip labels a classifier.
    """
    from earmark.model.archive import check_model_output
    from earmark.reports.training import print_training
    from earmark.training import train

    check_model_output(output)
    trained = train(
        data,
        labels=labels,
        label_column=label_column,
        features=features,
        model=model,
        task=task,
        seed=seed,
        rate=rate,
        channel=channel,
        effort=effort,
        jobs=jobs,
        scheduler=scheduler,
    )
    trained.save(output)
    print_training(trained)
    print(f"Saved {output}")
