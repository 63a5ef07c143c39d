"""Opens a data set, and puts MindSpore's words before what goes wrong."""

import errno
import glob
import os

from sluice.mindrecord import _records

INIT_FAILED = "MindRecordOp init failed"
LAUNCH_FAILED = "MindRecordOp launch failed"


def _missing(path: str, cause: str) -> ValueError:
    shards = sorted(glob.glob(glob.escape(path) + "*0"))
    shards = [shard for shard in shards if not shard[len(path) :].strip("0")]
    fix = f"name a shard, such as {shards[0]}" if shards else "check the path and its permissions"
    return ValueError(f"The file {path} does not exist or permission denied: {cause}; {fix}.")


def open_files(paths: str | list[str]) -> _records.Files:
    """A data file that cannot be opened is a ValueError, and all else a RuntimeError."""
    named = [paths] if isinstance(paths, str) else paths
    for path in named:
        if os.path.isdir(path):
            raise _missing(path, "it is a folder")
        if not os.access(path, os.R_OK):
            raise _missing(
                path, os.strerror(errno.EACCES if os.path.exists(path) else errno.ENOENT)
            )
    try:
        if isinstance(paths, str):
            return _records.Files(os.fsencode(paths))
        return _records.Files([os.fsencode(path) for path in paths])
    except OSError as error:
        raise ValueError(
            f"A shard of {named[0]} does not exist or permission denied: {error}. "
            "Put it back, or pass a list of the shards to read."
        ) from None
    except ValueError as error:
        fix = "name MindRecord data files of one layout, which `sluice record info` shows"
        raise RuntimeError(f"{INIT_FAILED}: {error}; {fix}") from None
    except RuntimeError as error:
        # These have their own fix, such as a repair.
        raise RuntimeError(f"{INIT_FAILED}: {error}") from None


def check_columns(files: _records.Files, columns: list[str], argument: str) -> None:
    known = files.schema()
    for column in columns:
        if column not in known:
            raise RuntimeError(
                f'{INIT_FAILED}: {argument}: the schema has no column "{column}"; '
                f"choose from {', '.join(known)}"
            )


def check_index_field(files: _records.Files, name: str, place: str, kind: type[Exception]) -> None:
    if name not in (known := files.index_fields()):
        choose = f"choose from {', '.join(known)}, or " if known else ""
        raise kind(
            f'{place}: "{name}" is not an index field; '
            f"{choose}write the data set with it in add_index"
        )
