#!/usr/bin/env python3
"""Set up .venv in this checkout, then run the demo or every check.

python3 scripts/run.py demo [DIR]
python3 scripts/run.py test [PYTEST OPTIONS]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(program, *arguments, **options):
    print("$", program, *arguments, flush=True)
    if status := subprocess.call([PROGRAMS / program, *arguments], **options):
        sys.exit(status)


def install(extra):
    if not (PROGRAMS / "pip").exists() and not (PROGRAMS / "pip.exe").exists():
        venv.create(VENV, with_pip=True)
    run("python", "-m", "pip", "install", "-q", "-c", "constraints.txt", "-e", f".[{extra}]", cwd=ROOT)


def demo(arguments):
    install("train")
    run("earmark", "demo", *arguments)
    print(f"\nThe earmark command is in {PROGRAMS}; activate {VENV} to use it by name.")


def test(arguments):
    install("dev")
    run("ruff", "check", ".", cwd=ROOT)
    run("ruff", "format", "--check", ".", cwd=ROOT)
    run("mypy", cwd=ROOT)
    run("lint-imports", cwd=ROOT)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    run("pytest", "-q", "-n", "2", "--dist", "loadfile", *arguments, cwd=ROOT, env=one_thread)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("earmark needs Python 3.11 or newer")
    job = {"demo": demo, "test": test}.get("".join(sys.argv[1:2]))
    sys.exit(job(sys.argv[2:]) if job else __doc__)
