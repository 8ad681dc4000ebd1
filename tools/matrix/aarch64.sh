# shellcheck shell=bash disable=SC2154
# The runtime's tests on 64-bit Arm, under qemu.
configure_for_linux aarch64-linux-gnu aarch64 -DONNXLIGHT_BUILD_OPS=OFF
run_cpp_tests
