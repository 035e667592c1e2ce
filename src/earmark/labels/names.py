"""Which recording a name in a label file means."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from earmark.errors import LabelError
from earmark.support.searching import AUDIO_SUFFIXES

LABEL_SUFFIXES = {".txt", ".tsv", ".csv", ".ann", ".lab", ".jams"}
_AUDIO = re.compile(rf"\.({'|'.join(suffix[1:] for suffix in sorted(AUDIO_SUFFIXES))})$", re.IGNORECASE)
_LABEL_ENDING = re.compile(
    r"(\.table\.\d+\.selections|\.selections|\.birdnet\.selection\.table|\.birdnet\.results|\.audacity)?"
    rf"\.({'|'.join(suffix[1:] for suffix in sorted(LABEL_SUFFIXES))})$",
    re.IGNORECASE,
)
# Folders that say what kind of file they hold, not which recording: labels/x.txt belongs to audio/x.wav.
_KINDS = {"audio", "wav", "wavs", "recordings", "labels", "annotation", "annotations", "selections", "meta", "metadata"}

Parts = tuple[str, ...]


def without_label_ending(name: str) -> str:
    """Return the recording that a label file is named after.

    Examples
    --------
    >>> without_label_ending("dawn.Table.1.selections.txt"), without_label_ending("dawn.wav.txt")
    ('dawn', 'dawn.wav')
    """
    return _LABEL_ENDING.sub("", name)


def without_audio_suffix(name: str) -> str:
    """Return a name without its extension, if that is an audio file's: other dots are part of the name."""
    return _AUDIO.sub("", name)


def is_audio_name(name: str) -> bool:
    """Say whether a name ends as an audio file's does."""
    return _AUDIO.search(name.rstrip()) is not None


def path_parts(name: str) -> Parts:
    """Split a name at slashes of either kind."""
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in {"", "."})


def is_kind(folder: str) -> bool:
    """Say whether a folder's name tells only what kind of file it holds."""
    return folder.lower() in _KINDS


def extra_folder(name: str, candidate: str) -> str | None:
    """Return, in lower case, the innermost of the folders that a name has in front of those of its match.

    Examples
    --------
    >>> extra_folder("D:/North/audio/a.wav", "a.wav"), extra_folder("labels/a.txt", "a.wav")
    ('north', None)
    """
    extra = _loose(name)[: -len(_loose(candidate))] if name != candidate else ()
    return extra[-1] if extra else None


def _exact(name: str) -> Parts:
    return path_parts(
        _AUDIO.sub(lambda found: found[0].lower(), unicodedata.normalize("NFC", without_label_ending(name)))
    )


def _stem(name: str) -> Parts:
    return path_parts(without_audio_suffix("/".join(_exact(name))))


def _loose(name: str) -> Parts:
    parts = [part.lower() for part in _stem(name)]
    return (*(part for part in parts[:-1] if not is_kind(part)), *parts[-1:])


def match_names(names: Iterable[str], candidates: Iterable[str]) -> dict[str, str]:
    r"""Return the candidate that each name means, leaving out the names that mean none.

    Names match across slashes of either kind, case, audio and label-file extensions, and leading folders on one side.
    The closest match wins, and two different recordings never share a candidate. The empty name, of a label file that
    does not say which recording it describes, matches the only name on the other side.

    Raises
    ------
    LabelError
        If a name could mean two candidates, or two recordings could be one candidate.

    Examples
    --------
    >>> match_names(["site\\a.WAV", "b.txt", "south/c.wav"], ["a.wav", "b.flac", "north/c.wav"])
    {'b.txt': 'b.flac', 'site\\a.WAV': 'a.wav'}
    """
    wanted, offered = list(dict.fromkeys(names)), dict.fromkeys(candidates)
    matches = {name: name for name in wanted if name in offered}
    if len(matches) == len(wanted) or not offered:
        return matches
    if wanted == [""] or list(offered) == [""]:
        many = max(wanted, list(offered), key=len)
        if len(many) > 1:
            raise LabelError(
                f"labels that name no recording could belong to {many[0]} or {many[1]}; add a filename column"
            )
        return {wanted[0]: next(iter(offered))}

    for key in (_exact, _stem):
        index = _index(offered, key)
        taken = set(matches.values())
        for name in (name for name in wanted if name not in matches):
            # x.flac is not x.wav once x.wav itself is named, but a bare x may be a second label file for it.
            shares = key is _exact or not is_audio_name(without_label_ending(name))
            _choose(matches, name, [found for found in index.get(key(name), []) if shares or found not in taken])
    if len(matches) < len(wanted):
        _match_across_folders(matches, wanted, list(offered))

    owners: dict[str, str] = {}
    for name, candidate in matches.items():
        other = owners.setdefault(candidate, name)
        key = _exact if is_audio_name(name) and is_audio_name(other) else _stem
        if other != name and "/".join(key(other)).lower() != "/".join(key(name)).lower():
            raise LabelError(f"{other} and {name} could both be {candidate}; give both sides the same folders")
    return matches


def _match_across_folders(matches: dict[str, str], names: list[str], candidates: list[str]) -> None:
    """Match names where one path is the end of the other, unless its folder shows that it is another recording."""
    taken = set(matches.values())
    name_folders = {_loose(name)[:-1] for name in names}
    candidate_folders = {_loose(candidate)[:-1] for candidate in candidates}
    whole = _index((candidate for candidate in candidates if candidate not in taken), _loose)
    endings: dict[Parts, list[str]] = {}
    for parts, found in whole.items():
        for start in range(1, 0 if parts[:-1] in name_folders else len(parts)):
            endings.setdefault(parts[start:], []).extend(found)
    for name in (name for name in names if name not in matches):
        parts = _loose(name)
        starts = range(1, 0 if parts[:-1] in candidate_folders else len(parts))
        shorter = next((whole[parts[start:]] for start in starts if parts[start:] in whole), [])
        found = whole.get(parts) or endings.get(parts) or shorter
        _choose(matches, name, [other for other in found if _exact(other)[-1:] == _exact(name)[-1:]] or found)


def _index(names: Iterable[str], key: Callable[[str], Parts]) -> dict[Parts, list[str]]:
    index: dict[Parts, list[str]] = {}
    for name in names:
        index.setdefault(key(name), []).append(name)
    return index


def _choose(matches: dict[str, str], name: str, found: list[str]) -> None:
    if len(found) > 1:
        raise LabelError(f"{name} could be {found[0]} or {found[1]}; name it with its folder and extension")
    if found:
        matches[name] = found[0]
