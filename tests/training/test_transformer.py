import pickle

import numpy as np
import pytest
import soundfile
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from earmark.errors import InputError
from earmark.features import extract
from earmark.features.mel import LogMel
from earmark.training.transformer import FeatureTransformer

RATE = 8000
PITCHES_HZ = [500, 1500] * 4


def tone(hz, seed, rate=RATE):
    times = np.arange(rate // 2 + 100 * (seed // 2)) / rate
    noise = np.random.default_rng(seed // 2).normal(0, 0.01, len(times))
    return (0.3 * np.sin(2 * np.pi * hz * times) + noise).astype(np.float32)


@pytest.fixture
def arrays():
    return [tone(hz, seed) for seed, hz in enumerate(PITCHES_HZ)]


@pytest.fixture
def paths(arrays, tmp_path):
    for index, samples in enumerate(arrays):
        soundfile.write(tmp_path / f"{index}.wav", samples, RATE, "FLOAT")
    return sorted(tmp_path.glob("*.wav"))


def test_rows_are_each_columns_mean_and_deviation(arrays):
    spec = "logmel(bands=8,fmax=3000)"  # below the band limit, which `extract` does not apply
    expected = [np.r_[rows.mean(0), rows.std(0)] for rows in (extract(each, RATE, spec).values for each in arrays)]
    np.testing.assert_allclose(FeatureTransformer(spec, sample_rate=RATE).fit_transform(arrays), expected, atol=0.02)


def test_every_way_to_give_clips_agrees(arrays, paths):
    transformer = FeatureTransformer(sample_rate=RATE)
    expected, names = transformer.fit_transform(arrays), np.array([str(path) for path in paths])
    for clips in paths, iter(paths), names, names[:, None], [*paths[:3], *arrays[3:]]:
        np.testing.assert_array_equal(transformer.fit_transform(clips), expected)
    np.testing.assert_array_equal(transformer.transform(np.stack([arrays[0]] * 2)), expected[[0, 0]])


def test_a_grid_search_picks_the_features_that_work(paths):
    pipeline = make_pipeline(FeatureTransformer(), StandardScaler(), LogisticRegression())
    grid = {"featuretransformer__features": ["logmel(bands=1,fmin=3950)", "mfcc+apgd-dct"]}
    # The first lies above the band limit, so it hears nothing.
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(paths, PITCHES_HZ)
    assert search.best_params_ == {"featuretransformer__features": "mfcc+apgd-dct"}
    assert pickle.loads(pickle.dumps(search)).predict(paths).tolist() == PITCHES_HZ


@pytest.mark.parametrize("pooling", ["moments", "texture"])
def test_clones_keep_settings_and_name_every_column(paths, pooling):
    fitted = FeatureTransformer("logmel+logmel(frame=0.1)", pooling=pooling, rate=4000, channel=1).fit(paths)
    assert len(set(fitted.get_feature_names_out())) == fitted.transform(paths).shape[1]
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).transform(paths)


def test_later_clips_are_analysed_at_the_fitted_rate(paths, tmp_path):
    soundfile.write(tmp_path / "fast.wav", tone(1500, 0, 48_000), 48_000)
    rows = FeatureTransformer("logmel").fit(paths).transform([paths[1], tmp_path / "fast.wav"])
    assert rows[0, :40].argmax() == rows[1, :40].argmax()


def test_a_second_pass_computes_nothing(paths, monkeypatch):
    expected = FeatureTransformer("logmel").fit_transform(paths)
    monkeypatch.setattr(LogMel, "compute", None)
    np.testing.assert_array_equal(FeatureTransformer("logmel").fit_transform(paths), expected)


@pytest.mark.parametrize(
    ("settings", "clips", "message"),
    [
        ({}, [np.zeros(99)], "needs sample_rate"),
        ({}, "one.wav", "a list of clips"),
        ({}, [], "a list of clips"),
        ({"sample_rate": RATE}, np.zeros(99), "a list of clips"),
        ({"sample_rate": RATE, "pooling": "max"}, [np.zeros(99)], "unknown pooling 'max'"),
    ],
)
def test_bad_input_is_refused(settings, clips, message):
    with pytest.raises(InputError, match=message):
        FeatureTransformer(**settings).fit(clips)
