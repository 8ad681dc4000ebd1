# shellcheck shell=bash disable=SC2154
# Compiles and links the whole product for macOS on Intel, with zig.
configure_for_macos x86_64
build onnxlight_command
