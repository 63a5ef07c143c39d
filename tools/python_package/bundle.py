"""Bazel's tool for packing a binary with private copies of the shared libraries that it needs.

A process may already hold another libonnx, protobuf, Abseil or libstdc++. The loader would take
that for ours if it had the same name, and bind our references to its symbols. So every library of
ours gets a name of its own, and so does every symbol that one of them defines.
"""

import argparse
import shutil
import subprocess
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

LIBRARY_PREFIX = "libsluice_"
LIBRARY_FOLDER = PurePosixPath("sluice/lib")
RENAMES = "symbols.txt"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def private_name(library: str) -> str:
    return LIBRARY_PREFIX + library.removeprefix("lib")


def needed(patchelf: Path, binary: Path) -> list[str]:
    return output_of(patchelf, "--print-needed", binary).split()


def relink(patchelf: Path, source: Path, copy: Path, folder: Path, rpath: str) -> None:
    """Makes a copy of `source` that uses the private libraries in `folder`."""
    shutil.copyfile(source, copy)
    output_of(patchelf, "--rename-dynamic-symbols", folder / RENAMES, copy)
    edits = ["--force-rpath", "--set-rpath", rpath]
    if copy.parent == folder:
        edits += ["--set-soname", copy.name]
    for name in needed(patchelf, source):
        if (folder / private_name(name)).exists():
            edits += ["--replace-needed", name, private_name(name)]
    output_of(patchelf, *edits, copy)


def isolate(patchelf: Path, nm: Path, libraries: list[Path], folder: Path) -> None:
    """Fills `folder` with private copies of `libraries`, and the list of their symbols' names."""
    listing = output_of(nm, "--dynamic", "--defined-only", "--format=posix", *libraries)
    rows = (line.split() for line in listing.splitlines())
    # An absolute symbol is the name of a version.
    symbols = {row[0].partition("@")[0] for row in rows if len(row) > 2 and row[1] != "A"}
    # As a suffix, the mark leaves a C++ name readable to a debugger.
    (folder / RENAMES).write_text("".join(f"{name} {name}.sluice\n" for name in sorted(symbols)))

    copies = [folder / private_name(library.name) for library in libraries]
    for copy in copies:
        copy.touch()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda a, b: relink(patchelf, a, b, folder, "$ORIGIN"), libraries, copies))


def pack(patchelf: Path, folder: Path, binary: str, files: list[str], archive: Path) -> None:
    """`binary` and each of `files` is NAME=PATH."""
    name, _, path = binary.partition("=")
    entries = {name: Path(path) for name, path in (file.split("=", 1) for file in files)}
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(archive, "w") as output:
        entries[name] = Path(scratch, "binary")
        depth = len(PurePosixPath(name).relative_to(LIBRARY_FOLDER.parent).parent.parts)
        up = "/.." * depth
        relink(patchelf, Path(path), entries[name], folder, f"$ORIGIN{up}/{LIBRARY_FOLDER.name}")

        binaries = [entries[name]]
        for file in binaries:
            for library in needed(patchelf, file):
                if library.startswith(LIBRARY_PREFIX) and folder / library not in binaries:
                    binaries.append(folder / library)
                    entries[str(LIBRARY_FOLDER / library)] = folder / library

        for entry, file in sorted(entries.items()):
            info = zipfile.ZipInfo(entry)
            info.external_attr = (0o100755 if file in binaries else 0o100644) << 16
            output.writestr(info, file.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patchelf", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="of the private libraries")
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("isolate")
    command.add_argument("nm", type=Path)
    command.add_argument("libraries", type=Path, nargs="+")
    command = commands.add_parser("pack")
    command.add_argument("archive", type=Path)
    command.add_argument("binary")
    command.add_argument("files", nargs="*")
    args = parser.parse_args()
    if args.command == "isolate":
        isolate(args.patchelf, args.nm, args.libraries, args.folder)
    else:
        pack(args.patchelf, args.folder, args.binary, args.files, args.archive)


if __name__ == "__main__":
    main()
