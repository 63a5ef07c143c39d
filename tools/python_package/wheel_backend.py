"""The build backend (PEP 517) behind `pip install .`. Bazel builds; this adds the metadata.

Its functions are called in the root of the repository.
"""

import base64
import hashlib
import runpy
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
VERSION = runpy.run_path(str(Path(__file__).parent / "src/sluice/_version.py"))["VERSION"]
STEM = f"{PROJECT['name'].replace('-', '_')}-{VERSION}"
PLATFORM = "manylinux_2_28_x86_64"


def _target_and_tag() -> tuple[str, str]:
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise SystemExit(f"sluice: expected CPython with the GIL, found {sys.version}")
    return ("cp311", "cp311-cp311") if sys.version_info < (3, 12) else ("abi3", "cp312-abi3")


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"License: {PROJECT['license']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        "Description-Content-Type: text/markdown",
        *(f"Requires-Dist: {requirement}" for requirement in PROJECT["dependencies"]),
    ]
    for extra, requirements in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += (f'Requires-Dist: {name}; extra == "{extra}"' for name in requirements)
    return "\n".join([*lines, "", Path(PROJECT["readme"]).read_text(encoding="utf-8")])


def _build(*targets: str) -> dict[str, tuple[bytes, int]]:
    """The contents and the mode of each file in these archives."""
    labels = [f"//tools/python_package:{target}" for target in targets]
    subprocess.run(["tools/bazel", "build", *labels], check=True)
    files = {}
    for target in targets:
        with zipfile.ZipFile(f"bazel-bin/tools/python_package/{target}.zip") as archive:
            for entry in archive.infolist():
                files[entry.filename] = archive.read(entry), entry.external_attr >> 16
    return files


def _record(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def _entry_points() -> str:
    scripts = "".join(f"{name} = {entry}\n" for name, entry in PROJECT["scripts"].items())
    return f"[console_scripts]\n{scripts}"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """With this, pip finds a wrong Python or a missing dependency before the long build."""
    (folder := Path(metadata_directory, f"{STEM}.dist-info")).mkdir()
    (folder / "METADATA").write_text(_metadata(), encoding="utf-8")
    (folder / "entry_points.txt").write_text(_entry_points())
    return folder.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    target, tag = _target_and_tag()
    files = _build(target, "program")

    def describe(name: str, text: str) -> None:
        files[f"{STEM}.dist-info/{name}"] = text.encode(), 0o100644

    describe("METADATA", _metadata())
    describe(
        "WHEEL",
        f"Wheel-Version: 1.0\nGenerator: sluice\nRoot-Is-Purelib: false\nTag: {tag}-{PLATFORM}\n",
    )
    describe("entry_points.txt", _entry_points())
    records = "".join(_record(name, data) for name, (data, _) in files.items())
    describe("RECORD", f"{records}{STEM}.dist-info/RECORD,,\n")

    wheel = Path(wheel_directory, f"{STEM}-{tag}-{PLATFORM}.whl")
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, (data, mode) in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Holds the last commit."""
    sdist = Path(sdist_directory, f"{STEM}.tar.gz")
    command = ["git", "archive", f"--prefix={STEM}/", f"--output={sdist}"]
    subprocess.run(
        [*command, f"--add-virtual-file={STEM}/PKG-INFO:{_metadata()}", "HEAD"], check=True
    )
    return sdist.name
