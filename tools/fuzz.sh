#!/usr/bin/env bash
# Fuzzes the parser, external data and text format, from seeds that the project makes itself.
# Usage: tools/fuzz.sh [SECONDS]. The corpus and any finding stay in build/asan/fuzz.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"
cd "$root"

need_build_packages clang libclang-rt-dev
need_python
build_release --target protoc-gen-onnxlight onnxlight_command
cmake --preset asan --log-level=WARNING >/dev/null
cmake --build build/asan --target fuzz_model

say "Fuzzing for ${1:-1200} seconds"
work=build/asan/fuzz
mkdir -p "$work/corpus"
python tests/model/make_cases.py "$work/seeds"
build/release/bin/onnxlight dump "$work/seeds/external_in_sparse/model.onnx" >"$work/seeds/text"
build/asan/bin/fuzz_model -seed=1 -max_total_time="${1:-1200}" -max_len=4096 -malloc_limit_mb=64 \
  -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$work/" \
  "$work/corpus" "$work/seeds"
