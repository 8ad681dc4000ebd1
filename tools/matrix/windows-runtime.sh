# shellcheck shell=bash disable=SC2154
# The runtime's tests on Windows, under Wine.
# shellcheck source=tools/scripts/wine.sh
source tools/scripts/wine.sh
configure_for_windows -DONNXLIGHT_BUILD_OPS=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_EXE_LINKER_FLAGS=-static
build onnxlight_runtime_tests
check_headers_after_windows_h
start_wine
run_cpp_tests
