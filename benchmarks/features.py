"""The spectral features through `earmark.extract`, against librosa and audioFlux, on a minute at 44.1 kHz."""

import audioflux
import librosa
import numpy as np
from timing import best_of

import earmark
from earmark.audio import read

RATE = 44_100
FRAME = 2205


def real_minute(data):
    return np.concatenate([read(path)[0] for path in sorted(data.glob("data/esc10/*/*.ogg"))[7::33]])


def librosa_logmel(samples):
    framing = {"n_fft": FRAME, "hop_length": FRAME // 2, "window": "hamming", "center": False}
    return librosa.power_to_db(librosa.feature.melspectrogram(y=samples, sr=RATE, n_mels=40, **framing), top_db=None)


def librosa_apgd(samples):
    frames = librosa.util.frame(samples.astype(float), frame_length=FRAME, hop_length=FRAME // 2, axis=0)
    filters = np.array([librosa.lpc(frame * np.hamming(FRAME), order=40) for frame in frames])
    return np.diff(np.unwrap(np.angle(np.fft.rfft(filters, 1024)))) * 512 / np.pi


def measure(data):
    samples = real_minute(data)
    flux = audioflux.MelSpectrogram(
        num=40, samplate=RATE, radix2_exp=11, slide_length=1024, window_type=audioflux.type.WindowType.HAMM
    )

    def ours(spec):
        return best_of(lambda: earmark.extract(samples, RATE, spec), 15)

    logmel = best_of(lambda: librosa_logmel(samples), 15)
    return [
        ("apgd, 1 min", "librosa.lpc", ours("apgd"), best_of(lambda: librosa_apgd(samples), 2)),
        ("apgd, 1 min", "librosa's log-mel", ours("apgd"), logmel),
        ("logmel, 1 min", "librosa", ours("logmel"), logmel),
        ("mfcc, 1 min", "librosa", ours("mfcc"), best_of(lambda: librosa.feature.mfcc(S=librosa_logmel(samples)), 15)),
        (
            "logmel at 2,048 samples, 1 min",
            "audioFlux",
            ours(f"logmel(frame={2048 / RATE})"),
            best_of(lambda: 10 * np.log10(np.maximum(flux.spectrogram(samples), 1e-10)), 15),
        ),
    ]
