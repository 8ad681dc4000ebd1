#!/usr/bin/env bash
# Builds and tests the runtime in other settings than the default one, and on large real models.
# Usage: tools/matrix.sh [SETTING...], of: clang shared-as-onnx protobuf-35 aarch64 armhf models
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"
cd "$root"

host_plugin=-DONNXLIGHT_PLUGIN=$root/build/release/bin/protoc-gen-onnxlight

build_and_test() {
  local build=build/$1
  shift
  cmake -S . -B "$build" -G Ninja --log-level=WARNING -DONNXLIGHT_WARNINGS_AS_ERRORS=ON \
    -DCMAKE_UNITY_BUILD=ON "$@"
  cmake --build "$build" --target onnxlight_runtime_tests
  ctest --test-dir "$build" -L runtime --output-on-failure --no-tests=error --parallel "$(nproc)"
}

cross() {
  local name=$1 triple=$2 processor=$3
  need_packages "g++-$triple" qemu-user googletest
  build_and_test "$name" "$host_plugin" -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_SYSTEM_PROCESSOR="$processor" -DCMAKE_CXX_COMPILER="$triple-g++" \
    -DCMAKE_C_COMPILER="$triple-gcc" -DONNXLIGHT_GTEST_SOURCE_DIR=/usr/src/googletest \
    -DONNXLIGHT_BUILD_OPS=OFF \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-$processor;-L;/usr/$triple"
}

need_build_packages binutils
build_release --target protoc-gen-onnxlight
(($#)) || set -- clang shared-as-onnx protobuf-35 aarch64 armhf models
for setting in "$@"; do
  say "Setting: $setting"
  case $setting in
    clang)
      need_packages clang
      build_and_test clang -DCMAKE_CXX_COMPILER=clang++
      cmake --build build/clang --target onnxlight_command
      ;;
    shared-as-onnx)
      # Without optimization no call is inlined, so each symbol that is not exported shows.
      build_and_test shared-as-onnx "$host_plugin" -DBUILD_SHARED_LIBS=ON -DONNX_LIGHT_NAMESPACE=onnx \
        -DCMAKE_BUILD_TYPE=None
      cmake --build build/shared-as-onnx --target onnxlight_command
      build/shared-as-onnx/bin/onnxlight test tests/models
      ;;
    protobuf-35)
      if need_new_protobuf; then
        build_and_test protobuf-35 -DCMAKE_PREFIX_PATH="$new_protobuf" -DONNXLIGHT_BUILD_KERNELS=OFF \
          -DCMAKE_BUILD_TYPE=None
      else
        echo "Skipped: protobuf 35 comes from conda-forge, and micromamba is not installed."
      fi
      ;;
    aarch64) cross aarch64 aarch64-linux-gnu aarch64 ;;
    armhf) cross armhf arm-linux-gnueabihf arm ;;
    models)
      need_python
      build_release --target all
      pytest -m matrix
      ;;
    *)
      echo "unknown setting: $setting" >&2
      exit 2
      ;;
  esac
done
