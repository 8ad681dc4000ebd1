# shellcheck shell=bash disable=SC2154
# The whole product as static programs on musl, by zig's clang with libc++.
need_packages googletest file
need_host_plugin
configure_with_zig x86_64-linux-musl "$host_plugin" -DCMAKE_EXE_LINKER_FLAGS=-static \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=x86_64 \
  -DONNXLIGHT_GTEST_SOURCE_DIR=/usr/src/googletest
run_everything
file "build/$row/bin/onnxlight" | grep "statically linked"
