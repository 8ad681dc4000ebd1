# shellcheck shell=bash disable=SC2154
# Shared libraries, in the namespace onnx.
need_host_plugin
# Without optimization no call is inlined, so each symbol that is not exported shows.
configure "$host_plugin" -DBUILD_SHARED_LIBS=ON -DONNX_LIGHT_NAMESPACE=onnx -DCMAKE_BUILD_TYPE=None
run_cpp_tests
build onnxlight_command onnxlight_c_api_shared
if readelf -d "build/$row/lib/onnxlight/onnxruntime/libonnxruntime.so" | grep libonnxlight; then exit 1; fi
"build/$row/bin/onnxlight" test tests/models
