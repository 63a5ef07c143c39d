"""archive.py PROGRAM.zip OUTPUT.tar.gz: repacks the wheel's folder `sluice`, reproducibly."""

import gzip
import sys
import tarfile
import zipfile


def main(source: str, output: str) -> None:
    with (
        zipfile.ZipFile(source) as bundle,
        gzip.GzipFile(output, "wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for entry in bundle.infolist():
            if entry.filename.startswith("sluice/"):
                info = tarfile.TarInfo(entry.filename)
                info.size, info.mode = entry.file_size, entry.external_attr >> 16 & 0o777
                archive.addfile(info, bundle.open(entry))


if __name__ == "__main__":
    main(*sys.argv[1:])
