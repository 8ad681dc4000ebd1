onnxlight_bundle_fetch(https://github.com/pnggroup/libpng/archive/refs/tags/v1.6.58.tar.gz
  a9d4df463d36a6e5f9c29bd6f4967312d17e996c1854f3511f833924eb1993cf LICENSE)
configure_file("${source}/scripts/pnglibconf.h.prebuilt" "${generated}/pnglibconf.h" COPYONLY)
onnxlight_bundle_library(FOLDER "${source}" INCLUDE "${source}" "${generated}"
  SOURCES png*.c EXCLUDE pngtest)
# Its vector code is in other folders.
target_compile_definitions(${target} PRIVATE PNG_ARM_NEON_OPT=0 PNG_POWERPC_VSX_OPT=0)
if(APPLE)
  # Older sources take macOS for the classic Mac OS, and want its fp.h unless they have seen this.
  target_compile_options(${target} PRIVATE "SHELL:-include math.h")
endif()
onnxlight_bundle_rename(SYMBOLS png_ DECLARED_IN "${source}/png.h" "${source}/pngpriv.h"
  FOLDER "${source}" HEADERS png.h)
onnxlight_bundle(zlib)
target_link_libraries(${target} PRIVATE onnxlight_bundled_zlib)
