onnxlight_bundle_fetch(https://github.com/madler/zlib/archive/refs/tags/v1.3.1.tar.gz
  17e88863f3600672ab49182f217281b6fc4d3c762bde361935e436a95214d05c LICENSE)
onnxlight_bundle_library(FOLDER "${source}" INCLUDE "${source}"
  SOURCES adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
onnxlight_bundle_rename(
  SYMBOLS "adler32|crc32|deflate|inflate|zlib|zError|zc[af]|z_errmsg|get_crc|_tr_|_dist_|_length_"
  DECLARED_IN "${source}/z*.h" FOLDER "${source}" HEADERS zlib.h)
if(APPLE)
  # Before 1.3.1, zlib takes macOS for the classic Mac OS, and would define this function away.
  target_compile_definitions(${target} PRIVATE fdopen=fdopen)
  # macOS has a zlib.h too, which zig would find first.
  target_compile_options(${target} INTERFACE "$<BUILD_INTERFACE:-include${generated}/renamed/zlib.h>")
endif()
