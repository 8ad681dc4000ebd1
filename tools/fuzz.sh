#!/usr/bin/env bash
# Fuzzes the readers of ONNX, JSON, safetensors and .ort files, from seeds that the project makes itself.
# Usage: tools/fuzz.sh [SECONDS for each]. The corpus and any finding stay in build/asan/fuzz.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"
cd "$root"

need_build_packages clang libclang-rt-dev
need_python
build_release --target protoc-gen-onnxlight onnxlight_command
cmake --preset asan --log-level=WARNING >/dev/null
cmake --build build/asan --target fuzz_model fuzz_safetensors fuzz_ort

seconds=${1:-600}
work=build/asan/fuzz
mkdir -p "$work"/{model,safetensors,ort}
python tests/model/make_cases.py "$work/seeds"
build/release/bin/onnxlight dump "$work/seeds/external_in_sparse/model.onnx" >"$work/seeds/text"
build/release/bin/onnxlight convert "$work/seeds/external_in_sparse/model.onnx" "$work/seeds/model.json"
number=0
for value in 'Value", "value": [1.5e3, null, {"a": "\ud83d\ude42"}]' 'Duration", "value": "-1.5s"' \
  'Timestamp", "value": "1972-01-01T10:00:20.021+05:30"' 'FieldMask", "value": "a.bC,d"' \
  'Any", "value": {"value": "YQ==", "@type": "t/google.protobuf.BytesValue"}'; do
  number=$((number + 1))
  printf '{"@type": "t/google.protobuf.%s}' "$value" >"$work/seeds/any_$number.json"
done
cp tests/models/scripted_loop_if/model.{onnx,ort} "$work/ort"

fuzz() {
  local target=$1 most_bytes=$2
  shift 2
  say "Fuzzing $target for $seconds seconds"
  "build/asan/bin/fuzz_$target" -seed=1 -max_total_time="$seconds" -max_len="$most_bytes" \
    -malloc_limit_mb=64 -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="$work/" "$work/$target" "$@"
}
fuzz model 4096 "$work/seeds"
fuzz safetensors 512
fuzz ort 32768
