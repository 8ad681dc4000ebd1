#!/usr/bin/env bash
# Builds the benchmarks and their workloads, and prints the figures of docs/benchmarks.md.
# Arguments go to tools/benchmarks/run.py; try --help.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

need_build_packages binutils
need_python
build_release --target onnxlight_benchmarks onnxlight_command onnxlight_python
peers=()
if need_new_protobuf; then
  cmake -S "$root" -B "$root/build/peer-35" -G Ninja -DCMAKE_PREFIX_PATH="$new_protobuf" \
    -DONNXLIGHT_WARNINGS_AS_ERRORS=ON --log-level=WARNING
  cmake --build "$root/build/peer-35" --target sample_libprotobuf sample_upb
  peers=(--new-protobuf-build "$root/build/peer-35")
fi
python "$root/tools/benchmarks/run.py" "$root/build/release" "$cache/workloads" "${peers[@]}" "$@"
