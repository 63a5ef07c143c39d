"""The Python package as this checkout builds it, for scripts under tools/python.

    from tools.python_package.built import sluice

Each process unpacks a copy of its own, which a later build leaves alone. If SLUICE_PACKAGE names a
folder that holds the package, that is used and nothing is built; child processes inherit it.
"""

import atexit
import os
import shutil
import sys
import tempfile
import zipfile

from tools.dev.workspace import ROOT, bazel

__all__ = ["sluice"]


def _remove(folder: str, owner: int) -> None:
    # A forked child runs the same handlers at exit.
    if os.getpid() == owner:
        shutil.rmtree(folder)


def _unpack() -> str:
    bazel("build", "--show_result=0", "//tools/python_package:cp311")
    folder = tempfile.mkdtemp(prefix="sluice-package-")
    atexit.register(_remove, folder, os.getpid())
    with zipfile.ZipFile(ROOT / "bazel-bin/tools/python_package/cp311.zip") as archive:
        archive.extractall(folder)
    return folder


if "SLUICE_PACKAGE" not in os.environ:
    os.environ["SLUICE_PACKAGE"] = _unpack()
sys.path.insert(0, os.environ["SLUICE_PACKAGE"])

import sluice  # noqa: E402
