"""Runs clang-tidy on the files that have changed since they last passed.

A pass is recorded in Sluice's cache under a hash of all that decides the result: the file, the
headers it includes, its flags, the checks and the locks. So it counts in any clone, on any branch.
"""

import argparse
import hashlib
import json
import math
import os
import subprocess
import sys
import tempfile
import time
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
# Parsing these is half the time of a typical file.
COMMON_HEADERS = (
    "algorithm",
    "cmath",
    "filesystem",
    "mutex",
    "numeric",
    "span",
    "thread",
    "absl/container/flat_hash_map.h",
    "absl/container/flat_hash_set.h",
    "absl/container/inlined_vector.h",
    "absl/functional/function_ref.h",
    "absl/status/statusor.h",
    "absl/strings/str_join.h",
    "gmock/gmock.h",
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


def shared_flags(commands: list[CompileCommand]) -> list[str]:
    """Those of one command that uses the libraries, without its files and its own macros."""
    command = next(each for each in commands if each["file"].endswith("_test.cc"))
    everywhere = set.intersection(*(set(each["arguments"]) for each in commands))
    flags, arguments = [], iter(command["arguments"][1:])
    for flag in arguments:
        if flag in {"-c", "-o", "-MF"}:
            next(arguments)
        elif flag != "-MD" and (flag in everywhere or not flag.startswith("-D")):
            flags.append(flag)
    return flags


def tidy_command(commands: list[CompileCommand], folder: Path) -> list[str]:
    prefix = Path(output_of("third_party/conda/install.sh", TIDY_LOCK).strip())
    # The compiler's built-in headers, and a precompiled one, suit only its own version.
    (headers,) = (prefix / "lib/clang").iterdir()
    resources, source, precompiled = (
        f"-resource-dir={headers}",
        folder / "all.h",
        folder / "all.pch",
    )
    source.write_text("".join(f"#include <{header}>\n" for header in COMMON_HEADERS))
    flags = [*shared_flags(commands), resources, "-fpch-instantiate-templates", "-xc++-header"]
    output_of(prefix / f"bin/clang-{headers.name}", *flags, source, "-o", precompiled)
    extra = (f"--extra-arg={flag}" for flag in (resources, "-include-pch", precompiled))
    return [str(prefix / "bin/clang-tidy"), "--quiet", "-p", ".", *extra]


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
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no file after these")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds

    commands = write_compile_commands()
    llvm = Path(commands[0]["arguments"][0]).parent
    included = included_files(llvm)
    units = [make_unit(command, included[command["file"]]) for command in commands]
    changed = [unit for unit in units if options.all or not unit.stamp.exists()]
    # Should time run out, those that were edited last matter most.
    history = output_of("git", "log", "--format=", "--name-only").split()
    ages = {file: age for age, file in reversed(list(enumerate(history)))}
    changed.sort(key=lambda unit: ages.get(unit.source, 0))

    PASSES.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        tidy = tidy_command(commands, Path(folder))
        results = list(
            pool.map(
                lambda unit: passes(tidy, unit) if time.monotonic() < deadline else None, changed
            )
        )
    print(
        f"clang-tidy: {results.count(True)} files clean, {results.count(False)} with findings, "
        f"{len(units) - len(changed)} unchanged, {results.count(None)} not reached in time"
    )
    return 1 if False in results else 0


if __name__ == "__main__":
    sys.exit(main())
