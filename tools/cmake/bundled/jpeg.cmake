onnxlight_bundle_fetch(https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/2.1.5.tar.gz
  254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c LICENSE.md README.ijg)
# What its headers' templates ask for. The vector code would need an assembler.
set(VERSION 2.1.5)
set(LIBJPEG_TURBO_VERSION_NUMBER 2001005)
set(JPEG_LIB_VERSION 62)
set(BITS_IN_JSAMPLE 8)
set(D_ARITH_CODING_SUPPORTED ON)
set(MEM_SRCDST_SUPPORTED ON)
set(INLINE __inline)
set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
foreach(header jconfig.h jconfigint.h jversion.h)
  configure_file("${source}/${header}.in" "${generated}/${header}")
endforeach()
# libtiff refers to the encoder too. The excluded files are included by others, or are programs.
onnxlight_bundle_library(FOLDER "${source}" INCLUDE "${source}" "${generated}" SOURCES j*.c
  EXCLUDE "ext\\.c|565|-tj|jstdhuff|jcarith|jcstest|jpegtran")
onnxlight_bundle_rename(SYMBOLS "j(peg|init|simd|div|round|copy|zero)_"
  DECLARED_IN "${source}/j*.h" "${source}/jerror.c" FOLDER "${source}" HEADERS jpeglib.h)
