"""Bazel's tool for packing binaries with private copies of the shared libraries that they need.

A process may already hold another libonnx, protobuf, Abseil or libstdc++. The loader would take
that for ours if it had the same name, and bind our references to its symbols. So every library of
ours gets a name of its own, and so does every symbol defined by one that Python loads. The program
shares those copies, so the libraries that it alone loads are made to refer to the new names.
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


def relink(patchelf: Path, binary: Path, renames: Path, private: set[str], rpath: str) -> None:
    """Makes `binary` use the libraries whose private names are in `private`."""
    output_of(patchelf, "--rename-dynamic-symbols", renames, binary)
    edits = ["--force-rpath", "--set-rpath", rpath]
    if binary.name in private:
        edits += ["--set-soname", binary.name]
    for name in needed(patchelf, binary):
        if private_name(name) in private:
            edits += ["--replace-needed", name, private_name(name)]
    output_of(patchelf, *edits, binary)


def libraries_in(folders: list[Path]) -> dict[str, Path]:
    return {file.name: file for folder in folders for file in folder.glob(LIBRARY_PREFIX + "*")}


def list_renames(nm: Path, libraries: list[Path]) -> str:
    listing = output_of(nm, "--dynamic", "--defined-only", "--format=posix", *libraries)
    rows = (line.split() for line in listing.splitlines())
    # An absolute symbol is the name of a version.
    symbols = {row[0].partition("@")[0] for row in rows if len(row) > 2 and row[1] != "A"}
    # As a suffix, the mark leaves a C++ name readable to a debugger.
    return "".join(f"{name} {name}.sluice\n" for name in sorted(symbols))


def isolate(
    patchelf: Path, nm: Path, strip: Path, libraries: list[Path], folders: list[Path]
) -> None:
    """Fills the last of `folders` with copies of the `libraries` that the others lack.

    Only the first folder's libraries get private symbols, which it lists.
    """
    if len(folders) == 1:
        (folders[0] / RENAMES).write_text(list_renames(nm, libraries))
    present = libraries_in(folders[:-1]).keys()
    private = present | {private_name(library.name) for library in libraries}

    def add(library: Path) -> None:
        copy = folders[-1] / private_name(library.name)
        output_of(strip, "--strip-unneeded", library, "-o", copy)
        copy.chmod(0o755)
        relink(patchelf, copy, folders[0] / RENAMES, private, "$ORIGIN")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add, (file for file in libraries if private_name(file.name) not in present)))


def pack(
    patchelf: Path, binaries: list[str], files: list[str], folders: list[Path], archive: Path
) -> None:
    """Each of `binaries` and `files` is NAME=PATH."""
    entries = {name: Path(path) for name, path in (file.split("=", 1) for file in files)}
    libraries = libraries_in(folders)
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(archive, "w") as output:
        linked = []
        for name, path in (binary.split("=", 1) for binary in binaries):
            entries[name] = Path(shutil.copyfile(path, Path(scratch, Path(path).name)))
            up = "/.." * len(PurePosixPath(name).relative_to(LIBRARY_FOLDER.parent).parent.parts)
            rpath = f"$ORIGIN{up}/{LIBRARY_FOLDER.name}"
            relink(patchelf, entries[name], folders[0] / RENAMES, set(libraries), rpath)
            linked.append(entries[name])

        for file in linked:
            for library in needed(patchelf, file):
                if library in libraries and libraries[library] not in linked:
                    linked.append(libraries[library])
                    entries[str(LIBRARY_FOLDER / library)] = libraries[library]

        for entry, file in sorted(entries.items()):
            info = zipfile.ZipInfo(entry)
            info.external_attr = (0o100755 if file in linked else 0o100644) << 16
            output.writestr(info, file.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patchelf", type=Path, required=True)
    parser.add_argument("--folder", type=Path, action="append", help="of private libraries")
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("isolate")
    command.add_argument("nm", type=Path)
    command.add_argument("strip", type=Path)
    command.add_argument("libraries", type=Path, nargs="+")
    command = commands.add_parser("pack")
    command.add_argument("archive", type=Path)
    command.add_argument("--binary", action="append", default=[])
    command.add_argument("--file", action="append", default=[])
    args = parser.parse_args()
    if args.command == "isolate":
        isolate(args.patchelf, args.nm, args.strip, args.libraries, args.folder)
    else:
        pack(args.patchelf, args.binary, args.file, args.folder, args.archive)


if __name__ == "__main__":
    main()
