#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs all tests and linters.
# With --quick: only the release build's tests, without the official ONNX library and packaging.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"
cd "$root"

if [[ $# -gt 1 || ${1:---quick} != --quick ]]; then
  echo "usage: tools/test.sh [--quick]" >&2
  exit 2
fi
need_build_packages clang libclang-rt-dev graphviz git pkg-config dpkg-dev file espeak-ng qemu-user
need_python
need_onnxruntime_headers

say "Building"
build_release --target all
say "C++ tests"
ctest --preset release --parallel "$(nproc)"
say "Python tests"
parallel=(--numprocesses "$(nproc)" --dist loadgroup)
if [[ $# == 1 ]]; then
  exec pytest "${parallel[@]}" --ignore tests/packaging --ignore tests/compat/test_official_onnx.py
fi
pytest "${parallel[@]}"

for preset in asan tsan; do
  say "Under $preset"
  cmake --preset "$preset" --log-level=WARNING >/dev/null
  cmake --build --preset "$preset"
  ctest --preset "$preset" --parallel "$(nproc)"
  ONNXLIGHT_BUILD=$root/build/$preset pytest tests/c_api/test_both_libraries.py
done
say "Mutated models under asan"
ONNXLIGHT_BUILD=$root/build/asan pytest --numprocesses 2 tests/kernels/test_mutations.py
say "Python's messages under asan"
# The interpreter is not instrumented, so the sanitizer's library must come first, and it leaks.
preload="$(clang++ -print-file-name="libclang_rt.asan-$(uname -m).so") $(clang++ -print-file-name=libstdc++.so)"
ONNXLIGHT_BUILD=$root/build/asan LD_PRELOAD=$preload ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
  pytest --capture=sys tests/python/test_against_protobuf.py tests/python/test_message_lifetimes.py
tools/fuzz.sh 10
tools/matrix.sh shared-as-onnx protobuf-35 aarch64-runtime armhf-runtime windows-runtime
tools/lint.sh
say "All passed"
