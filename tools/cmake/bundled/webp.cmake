onnxlight_bundle_fetch(
  https://storage.googleapis.com/downloads.webmproject.org/releases/webp/libwebp-1.5.0.tar.gz
  7d6fab70cf844bf6769077bd5d7a74893f8ffd4dfb42861745750c63c2a5c92c COPYING)
onnxlight_bundle_library(FOLDER "${source}/src" INCLUDE "${source}/src" SOURCES dec/*.c dsp/*.c utils/*.c
  EXCLUDE "enc|cost|ssim|bit_writer|quant_levels_utils|mips|msa")
target_include_directories(${target} PRIVATE "${source}")
# It would give its functions default visibility.
target_compile_definitions(${target} PUBLIC $<BUILD_INTERFACE:WEBP_EXTERN=extern>)
onnxlight_bundle_rename(
  SYMBOLS "k?(WebP|VP8)|GetColorPalette|PrepareMapToPalette|SearchColor|PaletteSort|ReadHuffmanCodes"
  DECLARED_IN "${source}/src/d*/*.[ch]" "${source}/src/utils/*.h" "${source}/src/webp/*.h"
  FOLDER "${source}/src" HEADERS webp/decode.h)
