# shellcheck shell=bash disable=SC2154
# The runtime and the classes on Windows, with the tests of what differs there, under Wine.
# shellcheck source=tools/scripts/wine.sh
source tools/scripts/wine.sh
configure_for_windows -DONNXLIGHT_BUILD_OPS=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_EXE_LINKER_FLAGS=-static
build windows_test
start_wine
ctest --test-dir "build/$row" -R '^windows_test$' --output-on-failure --no-tests=error
