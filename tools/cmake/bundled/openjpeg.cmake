onnxlight_bundle_fetch(https://github.com/uclouvain/openjpeg/archive/refs/tags/v2.5.4.tar.gz
  a695fbe19c0165f295a8531b1e4e855cd94d0875d2f88ec4b61080677e27188a LICENSE)
set(folder "${source}/src/lib/openjp2")
# What its headers' templates ask for.
set(PACKAGE_VERSION 2.5)
set(OPENJPEG_VERSION_MAJOR 2)
set(OPENJPEG_VERSION_MINOR 5)
set(OPENJPEG_VERSION_BUILD 0)
set(OPJ_HAVE_STDINT_H 1)
set(OPJ_HAVE_INTTYPES_H 1)
foreach(header opj_config.h opj_config_private.h)
  configure_file("${folder}/${header}.cmake.in" "${generated}/${header}")
endforeach()
onnxlight_bundle_library(FOLDER "${folder}" INCLUDE "${folder}" "${generated}" SOURCES *.c
  EXCLUDE "^(bench|test)_|_manager|_luts")
target_compile_definitions(${target} PUBLIC $<BUILD_INTERFACE:OPJ_STATIC>)
onnxlight_bundle_rename(SYMBOLS "op[jq]_|j2k_|jp2_" DECLARED_IN "${folder}/*.h"
  FOLDER "${folder}" HEADERS openjpeg.h)
# No header declares it.
target_compile_definitions(${target} PRIVATE opj_t1_ht_decode_cblk=onnxlight_opj_t1_ht_decode_cblk)
