#!/usr/bin/env bash
# Writes schemas/generated, schemas/ort and the well-known types anew. Run it after a change to a
# schema or to what the plugin emits.
set -euo pipefail
# shellcheck source=tools/scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"
cd "$root"

build=${ONNXLIGHT_BUILD:-build/release}
if [[ ! -f $build/CMakeCache.txt ]]; then
  need_build_packages cmake
  cmake --preset release -B "$build" --log-level=WARNING >/dev/null
fi
cmake --build "$build" --target protoc-gen-onnxlight
protoc --plugin="$build/bin/protoc-gen-onnxlight" --onnxlight_out=schemas/generated -Ischemas \
  --onnxlight_opt=dllexport_decl=ONNX_LIGHT_ONNX_API schemas/*.proto
flatc --cpp --scoped-enums --reflect-names -o schemas/ort runtime/onnxlight/ort/layout.fbs

scratch=$build/well_known
mkdir -p "$scratch"
protoc --plugin="$build/bin/protoc-gen-onnxlight" --onnxlight_out="$scratch" -Ischemas \
  schemas/google/protobuf/*.proto
cp "$scratch"/google/protobuf/*.h runtime/onnxlight/well_known
