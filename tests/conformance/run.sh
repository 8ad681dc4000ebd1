#!/usr/bin/env bash
# Runs the conformance suites on libprotobuf and on our testee. Each must skip nothing, and fail
# exactly the tests that its lists name. Usage: run.sh RUNNER_FOLDER TESTEE OUTPUT_FOLDER
set -euo pipefail

folder=$1 testee=$2 out=$3
ours=$(dirname "$0") theirs=$folder/source/conformance
mkdir -p "$out"

# suites NAME FAILURES TEXT_FAILURES PROGRAM...
suites() {
  local log=$out/$1.log
  if ! "$folder/runner" --enforce_recommended --output_dir "$out" --failure_list "$2" \
    --text_format_failure_list "$3" "${@:4}" >"$log" 2>&1 ||
    [[ $(grep -ac '^CONFORMANCE SUITE PASSED: .*, 0 skipped' "$log") != 2 ]]; then
    cat "$log" >&2
    exit 1
  fi
  echo "$1: binary and JSON, then text"
  sed -n 's/^CONFORMANCE SUITE PASSED:/ /p' "$log"
}

cat "$ours"/failures{,_of_lenient_json}.txt >"$out/failures.txt"
suites libprotobuf "$theirs"/{,text_format_}failure_list_cpp.txt "$folder/libprotobuf_testee"
suites onnxlight "$out/failures.txt" "$ours/failures_of_text.txt" "$testee"
suites onnxlight-strict-json "$ours"/failures{,_of_text}.txt "$testee" --strict-json

tests_in() { grep -hoE '^(Required|Recommended)\S+' "$@" | sort -u; }
only_ours=$(comm -23 <(tests_in "$ours"/failures*.txt) <(tests_in "$theirs"/*failure_list_cpp.txt))
if [[ -n $only_ours ]]; then
  printf 'libprotobuf passes these, and we do not:\n%s\n' "$only_ours" >&2
  exit 1
fi
