"""Training the default detector: choose its audio, fit its network, and tune it on the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from earmark.datasets import Dataset, Recording
from earmark.errors import EarmarkError
from earmark.labels import Annotation
from earmark.model import Detector
from earmark.model.timeline import Timeline
from earmark.support.arrays import Floats, Ints
from earmark.support.progress import progress
from earmark.training.backend import Standardise, export_detector
from earmark.training.conv.examples import CROPS_S, Examples
from earmark.training.conv.fitting import Fitting, freedom_for, step_count
from earmark.training.conv.layout import LOOK_AHEAD_S, Layout
from earmark.training.conv.network import ConvNetwork
from earmark.training.conv.nothing import decoy_rows
from earmark.training.conv.pretrained import load_weights
from earmark.training.conv.sampling import Pools, Sampler
from earmark.training.conv.scale import Scale, fitted_features
from earmark.training.conv.variation import Variation
from earmark.training.excerpts import Excerpt, checked_excerpts, report_unread, unlabelled_excerpts
from earmark.training.frames import Frames
from earmark.training.holdout import PARTS, Holdout
from earmark.training.request import Request
from earmark.training.rows import excerpt_rows
from earmark.training.tuning import USUAL_THRESHOLD, WITH_UNLABELLED, tune
from earmark.training.validation import Validation

VALIDATED_AT = 0.7  # of the batches. The rest use all the audio, so that no label is wasted.
EXCERPT_S = 10.0
USUAL_EXCERPTS, FEWEST_EXCERPTS = 720, 48
"""Of unlabelled audio: two hours at the usual step and effort, and enough to say how often a model fires."""

_UNLABELLED_WORTH = 0.25  # beside labelled audio, in deciding how long to train


def fit_conv(request: Request, rng: np.random.Generator) -> Detector:
    """Train and validate, then finish on all the audio."""
    scale, frontend = Scale.of(request.dataset), request.frontend
    if not request.features_given:
        spec = fitted_features(
            request.dataset, scale, frontend.sample_rate, frontend.band_limit_hz, request.reading.channel
        )
        frontend = replace(frontend, spec=spec)
    request = replace(request, frontend=frontend.narrowed())
    layout, classes = Layout.of(request.frontend, scale), request.dataset.classes
    audio = _Audio.read(request, layout, rng)
    frames, pools, holdout = audio.frames, audio.pools, audio.holdout
    n_watched = len(audio.unlabelled) // PARTS if request.unlabelled else len(audio.unlabelled)
    early = replace(pools, labelled=pools.labelled[~holdout.held], unlabelled=pools.unlabelled[n_watched:])
    late = pools if request.unlabelled else replace(early, labelled=pools.labelled)

    mean, deviation = frames.moments(frames.within(early.labelled))
    network = ConvNetwork(layout, Standardise(mean[layout.others], deviation[layout.others]), len(classes))
    load_weights(network)
    usual_s = np.median([excerpt.recording.duration_s for excerpt in holdout.excerpts]) / layout.pace
    crop_s = CROPS_S[1] if usual_s > 1.5 * CROPS_S[1] else CROPS_S[0]
    examples = Examples(frames, layout, Variation.of(frames, early.labelled, layout.mel), crop_s, rng)
    freedom = freedom_for(_seconds(holdout.excerpts) / layout.pace)
    fitting = Fitting(network, frames, examples, audio.n_steps, request.device, freedom)
    detector = replace(request.untuned("conv", network.window), floors=layout.floors)

    def heard(recordings: Dataset, numbers: Ints) -> Validation:
        return Validation(classes, detector.timeline, recordings, [fitting.scores(each) for each in numbers[:, None]])

    with progress("Training", audio.n_steps, "steps") as advance:
        fitting.run(Sampler(frames, early, rng), VALIDATED_AT, advance)
        validation = heard(holdout.held_out, pools.labelled[holdout.held])
        usual = WITH_UNLABELLED if request.unlabelled else USUAL_THRESHOLD
        decisions = tune(validation, request.dataset, LOOK_AHEAD_S - detector.reach_s[1], usual)
        record: dict[str, Any] = {"steps": audio.n_steps, "validation": validation.report(decisions, str(holdout))}
        if n_watched:
            watched = Dataset("detect", tuple(audio.unlabelled[:n_watched]))
            record["unlabelled"] = heard(watched, pools.unlabelled[:n_watched]).flagged(decisions)
        fitting.run(Sampler(frames, late, rng), 1, advance)
    graph = export_detector(fitting.averaged, network.n_viewed + len(layout.others))
    return replace(detector, graph=graph, decisions=decisions, training=record)


@dataclass(frozen=True)
class _Audio:
    """The frames of the labelled excerpts, the `unlabelled` ones and the decoys, and how long to train on them.

    Unlabelled recordings that the user did not ask to train on are sampled only to see how often the model fires.
    """

    frames: Frames
    pools: Pools
    holdout: Holdout
    unlabelled: list[Recording]
    n_steps: int

    @classmethod
    def read(cls, request: Request, layout: Layout, rng: np.random.Generator) -> Self:
        classes, paths = request.dataset.classes, request.unlabelled or request.dataset.unlabelled
        margin_s = max(CROPS_S[0] * layout.pace, layout.floors.before * layout.hop_s if layout.floors else 0)
        checked = [
            *checked_excerpts(request.dataset.recordings, margin_s, {path.resolve() for path in request.unlabelled})
        ]
        holdout = Holdout.of(checked, request.seed, margin_s)
        count = round(USUAL_EXCERPTS * min(request.effort, 3)) if request.unlabelled else 0
        sample = unlabelled_excerpts(paths, checked, max(count, FEWEST_EXCERPTS), EXCERPT_S * layout.pace, rng)
        heard_s = _seconds(checked) + (_UNLABELLED_WORTH * _seconds(sample) if request.unlabelled else 0)
        n_steps, unlabelled = step_count(heard_s / layout.pace, len(classes), request.effort), list[Recording]()

        def presumed() -> Iterator[Floats]:
            failures = []
            for rows, excerpt in zip(excerpt_rows(sample, request.frontend, request.reading), sample, strict=True):
                if isinstance(rows, EarmarkError):
                    failures.append(rows)
                else:
                    unlabelled.append(excerpt.recording)
                    yield rows
            report_unread(failures)
            yield from decoy_rows(request.frontend, n_steps, rng)

        everything = chain(request.labelled(holdout.excerpts), ((rows, Annotation(), True) for rows in presumed()))
        frames = Frames.gather(everything, classes, Timeline(request.frontend.grid, layout.stride), layout.mel)
        numbers = np.split(np.arange(len(frames.bounds) - 1), np.cumsum([len(holdout.held), len(unlabelled)]))
        return cls(frames, Pools(*numbers), holdout, unlabelled, n_steps)


def _seconds(excerpts: Sequence[Excerpt]) -> float:
    return sum(excerpt.recording.duration_s for excerpt in excerpts)
