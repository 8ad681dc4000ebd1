# shellcheck shell=bash disable=SC2154
# The files with which onnxruntime reads and writes models compile, on find_package(ONNX).
# shellcheck source=tools/scripts/projects.sh
source tools/scripts/projects.sh
need_python
need_packages libboost-dev libeigen3-dev libhowardhinnant-date-dev libmsgsl-dev
for package in onnxruntime flatbuffers safeint; do
  unpack_source "$package" "$cache/projects/$package" trixie
done
onnx=$cache/projects/onnx-1.17.0
[[ -d $onnx ]] || pip install --quiet --no-deps --no-compile --target "$onnx" onnx==1.17.0
need_switch
cmake -S tests/packaging/onnxruntime_importer -B "build/$row" -G Ninja --log-level=WARNING "$switch" \
  -DPROJECTS="$cache/projects" -DONNXLIGHT_ONNX_SOURCE_DIR="$onnx"
build_objects '^CMakeFiles/importer.dir/'
