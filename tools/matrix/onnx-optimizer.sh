# shellcheck shell=bash disable=SC2154
# onnx-optimizer with its copy of ONNX, switched by the one setting, against itself on libprotobuf.
# shellcheck source=tools/scripts/projects.sh
source tools/scripts/projects.sh
need_python
unpack_from_pypi onnxoptimizer 0.4.2
# -O1 only saves time.
build_both "$source" onnx_optimizer_exec -DONNX_OPT_USE_SYSTEM_PROTOBUF=ON \
  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG"

mapfile -t models < <(find "$root/tests/models" "$cache"/venv/lib/*/site-packages/onnx/backend/test/data/{light,pytorch-*,simple} -name '*.onnx')
compare_builds onnx_optimizer_exec --each "${models[@]}" -- {} out.onnx
compare_builds onnx_optimizer_exec --measure 11 -- \
  "$(download_model Xenova/all-MiniLM-L6-v2 onnx/model.onnx)" out.onnx
