#!/usr/bin/env bash
# Generates the ONNX classes with protoc, builds a small program on them, and has it load, edit and
# save a model. Usage: tools/quickstart.sh [MODEL]
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

if [[ $# -gt 1 || ${1:-} == -* ]]; then
  echo "usage: tools/quickstart.sh [MODEL]" >&2
  exit 2
fi
model=$(realpath --no-symlinks -m "${1:-$root/tests/models/resnet/model.onnx}")
if [[ ! -f $model ]]; then
  echo "$model: no such file" >&2
  exit 1
fi
cd "$root"
out=build/quickstart

show() {
  echo "\$ $*"
  "$@"
}

need_plugin_packages
say "Building the plugin and the runtime"
cmake -S . -B $out -G Ninja --log-level=WARNING -DONNXLIGHT_BUILD_ONNX=OFF \
  -DONNXLIGHT_BUILD_COMMAND=OFF -DONNXLIGHT_BUILD_TESTS=OFF -DONNXLIGHT_BUILD_BENCHMARKS=OFF >/dev/null
cmake --build $out --parallel "$(nproc)"

say "Generating classes from onnx.proto"
mkdir -p $out/gen
PATH=$root/$out/bin:$PATH show protoc --onnxlight_out=$out/gen -Ischemas onnx.proto
grep -A4 'BEGIN_PROTO(NodeProto,' $out/gen/onnx.onnxlight.h

say "Building a program on them, with no libprotobuf"
show c++ -std=c++17 -O2 -Iruntime -I$out/gen \
  tools/examples/edit_model.cc $out/gen/onnx.onnxlight.cc $out/runtime/libonnxlight_runtime.a \
  -pthread -o $out/edit_model
echo "It links: $(ldd $out/edit_model | awk '/=>/ { printf "%s ", $1 }')"

say "Loading, editing and saving a model"
show $out/edit_model "$model" $out/edited.onnx
