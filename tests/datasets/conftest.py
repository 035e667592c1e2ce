import numpy as np
import pytest
import soundfile


@pytest.fixture
def folder(tmp_path):
    """Fill a folder: a number is that many seconds of audio, and text is a file's contents."""

    def folder(files):
        for name, contents in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(contents, str):
                path.write_text(contents)
            else:
                soundfile.write(path, np.zeros(round(contents * 8000)), 8000)
        return tmp_path

    return folder
