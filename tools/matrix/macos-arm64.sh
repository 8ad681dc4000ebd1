# shellcheck shell=bash disable=SC2154
# Compiles and links the whole product for macOS on Apple silicon, with zig.
configure_for_macos aarch64
build onnxlight_command
