"""Set tabwash up in .venv, on a machine with only Python, and try it.

python start.py example    clean a generated messy file
python start.py test       run the tests; further arguments go to pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*arguments, **environment):
    status = subprocess.run([PYTHON, *arguments], cwd=ROOT, env={**os.environ, **environment}).returncode
    if status:
        sys.exit(status)


def install(name, extras):
    """Install once, and again whenever the requirements change."""
    stamp, wanted = VENV / f"installed-for-{name}", (ROOT / "pyproject.toml").read_bytes()
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing into {VENV}; this takes a minute or two.", flush=True)
        run("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}")
        stamp.write_bytes(wanted)


def main(command=None, *more):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("tabwash needs Python 3.11 or later.")
    if command == "example":
        install(command, "")
        run("examples/make_greenhouse.py", "greenhouse.csv")
        run("-m", "tabwash", "clean", "greenhouse.csv", "--force")
    elif command == "test":
        # Without torch, a very large download; its tests are skipped unless it is there.
        # gensim has no wheels for Python 3.14.
        install(command, "[test,boost,dask]" if sys.version_info >= (3, 14) else "[test,embed,boost,dask]")
        run("-m", "pytest", "-q", "-n", "auto", "--maxprocesses=4", *more, OMP_NUM_THREADS="1")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
