"""The level of a sample of 1.0: stated, or measured from a recording of a calibrator; for all sites, or for each."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.audio import Source, choose_channel, probe
from earmark.errors import InputError
from earmark.labels.text import quoted
from earmark.sound_levels.meter import decibels, is_clipped, is_unlimited
from earmark.sound_levels.table import number, read_rows
from earmark.support.arrays import Floats
from earmark.support.console import listed, notice
from earmark.support.files import PathLike

_LEVELS_DB = (0, 250)
_WINDOW_S, _PARTS = 0.25, 5
_TONES_HZ = (150, 1300)  # IEC 60942 allows 160 to 1,250 Hz.
_RUMBLE_HZ = 80
_PURITY = 0.95
_STEADY_DB, _STEADY_S = 0.2, 1.0
_SAME_DB = 0.5


@dataclass(frozen=True)
class FullScale:
    """The level of a sample of 1.0; and if that was measured, the `file`, and its `channel` if it has several."""

    full_scale: float
    file: Path | None = None
    channel: int | None = None


def calibrations(
    full_scale: float | None,
    calibrator: str | tuple[PathLike, float] | None,
    by_site: PathLike | Mapping[str, float] | None,
    channel: int | None,
    encoding: str | None = None,
) -> dict[str | None, FullScale]:
    """Return each site's calibration, under None that of every other site."""
    if full_scale is not None and calibrator is not None:
        raise InputError("give --full-scale or --calibrator, not both")
    found: dict[str | None, FullScale] = {}
    if full_scale is not None:
        found[None] = FullScale(checked_level(full_scale, "--full-scale"))
    if isinstance(calibrator, tuple):
        found[None] = from_calibrator(*calibrator, channel)
    elif calibrator is not None:
        file, equals, stated = str(calibrator).rpartition("=")
        if not (file and equals and stated):
            raise InputError(
                f"--calibrator takes a recording and its tone's level, such as tone.wav=94, not {calibrator}"
            )
        found[None] = from_calibrator(file, number(stated, "the level", "--calibrator"), channel)
    if isinstance(by_site, Mapping):
        found |= {_key(site): FullScale(checked_level(each, site)) for site, each in by_site.items()}
    elif by_site is not None:
        found |= _read_sites(Path(by_site), channel, encoding)
    return found


def for_sites(sites: Iterable[str], found: Mapping[str | None, FullScale]) -> dict[str, FullScale]:
    """Return the calibration of every site, or of none: one table never mixes two units."""
    own = {site: found.get(_key(site), found.get(None)) for site in sorted(set(sites))}
    if found and (missing := [quoted(site) for site, each in own.items() if each is None]):
        raise InputError(f"--calibration has no row for the site {listed(missing)}; add one, or give --full-scale too")
    return {site: each for site, each in own.items() if each is not None}


def checked_level(level: float | None, name: str) -> float:
    """Refuse what cannot be a sound pressure level, such as a microphone's sensitivity."""
    if level is None or not _LEVELS_DB[0] <= level <= _LEVELS_DB[1]:
        raise InputError(f"{name}: a level here is from {_LEVELS_DB[0]} to {_LEVELS_DB[1]} dB re 20 µPa, not {level}")
    return float(level)


def from_calibrator(path: PathLike, level: float | None, channel: int | None = None) -> FullScale:
    """Measure the longest steady tone in a recording, which had this level. Handling noise around it does no harm."""
    level, info = checked_level(level, str(path)), probe(path)
    channel = choose_channel(path, channel) or int(channel is None)
    hertz, levels, largest = np.array([*_tones(Source(path, channel=channel))]).reshape(-1, 3).T
    tonal = ~np.isnan(levels)
    runs = [run for run in _steady_runs(levels, hertz) if (run.stop - run.start) * _WINDOW_S >= _STEADY_S]
    if not runs or sum(run.stop - run.start for run in runs) < tonal.sum() / 2:
        raise InputError(
            f"{path}: is not a calibrator's tone, which stays within {_STEADY_DB} dB for {_STEADY_S:g} s or more, "
            f"at one pitch from {_TONES_HZ[0]} to {_TONES_HZ[1]:,} Hz, with little other sound"
        )
    run = max(runs, key=lambda run: run.stop - run.start)
    heard = float(np.median(levels[run]))
    if (apart := max(abs(np.median(levels[each]) - heard) for each in runs)) > _SAME_DB:
        raise InputError(
            f"{path}: is not one steady tone, as its levels are {apart:.1f} dB apart; cut out the right part"
        )
    if is_clipped(largest[run], is_unlimited(info.format)).any():
        raise InputError(f"{path}: the tone is clipped; lower the gain, for the recordings too, or use a quieter tone")
    notice(f"{path}: its tone of {hertz[run.start]:.0f} Hz puts full scale at {level - heard:.2f} dB")
    return FullScale(level - heard, Path(path), channel if info.channels > 1 else None)


def _tones(source: Source) -> Iterator[tuple[float, float, float]]:
    """Yield each window's strongest pitch, its level if it is a calibrator's or else NaN, and its largest sample."""
    size = round(_WINDOW_S * source.sample_rate)
    taper, hertz, held = np.hanning(size), np.fft.rfftfreq(size, 1 / source.sample_rate), np.empty(0)
    for block in source.blocks():
        held = np.concatenate([held, block])
        while len(held) >= size:
            window, held = held[:size], held[size:]
            power = abs(np.fft.rfft(window * taper)) ** 2 * (hertz > _RUMBLE_HZ) * 2 / size / (taper @ taper)
            top = power.argmax()
            tone = power[max(0, top - 4) : top + 5].sum()
            is_pure = tone > _PURITY * power.sum() and _TONES_HZ[0] <= hertz[top] <= _TONES_HZ[1]
            is_pure = is_pure and _is_even(window, hertz[top] / source.sample_rate)
            yield hertz[top], float(decibels(tone)) if is_pure else math.nan, abs(window).max()


def _is_even(window: Floats, cycles_per_sample: float) -> bool:
    """Say whether a tone keeps its level within a window, where a quick flutter would otherwise average out."""
    parts = window[: len(window) // _PARTS * _PARTS].reshape(_PARTS, -1)
    wave = np.hanning(parts.shape[1]) * np.exp(2j * np.pi * cycles_per_sample * np.arange(parts.shape[1]))
    return bool(np.ptp(decibels(abs(parts @ wave) ** 2)) <= _SAME_DB)


def _steady_runs(levels: Floats, hertz: Floats) -> Iterator[slice]:
    start = 0
    while start < len(levels):
        stop = start + 1
        while stop < len(levels) and abs(levels[stop] - levels[start]) <= _STEADY_DB:
            if abs(hertz[stop] - hertz[start]) > 1.5 / _WINDOW_S:
                break
            stop += 1
        yield slice(start, stop)
        start = stop


def _read_sites(path: Path, channel: int | None, encoding: str | None) -> dict[str | None, FullScale]:
    found: dict[str | None, FullScale] = {}
    for place, row in read_rows(path, ["site"], ["full_scale", "calibrator", "level"], encoding):
        full_scale, level = (number(row.get(name, ""), name, place) for name in ("full_scale", "level"))
        if _key(row["site"]) in found:
            raise InputError(f"{place}: the site {quoted(row['site'])} has an earlier row")
        if (full_scale is None) == (not row.get("calibrator") or level is None):
            raise InputError(f"{place}: give a site either a full_scale, or a calibrator and its level")
        if full_scale is None:
            found[_key(row["site"])] = from_calibrator(
                path.parent / row["calibrator"].replace("\\", "/"), level, channel
            )
        else:
            found[_key(row["site"])] = FullScale(checked_level(full_scale, place))
    if not found:
        raise InputError(f"{path}: has no site under its header")
    return found


def _key(site: str) -> str:
    return unicodedata.normalize("NFKC", site).strip().casefold()
