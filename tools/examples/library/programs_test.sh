#!/usr/bin/env bash
# programs_test.sh FOLDER MODEL DATASET ...
set -euo pipefail

folder=$1 model=$2 data=$3

# expect TEXT PROGRAM ARGUMENT...
expect() {
  local found
  found=$("$folder/$2" "${@:3}")
  [[ $found == "$1"* ]] || {
    echo "$2: expected \"$1\", found \"$found\"" >&2
    exit 1
  }
}

expect "359 of 360" sessions "$model" "$data"
expect "it is a 1" batching "$model"
expect "a hen has 2 legs" records "$TEST_TMPDIR/animals.mindrecord"
expect "Conv overflows" debugging "$model"
expect "" profiling "$model" "$TEST_TMPDIR/trace.json"
grep -q '"classify"' "$TEST_TMPDIR/trace.json"
grep -q 'Conv' "$TEST_TMPDIR/trace.json"
