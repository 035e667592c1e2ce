"""`earmark evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from earmark.cli.options import Channel, Data, Jobs, Json, LabelColumn, Labels, Rate, Seed


def command(
    data: Data,
    features: Annotated[
        list[str] | None, Option("--features", metavar="SPEC", help="Features to try. Repeat it to compare.")
    ] = None,
    model: Annotated[
        list[str] | None, Option("--model", metavar="NAME", help="A model to try. Repeat it to compare.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write the report here, and resume from here.")
    ] = None,
    labels: Labels = None,
    label_column: LabelColumn = None,
    folds: Annotated[
        int | None, Option("--folds", metavar="N", help="Make this many folds. Default: the data's own, or else 5.")
    ] = None,
    use_folds: Annotated[
        str | None, Option("--use-folds", metavar="1,2,3", help="Set aside all but these of the data's own folds.")
    ] = None,
    test_folds: Annotated[
        str | None, Option("--test-folds", metavar="4,5", help="Test on these folds only, training on all others.")
    ] = None,
    seed: Seed = 0,
    rate: Rate = None,
    channel: Channel = None,
    effort: Annotated[float, Option("--effort", help="Scales how long a network trains.")] = 1.0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Cross-validate, and say whether one model or feature really beats another."""
    from earmark.reports.experiments import evaluate, print_result

    result = evaluate(
        data,
        features=features,
        model=model,
        output=output,
        labels=labels,
        label_column=label_column,
        folds=folds,
        use_folds=use_folds,
        test_folds=test_folds,
        seed=seed,
        rate=rate,
        channel=channel,
        effort=effort,
        jobs=jobs,
    )
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        print_result(result)
