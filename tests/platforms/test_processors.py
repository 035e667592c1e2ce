import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from platforms.kernels import differences, results

import earmark


def test_every_kernel_gives_the_same_compiled_for_a_generic_processor(tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    settings |= {"EARMARK_CACHE": str(tmp_path / "features"), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "platforms.kernels", tmp_path / "generic.npz"]
    expected = results()
    for _ in ("compiled", "loaded from disk"):
        subprocess.run(command, env=os.environ | settings, check=True)
        with np.load(tmp_path / "generic.npz") as found:
            assert differences(found, expected) == []
        shutil.rmtree(tmp_path / "features", ignore_errors=True)

    written = {
        f"{path.stem}.{name}"
        for path in Path(earmark.__file__).parent.rglob("*.py")
        for name in re.findall(r"^@(?:kernel|inlined)\ndef (\w+)", path.read_text("utf-8"), re.MULTILINE)
    }
    assert written
    assert written - {index.name.partition("-")[0] for index in tmp_path.rglob("*.nbi")} == set()


def test_a_kernel_on_disk_loads_without_the_compiler():
    code = "import sys, earmark; earmark.extract([0.0] * 8000, 8000); print('numba.np.linalg' in sys.modules)"
    assert [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)][1] == "False\n"
