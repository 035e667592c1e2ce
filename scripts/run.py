#!/usr/bin/env python3
"""Set up .venv in this checkout, then run the demo or every check.

python3 scripts/run.py demo [DIR]
python3 scripts/run.py test [PYTEST OPTIONS]
"""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
NO_TORCH = 'PyTorch is no longer made for Intel Macs, so this one cannot train; for the rest, run: pip install ".[app]"'
NO_WHEELS = "Not all of earmark's libraries are made for Python on ARM Windows; install the x64 Python instead"


def run(program, *arguments, folder=PROGRAMS, **options):
    print("$", program, *arguments, flush=True)
    if status := subprocess.call([shutil.which(program, path=folder and str(folder)), *arguments], **options):
        sys.exit(status)


def install(extra):
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        sys.exit(NO_TORCH)
    if sysconfig.get_platform() == "win-arm64":
        sys.exit(NO_WHEELS)
    if not (PROGRAMS / "pip").exists() and not (PROGRAMS / "pip.exe").exists():
        venv.create(VENV, with_pip=True)
    # An older release that is built for this system is better than the newest, which would need a compiler.
    run(
        "python",
        "-m",
        "pip",
        "install",
        "-q",
        "--prefer-binary",
        "-c",
        "constraints.txt",
        "-e",
        f".[{extra}]",
        cwd=ROOT,
    )


def demo(arguments):
    install("train,app")
    run("earmark", "demo", *arguments)
    print(f"\nThe earmark command is in {PROGRAMS}; activate {VENV} to use it by name.")


def check_scripts():
    """Lint and type-check the app's JavaScript. Only a build server must have Node.js for that."""
    if shutil.which("npm"):
        run("npm", "ci", "--no-audit", "--no-fund", folder=None, cwd=ROOT)
        run("npm", "run", "check", folder=None, cwd=ROOT)
    elif os.environ.get("CI"):
        sys.exit("npm is needed to check the app's scripts")
    else:
        print("The app's scripts were not checked, because npm is not installed.")


def test(arguments):
    install("dev")
    run("ruff", "check", ".", cwd=ROOT)
    run("ruff", "format", "--check", ".", cwd=ROOT)
    run("mypy", cwd=ROOT)
    run("lint-imports", cwd=ROOT)
    check_scripts()
    # The tests read their own files as UTF-8. tests/platforms runs the commands without that help.
    settings = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process that a test starts would compile earmark again
    run("pytest", "-q", "-n", "2", "--dist", "loadfile", "--no-loadscope-reorder", *arguments, cwd=ROOT, env=settings)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("earmark needs Python 3.11 or newer")
    job = {"demo": demo, "test": test}.get("".join(sys.argv[1:2]))
    sys.exit(job(sys.argv[2:]) if job else __doc__)
