import pytest

from earmark.errors import LabelError
from earmark.labels import match_names


@pytest.mark.parametrize(
    ("names", "candidates", "expected"),
    [
        ([""], ["x.wav"], ["x.wav"]),
        (["x.wav"], [""], [""]),
        (["x.txt", "y.Table.1.selections.txt", "z.wav.txt"], ["x.WAV", "y.wav", "z.wav"], ["x.WAV", "y.wav", "z.wav"]),
        (["a\\x.wav", "./b/X.WAV"], ["b/x.wav", "a/x.wav"], ["a/x.wav", "b/x.wav"]),
        (["x.wav"], ["x.flac"], ["x.flac"]),
        (["x.wav", "x.flac"], ["x.wav"], ["x.wav", None]),
        (["x.WAV"], ["x.flac", "x.wav"], ["x.wav"]),
        (["y_0.000_10.000"], ["y_0.000_10.500.wav", "y_0.000_10.000.wav"], ["y_0.000_10.000.wav"]),
        (["e\u0301.wav"], ["é.wav"], ["é.wav"]),
        (["x.wav"], ["card/x.wav"], ["card/x.wav"]),
        (["C:\\data\\a\\x.wav"], ["x.wav", "a/x.wav"], ["a/x.wav"]),
        (["labels/a/x"], ["audio/a/x.wav", "audio/b/x.wav"], ["audio/a/x.wav"]),
        (["north/x.wav"], ["south/x.wav"], [None]),
        (["x.wav", "a/x.wav"], ["a/x.wav"], [None, "a/x.wav"]),
        (["a/x.wav", "a/y.wav"], ["x.wav", "a/y.wav"], [None, "a/y.wav"]),
        (["x.wav", "a/y.wav"], ["a/x.wav", "a/y.wav"], [None, "a/y.wav"]),
    ],
)
def test_matches(names, candidates, expected):
    found = match_names(names, candidates)
    assert [found.get(name) for name in names] == expected


@pytest.mark.parametrize(
    ("names", "candidates", "message"),
    [
        (["x.wav"], ["a/x.wav", "b/x.wav"], "could be a/x.wav or b/x.wav"),
        (["x.txt"], ["x.wav", "x.flac"], "could be x.wav or x.flac"),
        (["a/x.wav", "b/x.wav"], ["x.wav"], "could both be x.wav"),
        (["a/x.wav", "b/x.txt"], ["x.wav"], "could both be x.wav"),
        ([""], ["a.wav", "b.wav"], "name no recording"),
    ],
)
def test_ambiguity_is_refused(names, candidates, message):
    with pytest.raises(LabelError, match=message):
        match_names(names, candidates)
