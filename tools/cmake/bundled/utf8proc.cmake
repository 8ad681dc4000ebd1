onnxlight_bundle_fetch(https://github.com/JuliaStrings/utf8proc/archive/refs/tags/v2.8.0.tar.gz
  a0a60a79fe6f6d54e7d411facbfcc867a6e198608f2cd992490e46f04b1bcecc LICENSE.md)
onnxlight_bundle_library(FOLDER "${source}" SOURCES utf8proc.c INCLUDE "${source}")
target_compile_definitions(${target} PUBLIC $<BUILD_INTERFACE:UTF8PROC_STATIC>)
onnxlight_bundle_rename(SYMBOLS utf8proc_ DECLARED_IN "${source}/utf8proc.h"
  FOLDER "${source}" HEADERS utf8proc.h)
