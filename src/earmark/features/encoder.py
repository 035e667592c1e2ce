"""Embeddings from a pretrained ONNX network that takes a waveform."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from earmark import audio
from earmark.errors import InputError, ModelError
from earmark.features import whisper
from earmark.features.base import Feature, Grid
from earmark.support.arrays import Floats, to_samples
from earmark.support.console import one_line
from earmark.support.extras import needs_extra
from earmark.support.graph import open_graph, run_graph

MAX_GRAPH_BYTES = 1 << 30
_YAMNET_WIDTH = 1024
_SILENCE = 1e-7
_EMBEDDING_WORDS = ("embed", "feature", "hidden")


@dataclass(frozen=True, kw_only=True)
class Encoder(Feature):
    """A network's embedding of each frame. The defaults are YAMNet's.

    The network is run on one frame at a time and its output is averaged over time. So whatever it pads or however
    far it looks, a row depends on its own frame alone.

    Attributes
    ----------
    rate : int
        The sample rate that the network expects.
    peak : float or None
        Remove each frame's mean and scale it to this peak, for a network that was trained so.
    output : str or None
        The name or index of the output that holds the embeddings, with their values on its last axis.
    """

    name: ClassVar[str] = "encoder"
    version: ClassVar[int] = 1

    frame: float = 0.975
    hop: float | None = 0.48
    rate: int = 16_000
    peak: float | None = None
    output: str | None = None
    graph: bytes = field(repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within("rate", 1000, 500_000)
        if self.peak is not None:
            self.require_within("peak", 0.001, 32768)

    def columns(self) -> list[str]:
        return [f"encoder_{index}" for index in range(self._width)]

    def compute(self, samples: Floats, grid: Grid) -> Floats:
        return np.stack([self._embed(frame, grid.sample_rate) for frame in grid.frames(samples)])

    def doubt(self) -> str | None:
        """Return a warning if nothing shows that the output, which the user did not choose, holds embeddings."""
        if (
            self.output
            or self._width == _YAMNET_WIDTH
            or any(word in self._output.lower() for word in _EMBEDDING_WORDS)
        ):
            return None
        return (
            f"its only output, {self._output!r} with {self._width:,} values, may hold class scores and not embeddings, "
            "as BirdNET's does. Scores describe new sounds less well, so prefer an export that has the embedding "
            f"layer; to use this output without this notice, add output={self._output}"
        )

    def _embed(self, frame: Floats, sample_rate: int) -> Floats:
        waveform = np.zeros(to_samples(self.frame, self.rate), np.float32)
        resampled = np.concatenate(list(audio.resampled([frame], sample_rate, self.rate)))[: len(waveform)]
        waveform[: len(resampled)] = resampled
        if self.peak is not None:
            waveform -= waveform.mean()
            waveform *= self.peak / max(np.abs(waveform).max(), _SILENCE)
        embeddings = run_graph(self.graph, waveform.reshape(self._input_shape), self._output)
        if not (embeddings.ndim and embeddings.size and np.isfinite(embeddings).all()):
            raise ModelError(f"encoder: output {self._output!r} is empty or not finite; check frame and output")
        row: Floats = embeddings.reshape(-1, embeddings.shape[-1]).mean(axis=0, dtype=np.float32)
        return row

    @cached_property
    def _width(self) -> int:
        return len(self._embed(np.zeros(1, np.float32), self.rate))

    @cached_property
    def _input_shape(self) -> list[int]:
        inputs = open_graph(self.graph).get_inputs()
        if len(inputs) == 1 and inputs[0].type == "tensor(float)":
            shape = [1] * (len(inputs[0].shape) - 1) + [to_samples(self.frame, self.rate)]
            if all(own == size for own, size in zip(inputs[0].shape, shape, strict=False) if isinstance(own, int)):
                return shape
        taken = " and ".join(f"{each.type} of shape {each.shape}" for each in inputs) or "nothing"
        raise ModelError(
            f"encoder: the network takes {taken}, but must take one float waveform, "
            f"here of {to_samples(self.frame, self.rate)} samples as frame and rate say"
        )

    @cached_property
    def _output(self) -> str:
        outputs = open_graph(self.graph).get_outputs()
        names: list[str] = [output.name for output in outputs]
        if self.output is not None:
            choices = [[name for index, name in enumerate(names) if self.output in (name, str(index))]]
        else:
            yamnet = [output.name for output in outputs if output.shape[-1:] == [_YAMNET_WIDTH]]
            choices = [names, yamnet, [name for name in names if "embed" in name.lower()]]
        for choice in choices:
            if len(choice) == 1:
                return choice[0]
        raise InputError(f"encoder: say which output holds the embeddings with output=NAME, one of {', '.join(names)}")


def usual_settings(source: str) -> dict[str, str]:
    """Return the settings that suit a network which is known by name."""
    return whisper.SETTINGS if source.lower() == "whisper" else {}


def fetch_graph(source: str) -> bytes:
    """Read a network from a path; or from Hugging Face, for `hf:OWNER/NAME/FILE` or `whisper`."""
    if source.lower() == "whisper":
        return whisper.whisper_graph(_download(whisper.WEIGHTS))
    if not source:
        raise InputError(
            "encoder needs a network: write encoder(whisper), encoder(PATH) or encoder(hf:OWNER/NAME/FILE)"
        )
    path = _download(source) if source.startswith("hf:") else Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"{source}: no such file for the encoder")
    if path.stat().st_size > MAX_GRAPH_BYTES:
        raise InputError(f"{source}: an encoder may be at most {MAX_GRAPH_BYTES >> 20} MiB")
    graph = path.read_bytes()
    try:
        open_graph(graph)
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from None
    return graph


def _download(source: str) -> Path:
    parts = source.removeprefix("hf:").split("/", 2)
    if len(parts) < 3 or not all(parts):
        raise InputError(f"{source}: write a Hugging Face file as hf:OWNER/NAME/FILE")
    with needs_extra("hub", "an encoder from Hugging Face"):
        from huggingface_hub import constants, hf_hub_download
    # Some mirrors ask for a wait of decades, which overflows the timer of the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    try:
        return Path(hf_hub_download("/".join(parts[:2]), parts[2]))
    except Exception as error:  # the hub's, its HTTP client's and the file system's errors share no other base
        raise InputError(f"{source}: cannot be downloaded: {one_line(error)}") from None
