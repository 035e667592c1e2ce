"""Features of arrays or files in one call."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmark import audio
from earmark.errors import AudioError, InputError
from earmark.features.spec import Spec, parse_spec
from earmark.features.stream import FeatureStream
from earmark.support.arrays import Floats
from earmark.support.console import listed
from earmark.support.extras import needs_extra
from earmark.support.files import PathLike

if TYPE_CHECKING:
    import pandas

DEFAULT_SPEC = "logmel"
TIME = "time"


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Rows of features, with their times and what each column is.

    Attributes
    ----------
    values : array, shape (n_frames, n_columns)
    times : array, shape (n_frames,)
        The frames' centres, in seconds.
    names : list of str
        One for each column.
    frequencies : array of shape (n_columns,), or None
        The centre of each `logmel` or `apgd` column in hertz, and NaN for any other. None if no column has one.

    Examples
    --------
    >>> features = extract(np.zeros(8000), 8000, "logmel(bands=3,fmax=1000)")
    >>> features
    <Features: 39 frames from 0.025 to 0.975 s, 3 columns of logmel>
    >>> features.frequencies.tolist()
    [250.0, 500.0, 750.0]
    """

    values: Floats
    times: Floats
    names: list[str]
    frequencies: Floats | None = None

    def __repr__(self) -> str:
        span = f" from {self.times[0]:g} to {self.times[-1]:g} s" if len(self.times) else ""
        kinds = listed(list(dict.fromkeys(name.rpartition("_")[0] or name for name in self.names)))
        return f"<Features: {len(self.times):,} frames{span}, {len(self.names):,} columns of {kinds}>"

    def to_pandas(self) -> "pandas.DataFrame":
        """Return a table indexed by time. Its `attrs["frequencies"]` gives the hertz of the columns that have any."""
        with needs_extra("pandas", "to_pandas"):
            import pandas

        frame = pandas.DataFrame(self.values, pandas.Index(self.times, name=TIME), self.names)
        pairs = zip(self.names, [] if self.frequencies is None else self.frequencies.tolist(), strict=False)
        frame.attrs["frequencies"] = {name: hz for name, hz in pairs if not np.isnan(hz)}
        return frame

    @classmethod
    def from_pandas(cls, frame: "pandas.DataFrame") -> Self:
        """Undo `to_pandas`, for any choice of its rows and columns.

        Parameters
        ----------
        frame
            A row for each frame, with the times in seconds as its index or as a column, named "time".

        Returns
        -------
        Features
            With float32 values, and the frequencies that `to_pandas` kept.

        Raises
        ------
        InputError
            If the times are missing, or a column is not numbers.

        Examples
        --------
        >>> frame = extract_file("card/dawn.flac").to_pandas()
        >>> Features.from_pandas(frame.iloc[:10, :3]).values.shape
        (10, 3)
        """
        table = frame.set_index(TIME) if TIME in frame.columns else frame
        if table.index.name != TIME:
            raise InputError(f"the table needs the frames' times in seconds, as an index or column named {TIME!r}")
        try:
            values, times = table.to_numpy(np.float32), table.index.to_numpy(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"features and their times must be numbers: {error}") from None
        hertz = frame.attrs.get("frequencies", {})
        frequencies = np.array([hertz.get(name, np.nan) for name in table.columns])
        return cls(values, times, [*map(str, table.columns)], None if np.isnan(frequencies).all() else frequencies)


@overload
def extract(
    samples: Sequence[NDArray[Any]] | Iterator[NDArray[Any]], sample_rate: int, features: str | Spec = ...
) -> list[Features]: ...
@overload
def extract(samples: ArrayLike, sample_rate: int, features: str | Spec = ...) -> Features: ...
def extract(samples: Any, sample_rate: int, features: str | Spec = DEFAULT_SPEC) -> Features | list[Features]:
    """Compute features of audio in memory: of one sound, or of each in a batch.

    Parameters
    ----------
    samples : array of shape (n_samples,) or (n_samples, n_channels), or a list of such arrays
        Floats with full scale at 1, or integer PCM. The arrays of a batch may differ in length.
    sample_rate : int
        In hertz.
    features : str
        A spec such as `"logmel+apgd(order=20)"`.

    Returns
    -------
    Features, or for a batch a list of them

    Raises
    ------
    InputError
        If the spec is unknown or does not suit the rate, or the samples are not finite audio of such a shape.

    Examples
    --------
    >>> features = extract(np.zeros(16_000), 16_000, "logmel+apgd")
    >>> features.values.shape, features.times[:2].tolist(), features.names[40]
    ((39, 552), [0.025, 0.05], 'apgd_0')
    >>> [len(each.times) for each in extract([np.zeros(16_000), np.zeros(8000)], 16_000)]
    [39, 19]
    """
    spec, rate = parse_spec(features), audio.check_rate(sample_rate)
    samples = list(samples) if isinstance(samples, Iterator) else samples
    if isinstance(samples, list | tuple) and len(samples) > 0 and getattr(samples[0], "ndim", 0) > 0:
        return [_collect([audio.as_mono(each, f"samples[{at}]")], spec, rate) for at, each in enumerate(samples)]
    try:
        mono = audio.as_mono(samples)
    except AudioError as error:
        is_wide = getattr(samples, "ndim", 0) > 1 and 0 < len(samples) < len(samples[0])
        raise AudioError(f"{error}{'; for a batch with a sound in each row, give list(samples)' * is_wide}") from None
    return _collect([mono], spec, rate)


def extract_file(
    path: PathLike,
    features: str | Spec = DEFAULT_SPEC,
    *,
    rate: int | None = None,
    channel: int | None = None,
    start: float = 0.0,
    duration: float | None = None,
) -> Features:
    """Compute features of a file, which is read in blocks. `write_features` takes folders.

    Parameters
    ----------
    path : path
        An audio file.
    features : str
        A spec such as `"logmel+apgd(order=20)"`.
    rate : int, optional
        The sample rate to analyse at; by default the file's own.
    channel : int, optional
        From 1, or 0 for the average; by default decided from the audio.
    start, duration : float
        The stretch to use, in seconds. Times still count from the start of the file.

    Returns
    -------
    Features

    Raises
    ------
    InputError
        If the file cannot be read, the stretch lies outside it, or the spec is unknown or does not suit the rate.

    Examples
    --------
    >>> extract_file("card/dawn.flac", "mfcc", rate=8000, start=1, duration=2)
    <Features: 79 frames from 1.025 to 2.975 s, 20 columns of mfcc>
    """
    spec, info = parse_spec(features), audio.probe(path)
    own_rate = info.sample_rate
    rate = own_rate if rate is None else audio.check_rate(rate)
    first, stop = audio.sample_span(path, info.n_samples, own_rate, start, duration)
    blocks = audio.read_blocks(path, channel=channel, start=first, stop=stop)
    return _collect(audio.resampled(blocks, own_rate, rate), spec, rate, first / own_rate)


def rows_of(blocks: Iterable[Floats], stream: FeatureStream) -> Iterator[Floats]:
    """Yield the rows of a whole recording, a block at a time."""
    yield from map(stream.push, blocks)
    yield stream.finish()


def _collect(blocks: Iterable[Floats], spec: Spec, sample_rate: int, start_s: float = 0.0) -> Features:
    stream = FeatureStream(spec, sample_rate)
    parts = [rows for rows in rows_of(blocks, stream) if len(rows)]
    values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    times = start_s + stream.grid.centres(np.arange(len(values)))
    return Features(values, times, spec.names(), spec.frequencies(sample_rate))
