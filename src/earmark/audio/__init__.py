"""Audio files and arrays as blocks of mono float32 samples, with full scale at 1."""

from earmark.audio.channels import as_mono
from earmark.audio.finding import AUDIO_SUFFIXES, AudioFile, find_audio, is_litter
from earmark.audio.limits import check_rate
from earmark.audio.probing import AudioInfo, probe
from earmark.audio.reading import choose_channel, read, read_blocks
from earmark.audio.resampling import Resampler, resampled
from earmark.audio.writing import clip_slowdown, encode_clip, write_audio

__all__ = [
    "AUDIO_SUFFIXES",
    "AudioFile",
    "AudioInfo",
    "Resampler",
    "as_mono",
    "check_rate",
    "choose_channel",
    "clip_slowdown",
    "encode_clip",
    "find_audio",
    "is_litter",
    "probe",
    "read",
    "read_blocks",
    "resampled",
    "write_audio",
]
