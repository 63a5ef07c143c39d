"""Solves third_party/locks/NAME.in again and rewrites its lock."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tools.dev.workspace import ROOT, output_of

LOCKS = ROOT / "third_party/locks"
PYPI_SOURCES = {"clients", "ray", "requirements", "servers"}


def lock_conda(source: Path) -> None:
    specs = [line for line in source.read_text().splitlines() if line and line[0] != "#"]
    micromamba = output_of("third_party/conda/install.sh", "--micromamba").strip()
    with tempfile.TemporaryDirectory() as folder:
        solution = output_of(
            *(micromamba, "create", "--dry-run", "--json", "--prefix", f"{folder}/env"),
            *("--override-channels", "--channel", "conda-forge", *specs),
        )
    packages = sorted(json.loads(solution)["actions"]["LINK"], key=lambda p: p["name"])
    source.with_suffix(".lock").write_text(
        f"# Solved from {source.name}. Columns: name version build sha256.\n"
        + "".join(f"{p['name']} {p['version']} {p['build']} {p['sha256']}\n" for p in packages)
    )


def lock_pypi(source: Path) -> None:
    pins = output_of(
        *(Path(sys.base_prefix, "bin/uv"), "pip", "compile", "--python", sys.executable),
        # With this package present, importing OpenVINO reports to an analytics service.
        *("--no-emit-package", "openvino-telemetry"),
        *("--no-header", "--no-annotate", source),
    )
    source.with_suffix(".txt").write_text(f"# Solved from {source.name}.\n{pins}")


def main() -> None:
    known = sorted(source.stem for source in LOCKS.glob("*.in"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := sorted(set(names) - set(known)):
        parser.error(f"no lock named {', '.join(unknown)}; the locks are {', '.join(known)}")
    for name in names:
        lock = lock_pypi if name in PYPI_SOURCES else lock_conda
        lock(LOCKS / f"{name}.in")


if __name__ == "__main__":
    main()
