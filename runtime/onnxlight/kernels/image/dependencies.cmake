include("${CMAKE_CURRENT_LIST_DIR}/../optional_library.cmake")

# A self-contained build links them in, so it has them only when asked.
if(ONNXLIGHT_SELF_CONTAINED)
  set(by_default OFF)
else()
  set(by_default ON)
endif()
option(ONNXLIGHT_USE_IMAGE_CODECS "Decode the image formats that need a library" ${by_default})
if(NOT ONNXLIGHT_USE_IMAGE_CODECS)
  message(STATUS "onnxlight: leaving out the image codecs: ONNXLIGHT_USE_IMAGE_CODECS is off")
  return()
endif()

onnxlight_link_optional(image JPEG libjpeg "JPEG in ImageDecoder" jpeg.cc)
onnxlight_link_optional(image OPENJPEG libopenjp2 "JPEG 2000 in ImageDecoder" jpeg2000.cc)
onnxlight_link_optional(image PNG libpng "PNG in ImageDecoder" png.cc)
# Since 4.5 a file can have its own handlers for errors, which keeps the library from printing.
onnxlight_link_optional(image TIFF "libtiff-4>=4.5" "TIFF in ImageDecoder" tiff.cc)
onnxlight_link_optional(image WEBP libwebp "WebP in ImageDecoder" webp.cc)
