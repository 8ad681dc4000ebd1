# shellcheck shell=bash disable=SC2154
# The runtime's tests on 32-bit Arm, under qemu.
configure_for_linux arm-linux-gnueabihf arm -DONNXLIGHT_BUILD_OPS=OFF
run_cpp_tests
