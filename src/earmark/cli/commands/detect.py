"""`earmark detect`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from earmark.cli.options import AudioPaths, Channel, Jobs, ModelFile, Overwrite, Scheduler
from earmark.cli.surveys import Gap, Smoothing, Threshold, finish, per_class


def command(
    model: ModelFile,
    audio: AudioPaths,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, or a folder for Audacity or Raven. Default: print.")
    ] = None,
    to: Annotated[
        str | None,
        Option(
            "--to", "--format", metavar="FORMAT", help="dcase, csv, audacity or raven. Default: by the output's name."
        ),
    ] = None,
    threshold: Threshold = None,
    smoothing: Smoothing = None,
    gap: Gap = None,
    channel: Channel = None,
    summary: Annotated[
        bool, Option("--summary", help="Also write a table and a plot of activity by hour, beside the output.")
    ] = False,
    clips: Annotated[
        Path | None, Option("--clips", metavar="DIR", help="Save each class's best and most doubtful sounds here.")
    ] = None,
    scores: Annotated[
        Path | None, Option("--scores", metavar="DIR", help="Write each recording's frame scores here.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Find events in files or folders. With -o, the same command continues a run that was stopped."""
    from earmark.survey import detect

    outcome = detect(
        model,
        audio,
        output or "-",
        to=to,
        threshold=per_class("--threshold", threshold),
        smoothing=per_class("--smoothing", smoothing),
        gap=per_class("--gap", gap),
        channel=channel,
        summary=summary,
        clips=clips,
        scores=scores,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    if summary and output is not None:
        from earmark.reports.activity import plot_activity
        from earmark.survey.summary import summary_path

        table = summary_path(output)
        plot_activity(table, table.with_suffix(".png"))
    finish(outcome, output)
