#!/usr/bin/env bash
# archive_test.sh ARCHIVE: unpacked anywhere, it runs the main job with nothing of the host but glibc.
set -euo pipefail

fail() {
  echo "$*" >&2
  exit 1
}

size=$(stat --dereference --format=%s "$1")
((size < 100000000)) || fail "the archive has $size bytes"

cp -L tools/examples/digits/* "$TEST_TMPDIR"
tar -xzf "$1" -C "$TEST_TMPDIR"
cd "$TEST_TMPDIR"
mv sluice "moved here"
ln -s "moved here/bin/sluice" link

[[ $(env -i ./link --version) =~ ^sluice\ [0-9.]+,\ with\ kernels\ for\ (AVX|SSE) ]] ||
  fail "--version names no instruction set"
env -i ./link run model.onnx --data=test.mindrecord --label=label | grep -qF "(359 of 360)" ||
  fail "the digits were not scored"

foreign=$(env -i LD_TRACE_LOADED_OBJECTS=1 ./link | grep -vF "moved here/" |
  grep -vE '^\s*(/lib64/)?(ld-linux-x86-64|linux-vdso|lib(c|dl|m|pthread|resolv|rt|util))\.so' || true)
[[ -z $foreign ]] || fail "it loads from the host: $foreign"

for file in LICENSE licenses/{libabseil,libarrow,libboost-headers,libonnx,openssl,elkjs,preact}/LICENSE*; do
  compgen -G "moved here/$file" >/dev/null || fail "it lacks $file"
done
