include("${CMAKE_CURRENT_LIST_DIR}/../optional_library.cmake")

onnxlight_link_optional(image JPEG libjpeg "JPEG in ImageDecoder")
onnxlight_link_optional(image OPENJPEG libopenjp2 "JPEG 2000 in ImageDecoder")
onnxlight_link_optional(image PNG libpng "PNG in ImageDecoder")
# Since 4.5 a file can have its own handlers for errors, which keeps the library from printing.
onnxlight_link_optional(image TIFF "libtiff-4>=4.5" "TIFF in ImageDecoder")
onnxlight_link_optional(image WEBP libwebp "WebP in ImageDecoder")
