# shellcheck shell=bash disable=SC2154
# What the rows in tools/matrix/ share. A row runs in the project's root with its name in $row,
# and builds in build/$row.

# shellcheck source=tools/scripts/sources.sh
source "$root/tools/scripts/sources.sh"
# shellcheck source=tools/scripts/toolchains.sh
source "$root/tools/scripts/toolchains.sh"

# Builds the plugin for this machine, and sets host_plugin to the CMake option that names it.
need_host_plugin() {
  local plugin=${ONNXLIGHT_HOST_PLUGIN:-$root/build/release/bin/protoc-gen-onnxlight}
  [[ -n ${ONNXLIGHT_HOST_PLUGIN:-} ]] || build_release --target protoc-gen-onnxlight
  # shellcheck disable=SC2034
  host_plugin=-DONNXLIGHT_PLUGIN=$plugin
}

# configure CMAKE_OPTION...
configure() {
  local extra
  read -ra extra <<<"${ONNXLIGHT_MATRIX_OPTIONS:-}"
  cmake -S . -B "build/$row" -G Ninja --log-level=WARNING -DONNXLIGHT_WARNINGS_AS_ERRORS=ON \
    -DCMAKE_UNITY_BUILD=ON "$@" "${extra[@]}"
}

# build TARGET...
build() { cmake --build "build/$row" --target "$@" -- -k 0; }

run_cpp_tests() {
  build onnxlight_runtime_tests
  ctest --test-dir "build/$row" -L runtime --output-on-failure --no-tests=error --parallel "$(nproc)"
}

# configure_for_linux TRIPLE PROCESSOR CMAKE_OPTION... with Debian's cross compiler, and qemu.
configure_for_linux() {
  local triple=$1 processor=$2
  shift 2
  need_packages "g++-$triple" qemu-user googletest
  need_host_plugin
  configure "$host_plugin" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$processor" \
    -DCMAKE_CXX_COMPILER="$triple-g++" -DCMAKE_C_COMPILER="$triple-gcc" \
    -DONNXLIGHT_GTEST_SOURCE_DIR=/usr/src/googletest \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-$processor;-L;/usr/$triple" "$@"
}

# write_starter FILE [EMULATOR...] PROGRAM
write_starter() {
  local file=$1
  shift
  # An emulator reserves more memory than the input cases allow the command.
  { echo '#!/usr/bin/env bash'
    (($# == 1)) || echo 'ulimit -S -d hard'
    echo "exec $(printf '%q ' "$@")\"\$@\""
  } >"$file"
  chmod +x "$file"
}

# use_command [EMULATOR...] PROGRAM makes that the command which the functions below run.
use_command() {
  need_python
  export ONNXLIGHT_COMMAND=$root/build/$row/run-onnxlight
  write_starter "$ONNXLIGHT_COMMAND" "$@"
}

run_input_cases() {
  python tests/model/make_cases.py "build/$row/cases"
  python tests/model/check_cases.py "$ONNXLIGHT_COMMAND" "build/$row/cases"
}

# Each takes one process for each of its BACKENDS: reference, cpu or "two threads".
run_suite() {
  local test=$1 backend tests=()
  shift
  for backend in "$@"; do tests+=("tests/kernels/test_suites.py::${test}[$backend]"); done
  pytest "${tests[@]}"
}
run_models() { run_suite test_the_exported_models "$@"; }
run_node_suite() { run_suite test_the_node_cases_of_onnx_1_24 "$@"; }
run_minilm() { run_suite test_minilm_embeds_sentences_as_onnxruntime_does "$@"; }

# Holds each form of the tuned kernels to the plain ones. Call use_command first.
run_tuned_kernels() {
  build session_server
  ONNXLIGHT_BUILD=$root/build/$row pytest --numprocesses "$(nproc)" tests/cpu
}

# run_everything [EMULATOR...]: what a build for Linux must pass, with the backend on.
run_everything() {
  build onnxlight_command onnxlight_runtime_tests
  use_command "$@" "$root/build/$row/bin/onnxlight"
  run_input_cases
  run_models "two threads"
  run_node_suite cpu
  run_cpp_tests
}
