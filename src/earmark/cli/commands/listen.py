"""`earmark listen`."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Annotated

from typer import Argument, Option

from earmark.cli.options import Gap, ModelFile, Smoothing, Threshold, per_class


def command(
    model: ModelFile,
    source: Annotated[
        str | None, Argument(metavar="[-]", help="- reads 16-bit mono PCM from standard input. Default: a microphone.")
    ] = None,
    rate: Annotated[int | None, Option("--rate", metavar="HZ", help="The input's sample rate; PCM needs it.")] = None,
    device: Annotated[str | None, Option("--device", help="The microphone's number, or part of its name.")] = None,
    channel: Annotated[int, Option("--channel", help="The microphone's channel, from 1; 0 is the average.")] = 1,
    threshold: Threshold = None,
    smoothing: Smoothing = None,
    gap: Gap = None,
) -> None:
    """Report events in live audio, as lines of JSON."""
    from earmark.survey import listen

    lines = listen(
        model,
        source,
        rate=rate,
        device=int(device) if device and device.isdecimal() else device,
        channel=channel,
        threshold=per_class("--threshold", threshold),
        smoothing=per_class("--smoothing", smoothing),
        gap=per_class("--gap", gap),
    )
    try:
        _print(lines)
    except KeyboardInterrupt as interrupt:  # it came while printing, so the listener has yet to hear of it
        with suppress(StopIteration):
            _print(chain([lines.throw(interrupt)], lines))


def _print(lines: Iterable[object]) -> None:
    for line in lines:
        print(json.dumps(line), flush=True)
