# shellcheck shell=bash
# What .ci/run and .ci/full share: running, timing and counting stages, and the stages of both.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

export SLUICE_CACHE=${SLUICE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sluice}
export SLUICE_SHARED_DATA=${SLUICE_SHARED_DATA:-$(dirname "$PWD")/shared/data}
readonly DISK_CACHE=$SLUICE_CACHE/bazel-disk-cache

scratch=$(mktemp -d)
trap 'rm -rf "$scratch" ci.bazelrc' EXIT
# For every stage: Bazel would build again what the cache gave, in any command that lacked it.
echo "build --disk_cache='$DISK_CACHE'" >ci.bazelrc
readonly EVENTS=$scratch/events.json

passed=0
failed=0
summary=()

# stage NAME COMMAND...
# A stage that runs Bazel tests counts their cases, and any other counts as one. A failure does not
# stop the stages after it.
stage() {
  local name=$1 start=$SECONDS result=ok good=0 bad=0 counts
  echo "=== $name"
  rm -f "$EVENTS"
  "${@:2}" || result=FAILED
  if [[ -e $EVENTS ]]; then
    counts=$(tools/python --bare -m tools.dev.count_tests "$EVENTS") || result=FAILED
    read -r good bad <<<"$counts"
  elif [[ $result == ok ]]; then
    good=1
  fi
  # A test that does not compile leaves no report.
  [[ $result == ok ]] || ((bad > 0)) || bad=1
  passed=$((passed + good))
  failed=$((failed + bad))
  report "$name" "$result" $((SECONDS - start))
}

# report NAME RESULT SECONDS
report() {
  summary+=("$(printf '%-36s %-8s %5d s' "$@")")
  echo "=== ${summary[-1]}"
}

finish() {
  printf '%s\n' "" "${summary[@]}" "$(printf '%-45s %5d s' total "$SECONDS")"
  echo "$passed passed, $failed failed"
  ((failed == 0))
}

# bazel_test ARGUMENT...
bazel_test() {
  tools/bazel test --keep_going --show_progress_rate_limit=30 \
    --build_event_json_file="$EVENTS" "$@"
}

# on_files PATHSPEC... -- COMMAND...
# Runs the command on the matching files, committed or not.
on_files() {
  local pathspecs=()
  while [[ $1 != -- ]]; do
    pathspecs+=("$1")
    shift
  done
  git grep -z --untracked --files-with-matches '' -- "${pathspecs[@]}" | xargs -0 "${@:2}"
}

install_tools() {
  local toolchain lint
  toolchain=$(third_party/conda/install.sh third_party/locks/toolchain.lock) &&
    lint=$(third_party/conda/install.sh third_party/locks/lint.lock) &&
    PATH=$lint/bin:$toolchain/bin:$PATH
}

prune_disk_cache() {
  # Bazel touches an entry whenever it uses it.
  mkdir -p "$DISK_CACHE" && find "$DISK_CACHE" -type f -mtime +14 -delete
}

run_example() {
  tools/bazel run //:sluice -- run tools/examples/digits/model.onnx \
    --data=tools/examples/digits/test.mindrecord --label=label >/dev/null
}

# No locked registry has Chromium, so it is the host's, or else Debian's.
test_page() {
  if ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
    local as_root=()
    ((EUID == 0)) || as_root=(sudo --non-interactive)
    "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" apt-get install -qq --no-install-recommends chromium >/dev/null || return
  fi
  debugger/page/npm test
}

check_shell_scripts() {
  git grep -z --untracked --files-with-matches -E '^(#!/.*sh$|# shellcheck shell=)' |
    xargs -0 shellcheck --external-sources
}

check_python_style() {
  ruff check --no-cache && ruff format --no-cache --check
}

# shared_data_tests BAZEL_FLAG...
# The data lies outside the workspace, so Bazel can neither sandbox it nor see it change.
shared_data_tests() {
  tools/bazel query 'attr(tags, shared_data, tests(//tests/conformance/...))' >"$scratch/targets" &&
    bazel_test "$@" --target_pattern_file="$scratch/targets" --strategy=TestRunner=local \
      --nocache_test_results --test_env=SLUICE_SHARED_DATA
}

# shared_data_stage NAME BAZEL_FLAG...
shared_data_stage() {
  if [[ -d $SLUICE_SHARED_DATA ]]; then
    stage "$1" shared_data_tests "${@:2}"
  else
    echo "There is no $SLUICE_SHARED_DATA."
    report "$1" skipped 0
  fi
}

# threaded_tests TARGET...
threaded_tests() {
  bazel_test --config=tsan --build_tests_only --test_tag_filters=threaded "$@"
}

# Takes seconds, where building each would take an hour.
analyse_configurations() {
  local flag
  for flag in --compilation_mode=dbg --config={asan,tsan,fuzz,bzlmod}; do
    tools/bazel build "$flag" --nobuild --experimental_convenience_symlinks=ignore //... || return
  done
}

common_stages() {
  prune_disk_cache
  stage "install" install_tools
  stage "tests" bazel_test //...
  stage "example" run_example
  stage "tritonclient" tools/python --with=clients tests/interop/clients/tritonclient_check.py
  stage "Ray" tools/python --with=ray tests/interop/ray/ray_check.py
  stage "layers" tools/python --bare -m tools.dev.layers
  stage "web page in Chromium" test_page
  stage "tsc and Biome" debugger/page/npm run check
  stage "clang-format" on_files '*.cc' '*.h' -- clang-format --dry-run --Werror
  stage "buildifier" on_files '*BUILD' '*.bazel' '*.bzl' WORKSPACE -- \
    buildifier --mode=check --lint=warn
  stage "shellcheck" check_shell_scripts
  stage "ruff" check_python_style
  stage "mypy" on_files '*.py' ':!tests' ':!*_test.py' -- mypy --cache-dir="$SLUICE_CACHE/mypy"
  # Building the operators and the program a second time would add half to the time from cold.
  stage "lower layers under TSan" threaded_tests //runtime/... //mindrecord/... //profiling/...
  shared_data_stage "shared data"
  stage "every configuration analysed" analyse_configurations
}
