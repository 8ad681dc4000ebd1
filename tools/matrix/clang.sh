# shellcheck shell=bash disable=SC2154
# Debian's clang.
need_packages clang
configure -DCMAKE_CXX_COMPILER=clang++
run_cpp_tests
build onnxlight_command
