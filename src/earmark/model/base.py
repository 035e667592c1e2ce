"""What detectors and classifiers share: a frontend, a network, classes, and a file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from earmark.model import archive
from earmark.model.frontend import Frontend
from earmark.support.files import PathLike, written_whole

NETWORK = "network.onnx"


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(ABC):
    """A trained model. It is immutable, can be sent to workers, and may be used by several threads at once.

    Attributes
    ----------
    kind : str
        The name given to `train --model`.
    training : dict
        How it was trained, with its results on validation data under "validation".
    """

    task: ClassVar[str]

    kind: str
    classes: list[str]
    frontend: Frontend = field(repr=False)
    graph: bytes = field(repr=False)
    training: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def sample_rate(self) -> int:
        """The rate that all audio is resampled to."""
        return self.frontend.sample_rate

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write a `.earmark` file, which needs no other file.

        Parameters
        ----------
        path
            The file to write. Its folder is made if need be.
        overwrite
            Replace an earlier model there.

        Raises
        ------
        InputError
            If the file is there already, or cannot be written.

        Examples
        --------
        >>> from earmark import load
        >>> load("detector.earmark").adjusted(threshold=0.8).save("strict.earmark")
        >>> load("strict.earmark").describe()["decisions"]["hum"]["threshold"]
        0.8
        """
        archive.check_model_output(path, overwrite)
        with written_whole(path) as draft:
            draft.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        """Return what `save` writes. Equal bytes mean equal results."""
        frontend, graphs = self.frontend.to_manifest()
        manifest = {"task": self.task, "kind": self.kind, "classes": self.classes} | frontend | self.own_settings()
        return archive.pack(manifest | {"training": self.training}, {NETWORK: self.graph} | graphs | self.own_files())

    def describe(self) -> dict[str, Any]:
        """Return the model's settings and training record as JSON values."""
        return {
            "task": self.task,
            "model": self.kind,
            "classes": self.classes,
            "sample_rate": self.sample_rate,
            "band_limit_hz": round(self.frontend.band_limit_hz),
            "features": str(self.frontend.spec),
            **self.own_settings(),
            "training": self.training,
        }

    @abstractmethod
    def own_settings(self) -> dict[str, Any]:
        """Return the manifest's entries that are particular to this task."""

    def own_files(self) -> dict[str, bytes]:
        """Return any arrays that go beside the network, under names that end in .f32."""
        return {}

    @classmethod
    @abstractmethod
    def from_manifest(cls, manifest: dict[str, Any], files: Mapping[str, bytes], **shared: Any) -> Self:
        """Undo `own_settings` and `own_files`, given the fields of `Model`; raise ValueError on a misfit."""
