#!/usr/bin/env bash
# run.sh PYTHON PACKAGE.zip TEST.py: runs a file of tests on the packed package.
set -euo pipefail

export PYTHONPATH=$TEST_TMPDIR/package:${3%/*} PYTHONNOUSERSITE=1 PYTHONDONTWRITEBYTECODE=1
python=$(readlink -f "$1")
"$python" -m zipfile -e "$2" "$TEST_TMPDIR/package"
exec "$python" -m unittest "$(basename "$3" .py)"
