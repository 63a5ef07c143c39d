"""Runs clang-tidy on the files that have changed since they last passed.

A pass is recorded in Sluice's cache under a hash of all that decides the result: the file, the
headers it includes, its flags, the checks and the locks. So it counts in any clone, on any branch.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tools.dev.compile_commands import CompileCommand, write_compile_commands
from tools.dev.workspace import ROOT, output_of

PASSES = Path(os.environ["SLUICE_CACHE"], "tidy")
TIDY_LOCK = "third_party/locks/tidy.lock"
SETTINGS = (
    ".clang-tidy",
    "third_party/locks/libraries.lock",
    "third_party/locks/toolchain.lock",
    TIDY_LOCK,
)


class Unit(NamedTuple):
    source: str
    stamp: Path


def included_files(llvm: Path) -> dict[str, list[str]]:
    """For each source, the files of this repository that the preprocessor reads."""
    scan = output_of(
        llvm / "clang-scan-deps",
        "--compilation-database=compile_commands.json",
        "--format=experimental-full",
    )
    included = {}
    for unit in json.loads(scan)["translation-units"]:
        command = unit["commands"][0]
        paths = {Path(os.path.normpath(path)) for path in command["file-deps"]}
        own = [str(path.relative_to(ROOT)) for path in paths if path.is_relative_to(ROOT)]
        included[command["input-file"]] = sorted(own)
    return included


def make_unit(command: CompileCommand, files: list[str]) -> Unit:
    # Absolute paths lead to the locked packages, and differ between clones.
    flags = [flag for flag in command["arguments"] if "/external/" not in flag]
    contents = [(file, (ROOT / file).read_bytes()) for file in (*SETTINGS, *files)]
    digest = hashlib.sha256(repr((flags, contents)).encode()).hexdigest()
    return Unit(command["file"], PASSES / digest)


def tidy_command() -> list[str]:
    prefix = Path(output_of("third_party/conda/install.sh", TIDY_LOCK).strip())
    # The compiler's built-in headers suit only its own version.
    (headers,) = (prefix / "lib/clang").iterdir()
    return [
        str(prefix / "bin/clang-tidy"),
        "--quiet",
        "-p",
        ".",
        f"--extra-arg=-resource-dir={headers}",
    ]


def passes(tidy: list[str], unit: Unit) -> bool:
    command = [*tidy, unit.source]
    result = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    unit.stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="check unchanged files too")
    options = parser.parse_args()

    commands = write_compile_commands()
    llvm = Path(commands[0]["arguments"][0]).parent
    included = included_files(llvm)
    units = [make_unit(command, included[command["file"]]) for command in commands]
    changed = [unit for unit in units if options.all or not unit.stamp.exists()]
    tidy = tidy_command()

    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(tidy, unit), changed))
    print(
        f"clang-tidy: {results.count(True)} files clean, {results.count(False)} with findings, "
        f"{len(units) - len(changed)} unchanged"
    )
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
